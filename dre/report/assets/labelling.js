// Labels on a random sample, saved as the records that `dre score --labels` reads.

const GROUPED_BY = ["model", "dataset", "table_format", "prompt_style", "method"];
const STORE = `dre-labels-${hash(byId("data").textContent)}`;
const labels = new Map(stored()); // by a response's position: whether it has a DRE

function hash(text) {
  let value = 0;
  for (let at = 0; at < text.length; at++) value = (Math.imul(value, 31) + text.charCodeAt(at)) | 0;
  return value;
}

// Storage can be off or full; labels then last only as long as the page.
function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? [];
  } catch {
    return [];
  }
}

function store() {
  try {
    localStorage.setItem(STORE, JSON.stringify([...labels]));
  } catch {
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

// The same order on every visit, so that labelling can go on where it stopped.
function randomOrder() {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const shuffled = data.responses.filter((response) => !response.failure);
  for (let at = shuffled.length - 1; at > 0; at--) {
    const other = Math.floor(random() * (at + 1));
    [shuffled[at], shuffled[other]] = [shuffled[other], shuffled[at]];
  }
  const taken = new Map();
  const turns = shuffled.map((response) => {
    const group = JSON.stringify(GROUPED_BY.map((field) => data.questions[response.question][field]));
    taken.set(group, (taken.get(group) ?? 0) + 1);
    return [taken.get(group), response];
  });
  return turns.sort((a, b) => a[0] - b[0]).map(([, response]) => response);
}

function labelButtons(response) {
  const position = data.responses.indexOf(response);
  const verdict = { dre: true, clean: false }[response.status];
  const buttons = [true, false].map((hasDre) => {
    const stance = verdict === undefined ? "" : hasDre === verdict ? "Confirm: " : "Reject: ";
    const button = element("button", "", stance + (hasDre ? "it has a DRE" : "it has no DRE"));
    button.type = "button";
    button.value = hasDre;
    button.addEventListener("click", () => {
      if (labels.get(position) === hasDre) labels.delete(position);
      else labels.set(position, hasDre);
      store();
      showChoice();
      showLabelCount();
    });
    return button;
  });
  function showChoice() {
    for (const button of buttons) button.ariaPressed = button.value === String(labels.get(position));
  }
  showChoice();
  return element("div", "labelling", buttons);
}

function showLabelCount() {
  byId("save").textContent = `Save labels (${labels.size})`;
  byId("save").disabled = labels.size === 0;
}

function saveLabels() {
  const lines = [...labels].map(([position, hasDre]) => {
    const { question, text } = data.responses[position];
    const { table, judge, ...fields } = data.questions[question];
    const responses = [{ text, label: { by: "people", dre: hasDre, spans: [] } }];
    return JSON.stringify({ version: 1, ...fields, table: data.tables[table], responses }) + "\n";
  });
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  link.download = "labels.jsonl";
  link.click();
}
