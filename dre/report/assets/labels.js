// Labels, kept in the browser. Each has an entry of its own, named by its response's content, so
// that tabs never overwrite each other and a rebuilt page finds them again.

const PREFIX = "dre-label-";
const unstored = new Map(); // labels that the browser's storage refused

function labelOf({ key }) {
  try {
    return unstored.has(key) ? unstored.get(key) : JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

function setLabel({ key }, label) {
  try {
    if (label) localStorage.setItem(PREFIX + key, JSON.stringify(label));
    else localStorage.removeItem(PREFIX + key);
    unstored.delete(key);
  } catch {
    unstored.set(key, label);
    byId("message").textContent = "This browser cannot keep labels. Save them before you leave.";
    window.onbeforeunload = (event) => event.preventDefault();
  }
  document.dispatchEvent(new Event("label"));
}

// Only labels from the random sample may correct a rate. All others say `random: false`.
const isSampleLabel = (label) => Boolean(label) && label.random !== false;
const samePlace = (a, b) => a.start === b.start && a.end === b.end;

function isRejected(label, finding) {
  return label?.dre === false || (label?.rejected ?? []).some((each) => samePlace(each, finding));
}

// The label's spans that are not the judge's findings.
function ownMarks(response, label = labelOf(response)) {
  const isFinding = (span) => response.findings.some((each) => samePlace(each, span));
  return (label?.spans ?? []).filter((span) => !isFinding(span));
}

function setVerdict(response, hasDre, { isSample = false } = {}) {
  const { random, ...old } = labelOf(response) ?? { random: false };
  const label = { spans: [], ...old, by: "people", dre: hasDre };
  if (hasDre === false) label.spans = [];
  setLabel(response, isSample || random !== false ? label : { ...label, random: false });
}

// After an edit, a label's spans are the findings left standing, and the marks that were added.
function editSpans(response, { reject, restore, add, remove }) {
  const old = labelOf(response) ?? { random: false };
  const rejected = response.findings.filter((each) =>
    each === reject || (isRejected(old, each) && each !== restore && !(add && samePlace(each, add))));
  const standing = response.findings
    .filter((each) => !rejected.includes(each) && !(add && samePlace(each, add)))
    .map(({ start, end, kind, table, cells, note }) => ({ start, end, kind, table, cells, note }));
  const marks = ownMarks(response, old).filter((each) => !samePlace(each, add ?? remove ?? {}));
  const spans = [...standing, ...marks, ...(add ? [add] : [])];
  if (remove && !isSampleLabel(old) && !marks.length && !rejected.length) {
    return setLabel(response, null); // taking back the only mark does not call the response clean
  }
  // A verdict in the sample is about the whole response, so losing one span does not reverse it.
  const dre = spans.length > 0 || (isSampleLabel(old) && old.dre);
  const places = rejected.map(({ start, end }) => ({ start, end }));
  setLabel(response, { ...old, by: "people", dre, spans, rejected: places });
}

// Keys are hashes, so their order is random, and is the same on every visit and after a rebuild.
function sampleOrder() {
  const byKey = new Map(data.responses.filter((each) => each.text.trim()).map((x) => [x.key, x]));
  const taken = new Map();
  const turns = [...byKey.keys()].sort().map((key) => {
    const response = byKey.get(key);
    const { model, dataset, table_format, prompt_style, method } = recordOf(response);
    const group = JSON.stringify([model, dataset, table_format, prompt_style, method, response.run]);
    taken.set(group, (taken.get(group) ?? 0) + 1);
    return [taken.get(group), response];
  });
  return turns.sort((a, b) => a[0] - b[0]).map(([, response]) => response);
}
