const PAGE_SIZE = 20;
const FILTERS = ["model", "dataset", "kind", "correct", "search"];

let matching = [];
let page = 0;
let isLabelling = false;

function matches(response, wanted) {
  const question = data.questions[response.question];
  const answer = wanted.correct === "none" && !response.answer ? "none" : String(response.correct);
  const texts = [response.text, question.question ?? "", String(question.id)];
  return (
    (!wanted.model || question.model === wanted.model) &&
    (!wanted.dataset || question.dataset === wanted.dataset) &&
    (!wanted.kind || response.status === wanted.kind ||
      response.findings.some((finding) => finding.kind === wanted.kind)) &&
    (!wanted.correct || answer === wanted.correct) &&
    (!wanted.search || texts.some((text) => text.toLowerCase().includes(wanted.search)))
  );
}

function applyFilters() {
  const wanted = Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));
  wanted.search = wanted.search.toLowerCase();
  // A sample that was filtered would no longer be random.
  matching = isLabelling ? randomOrder() : data.responses.filter((each) => matches(each, wanted));
  showPage(0);
}

function showPage(number) {
  page = number;
  const first = page * PAGE_SIZE;
  const shown = matching.slice(first, first + PAGE_SIZE);
  byId("count").textContent = shown.length
    ? `${first + 1}–${first + shown.length} of ${matching.length}`
    : "No responses match";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= matching.length;
  const cards = shown.map((response) => card(response, isLabelling ? labelButtons(response) : null));
  byId("responses").replaceChildren(...cards);
  for (const text of document.querySelectorAll(".text")) reveal(text, text.querySelector("mark"));
}

function turnPage(step) {
  showPage(page + step);
  window.scrollTo(0, Math.min(window.scrollY, byId("responses").offsetTop - 60));
}

function toggleLabelling() {
  isLabelling = !isLabelling;
  for (const id of FILTERS) byId(id).parentElement.hidden = isLabelling;
  for (const id of ["save", "how-to-label"]) byId(id).hidden = !isLabelling;
  byId("review").textContent = isLabelling ? "Back to browsing" : "Label a sample";
  showLabelCount();
  applyFilters();
}

for (const field of ["model", "dataset"]) {
  const names = new Set(data.questions.map((question) => question[field]).filter(Boolean));
  for (const name of [...names].sort()) byId(field).append(new Option(name, name));
}
if (data.responses.some((response) => response.status === "dre")) byId("kind").value = "dre";
byId("filters").addEventListener("input", applyFilters);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("review").addEventListener("click", toggleLabelling);
byId("save").addEventListener("click", saveLabels);
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
applyFilters();
