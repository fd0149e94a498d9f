// One response: its text beside its tables, its findings, and the controls that label it.

const MAX_CELLS_DESCRIBED = 4;
const VERDICTS = { dre: "DRE", clean: "no DRE found", unknown: "no verdict", failed: "call failed" };

function card(response, link) {
  const record = recordOf(response);
  const [text, notes, controls] = [element("div", "text"), element("ul", "notes"), element("div", "labelling")];
  const picker = element("div", "picker");
  let picked = { table: 0, cells: [] }; // for a new mark; `start` and `end` once words are selected
  const steps = response.agent_steps ?? [];
  const given = [...record.tables.map((number) => data.tables[number]), ...steps.filter(isEvidence).map((x) => x.result)];
  const tables = given.map((table, number) => {
    const spans = [...response.findings, ...ownMarks(response)].filter((x) => (x.table ?? 0) === number);
    return tableView(record, table, number, new Set(spans.flatMap((x) => x.cells ?? []).map(([row]) => row)), pickCell);
  });
  const sides = element("div", "sides",
    element("div", "", text, notes),
    element("div", "tables", tables.slice(0, record.tables.length).map((table) => table.node)));
  const node = element("article", "panel",
    facts(record, response, link), ...question(record), sides,
    stepsView(record, steps, (step) => tables[given.indexOf(step.result)]), picker, controls);
  const cellNodes = ({ table, cells }) => (cells ?? []).map((x) => tables[table ?? 0]?.cellAt(x)).filter(Boolean);
  const describe = ({ table, cells }) => (cells ?? []).slice(0, MAX_CELLS_DESCRIBED).map((x) => tables[table ?? 0]?.describe(x));

  function showLabel() {
    const label = labelOf(response);
    const spans = [
      ...response.findings.map((finding) => ({ ...finding, finding, isRejected: isRejected(label, finding) })),
      ...ownMarks(response, label),
    ].map((span) => ({ ...span, kind: span.kind ?? "incorrect_citation", marks: [] }));
    for (const cell of node.querySelectorAll("td.cited, td.lit")) cell.classList.remove("cited", "lit");
    const scrolled = text.scrollTop;
    text.replaceChildren(...markedText(response.text, spans.filter((span) => !span.isRejected), steps));
    text.scrollTop = scrolled;
    notes.replaceChildren(...spans.map(note), ...remarks(response));
    controls.replaceChildren(...labelControls(response, label));
  }

  function note(span) {
    const { finding } = span;
    const quote = Array.from(response.text).slice(span.start, span.end).join("");
    const [name, edit] = !finding ? ["Remove", { remove: span }]
      : span.isRejected ? ["Restore", { restore: finding }] : ["Reject", { reject: finding }];
    const about = [words(span.type ?? span.kind), span.score && `${Math.round(100 * span.score)}% sure`];
    const item = element("li", `${span.kind} ${span.isRejected ? "rejected" : ""}`,
      element("div", "",
        element("span", "says", finding ? span.note || `“${quote}”` : `You marked “${quote}”`), " ",
        element("small", "", about.filter(Boolean).join(", ")), describe(span)),
      button(name, () => editSpans(response, edit)));
    item.tabIndex = 0;
    if (!span.isRejected) for (const cell of cellNodes(span)) cell.classList.add("cited");
    for (const source of [item, ...span.marks]) {
      onPointing(source, (isOn) => {
        for (const each of [...cellNodes(span), ...span.marks]) each.classList.toggle("lit", isOn);
        if (isOn && span.cells?.length) tables[span.table ?? 0]?.reveal(span.cells[0]);
        if (isOn && source === item) reveal(text, span.marks[0]);
      });
    }
    return item;
  }

  function pickCell(table, cell) {
    if (picked.end === undefined) return;
    const others = table === picked.table ? picked.cells.filter((x) => String(x) !== String(cell)) : [];
    pick({ ...picked, table, cells: [...others, cell] });
  }

  function pick(choice) {
    for (const cell of cellNodes(picked)) cell.classList.remove("picked");
    picked = choice ?? { table: 0, cells: [] };
    for (const cell of cellNodes(picked)) cell.classList.add("picked");
    picker.replaceChildren();
    if (!choice) return;
    const mark = (kind) => () => {
      editSpans(response, { add: { ...choice, kind } });
      getSelection().removeAllRanges();
      pick(null);
    };
    const quote = Array.from(response.text).slice(choice.start, choice.end).join("");
    picker.append(
      button("Mark as misquoted", mark("incorrect_citation")),
      button("Mark as an omission", mark("omitted_information")),
      button("Cancel", () => pick(null)),
      element("span", "", `“${quote.length > 60 ? `${quote.slice(0, 60)}…` : quote}”`,
        choice.cells.length ? describe(choice) : " Now click the cell that corrects it."));
  }

  showLabel();
  return {
    node,
    showLabel,
    noteSelection() {
      const place = selectedPlace(text);
      if (place) pick({ ...picked, ...place });
    },
    revealFindings() {
      reveal(text, text.querySelector("mark"));
      for (const { table, cells } of response.findings.toReversed()) if (cells.length) tables[table].reveal(cells[0]);
    },
  };
}

function facts(record, response, link) {
  const correctness = response.correct ? "correct" : "incorrect";
  const name = element("a", "", `${record.id}, response ${response.sample + 1}`);
  name.href = link;
  const { model, dataset, table_format, prompt_style, method, gold } = record;
  const answer = response.answer ? `answer: ${response.answer.join("; ")}` : "no answer";
  return element("div", "facts",
    element("span", `badge ${response.verdict}`, VERDICTS[response.verdict] ?? words(response.verdict)),
    response.correct !== null && element("span", `badge ${correctness}`, correctness),
    name,
    [
      model, response.run, dataset, table_format, prompt_style, method,
      response.cut_off ? "cut off" : answer,
      gold && `gold: ${gold.join("; ")}`,
    ].filter(Boolean).map((fact) => ` · ${fact}`).join(""));
}

function question({ history, context, question }) {
  const folded = (title, text) => text && element("details", "", element("summary", "", title), element("p", "", text));
  const turns = history?.map(({ role, text }) => `${role}: ${text}`).join("\n\n");
  return [folded("Earlier turns", turns), question && element("h2", "", question), folded("Context", context)];
}

function remarks({ errors, coverage, verdict }) {
  const items = errors.map((error) => element("li", "", `A call failed: ${error}`));
  if (verdict === "nothing_checked") {
    items.push(element("li", "warning", "Nothing checked: no value in this response could be compared with the table. It may still misread it."));
  } else if (coverage) {
    items.push(element("li", "coverage", `Checked ${coverage.checked} of the ${coverage.values} values in the text.`));
  }
  return items;
}

function labelControls(response, label) {
  if (!response.text.trim()) return [];
  const buttons = [true, false].map((hasDre) => {
    const choice = button(hasDre ? "Has a DRE" : "No DRE", () => setVerdict(response, hasDre));
    return Object.assign(choice, { ariaPressed: String(label?.dre === hasDre), className: "verdict" });
  });
  const clear = button("Clear label", () => setLabel(response, null));
  clear.disabled = !label;
  const state = !label ? "To mark a missed error, select its words, then click its cell."
    : isSampleLabel(label) ? "Labelled in the random sample."
    : "Labelled outside the random sample, so it will not correct the rates.";
  return [...buttons, clear, element("small", "", state)];
}

// Cuts the text wherever a span starts or ends. Where spans overlap, the shortest shows.
function markedText(text, spans, steps) {
  const characters = Array.from(text); // offsets count characters, not UTF-16 units
  const edges = spans.flatMap((span) => [span.start, span.end]);
  const cuts = [...new Set([0, characters.length, ...edges, ...steps.map((x) => x.at ?? 0)])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, at) => {
    const piece = characters.slice(cuts[at], end).join("");
    const [span] = spans
      .filter((each) => each.start <= cuts[at] && end <= each.end)
      .sort((a, b) => a.end - a.start - (b.end - b.start));
    if (!span) return piece;
    const mark = element("mark", span.kind, piece);
    mark.title = span.note ?? "";
    span.marks.push(mark);
    return mark;
  });
  return cuts.flatMap((cut, at) => [...stepPointers(steps, cut), pieces[at] ?? ""]);
}

// The offsets of the selected words, if the selection starts in this box.
function selectedPlace(box) {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  if (!range || !box.contains(range.startContainer)) return null;
  if (!box.contains(range.endContainer)) range.setEnd(box, box.childNodes.length);
  const before = new Range();
  before.setStart(box, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const [, space, quote] = range.toString().trimEnd().match(/^(\s*)(.*)$/s);
  const start = Array.from(before.toString() + space).length;
  return quote ? { start, end: start + Array.from(quote).length } : null;
}

function onPointing(node, react) {
  for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => react(true));
  for (const event of ["mouseleave", "blur"]) node.addEventListener(event, () => react(false));
}
