// The page's three views: a filtered list, one response, and the random sample. The address says
// which is shown, so that a link can be sent and Back works.

const PAGE_SIZE = 20;
const FILTERS = ["model", "dataset", "run", "kind", "correct", "search"];
const DEFAULTS = { kind: data.responses.some((each) => each.verdict === "dre") ? "dre" : "" };
const sample = sampleOrder();

let cards = [];
let stepsBack = 0; // in the sample, from the first response with no label
let isTyping = false;

const address = () => new URLSearchParams(location.hash.slice(1));
const filterOf = (name) => address().get(name) ?? DEFAULTS[name] ?? "";

// The present address with some parts changed. Null removes a part.
function link(changes) {
  const parts = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === (DEFAULTS[name] ?? "")) parts.delete(name);
    else parts.set(name, value);
  }
  return `#${parts}`;
}

function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(changes));
  show();
}

function show() {
  const view = address().has("sample") ? "sample" : address().has("response") ? "response" : "list";
  document.body.dataset.view = view;
  for (const id of ["summary", "filters"]) byId(id).hidden = view !== "list";
  for (const id of ["sample", "how-to-label"]) byId(id).hidden = view !== "sample";
  Object.assign(byId("to-list"), { hidden: view === "list", href: link({ sample: null, response: null }) });
  Object.assign(byId("to-sample"), { hidden: view === "sample", href: link({ sample: "random", response: null }) });
  const [shown, otherwise] = { list: listed, response: opened, sample: sampled }[view]();
  cards = shown.map((response) => card(response, link({ sample: null, response: response.key })));
  byId("responses").replaceChildren(...(cards.length ? cards.map((each) => each.node) : [otherwise]));
  for (const each of cards) each.revealFindings();
  showLabelCount();
}

function listed() {
  const wanted = Object.fromEntries(FILTERS.map((name) => [name, filterOf(name)]));
  for (const name of FILTERS) if (byId(name).value !== wanted[name]) byId(name).value = wanted[name];
  wanted.search = wanted.search.trim().toLowerCase();
  const hasId = (response) => wanted.search && recordOf(response).id.toLowerCase() === wanted.search;
  const matching = [
    ...data.responses.filter(hasId), // whatever the other filters say
    ...data.responses.filter((response) => !hasId(response) && matches(response, wanted)),
  ];
  const pages = Math.max(Math.ceil(matching.length / PAGE_SIZE), 1);
  const page = Math.min(Math.max(parseInt(address().get("page")) || 1, 1), pages);
  const first = (page - 1) * PAGE_SIZE;
  const shown = matching.slice(first, first + PAGE_SIZE);
  byId("count").textContent = `${first + Math.sign(shown.length)}–${first + shown.length} of ${matching.length}`;
  Object.assign(byId("previous"), { disabled: page === 1, value: page - 1 });
  Object.assign(byId("next"), { disabled: page === pages, value: page + 1 });
  return [shown, "No responses match."];
}

function matches(response, { model, dataset, run, kind, correct, search }) {
  const record = recordOf(response);
  const answer = correct === "none" && !response.answer ? "none" : String(response.correct);
  const texts = [response.text, record.question ?? "", record.id];
  return (
    (!model || record.model === model) &&
    (!dataset || record.dataset === dataset) &&
    (!run || response.run === run) &&
    (!kind || hasKind(response, kind)) &&
    (!correct || answer === correct) &&
    (!search || texts.some((text) => text.toLowerCase().includes(search)))
  );
}

function hasKind(response, kind) {
  if (kind === "labelled") return Boolean(labelOf(response));
  if (kind === "unknown") return !["dre", "clean", "nothing_checked"].includes(response.verdict);
  return response.verdict === kind || response.findings.some((finding) => finding.kind === kind);
}

function opened() {
  const key = address().get("response");
  return [data.responses.filter((each) => each.key === key), "That response is not in this report."];
}

let current = null; // the response of the sample that is shown

// The sample is labelled strictly in order, since skipping would bias it.
function sampled() {
  const next = sample.findIndex((response) => !isSampleLabel(labelOf(response)));
  const done = next < 0 ? sample.length : next;
  stepsBack = Math.min(stepsBack, done);
  current = sample[done - stepsBack];
  const label = current && labelOf(current);
  for (const [id, hasDre] of Object.values(VERDICT_KEYS)) {
    Object.assign(byId(id), { disabled: !current, ariaPressed: String(isSampleLabel(label) && label.dre === hasDre) });
  }
  byId("back").disabled = stepsBack === done;
  byId("forward").disabled = stepsBack === 0;
  byId("progress").textContent = `${done} of ${sample.length} labelled`;
  return [current ? [current] : [], "Every response has a label. Save them."];
}

const VERDICT_KEYS = { d: ["has-dre", true], n: ["no-dre", false], u: ["unsure", null] };

function labelSample(hasDre) {
  setVerdict(current, hasDre, { isSample: true });
  step(1);
}

function step(forward) {
  stepsBack = Math.max(stepsBack - forward, 0);
  show();
  scrollTo(0, 0);
}

function onKey({ key, repeat, ctrlKey, metaKey, altKey }) {
  if (repeat || ctrlKey || metaKey || altKey) return;
  const [id, hasDre] = VERDICT_KEYS[key] ?? [{ ArrowLeft: "back", ArrowRight: "forward" }[key]];
  const view = document.body.dataset.view;
  if (view === "sample" && id) byId(id).click();
  if (view === "response" && typeof hasDre === "boolean" && cards.length) setVerdict(opened()[0][0], hasDre);
}

function showLabelCount() {
  const count = labelled().length + strays.size;
  Object.assign(byId("save"), { textContent: `Save labels (${count})`, disabled: count === 0 });
}

function showLabels() {
  for (const each of cards) each.showLabel();
  showLabelCount();
}

function turnPage({ target }) {
  go({ page: target.value === "1" ? null : target.value });
  scrollTo(0, Math.min(scrollY, byId("toolbar").offsetTop));
}

for (const field of ["model", "dataset", "run"]) {
  const names = new Set(data.responses.map((each) => each[field] ?? recordOf(each)[field]).filter(Boolean));
  for (const name of [...names].sort()) byId(field).append(new Option(name, name));
  byId(field).parentElement.hidden = names.size === 0;
}
byId("filters").addEventListener("input", ({ target }) => {
  go({ [target.id]: target.value, page: null }, { replace: isTyping && target.id === "search" });
  isTyping = target.id === "search"; // a whole search is one step of Back
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
for (const id of ["previous", "next"]) byId(id).addEventListener("click", turnPage);
for (const [id, hasDre] of Object.values(VERDICT_KEYS)) onClick(byId(id), () => labelSample(hasDre));
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
onClick(byId("save"), saveLabels);
onClick(byId("load"), () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  byId("message").textContent = loadLabels(file.name, await file.text());
  target.value = "";
  show();
});

// Loading a file sets many labels at once, and one redrawing serves them all.
let redrawing = null;
function onLabel() {
  clearTimeout(redrawing);
  redrawing = setTimeout(showLabels);
}
document.addEventListener("label", onLabel);
addEventListener("storage", () => (document.body.dataset.view === "sample" ? show() : onLabel())); // another tab
document.addEventListener("selectionchange", () => cards.forEach((each) => each.noteSelection()));
document.addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  [stepsBack, isTyping] = [0, false];
  show();
  if (document.body.dataset.view !== "list") scrollTo(0, 0);
});
show();
