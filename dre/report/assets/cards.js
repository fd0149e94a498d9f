"use strict";

const MOST_ROWS = 200; // of a longer table: the first rows, and those that a finding names

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Strings become text nodes, so nothing in a cell or response is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child !== null) node.append(child);
  return node;
}

function card(response, controls) {
  const question = data.questions[response.question];
  const { view: cells, cellAt } = tableView(data.tables[question.table], response.findings);
  const marks = response.findings.map(() => []);
  const text = element("div", "text", markedText(response, marks));
  const notes = response.findings.map((finding, index) => {
    const note = element("li", finding.kind, finding.note || finding.kind.replace("_", " "));
    note.tabIndex = 0;
    const truths = finding.cells.map(cellAt).filter(Boolean);
    for (const truth of truths) truth.classList.add("cited");
    for (const source of [note, ...marks[index]]) {
      onPointing(source, (isOn) => {
        for (const node of [...truths, ...marks[index]]) node.classList.toggle("lit", isOn);
        if (isOn) reveal(cells, truths[0]);
        if (isOn && source === note) reveal(text, marks[index][0]);
      });
    }
    return note;
  });
  const errors = [response.failure, ...response.errors].filter(Boolean)
    .map((error) => element("li", "", `A call failed: ${error}`));
  const context = question.context
    ? element("details", "", element("summary", "", "Context"), element("p", "", question.context))
    : null;
  return element("article", "panel",
    facts(question, response),
    element("h2", "", question.question ?? ""),
    context,
    element("div", "sides", element("div", "", text, element("ul", "notes", notes, errors)), cells),
    controls);
}

function facts(question, response) {
  const status = { dre: "DRE", clean: "clean", unknown: "unknown" }[response.status];
  const correctness = response.correct ? "correct" : "incorrect";
  return element("div", "facts",
    element("span", `badge ${response.status}`, status ?? "not judged"),
    response.correct === null ? null : element("span", `badge ${correctness}`, correctness),
    [
      question.model,
      question.dataset,
      question.table_format,
      question.prompt_style,
      question.method,
      `${question.id}, response ${response.sample + 1}`,
      response.answer ? `answer: ${response.answer.join("; ")}` : "no answer",
      question.gold && `gold: ${question.gold.join("; ")}`,
    ].filter(Boolean).join(" · "));
}

// Cuts the text wherever a finding starts or ends. Where findings overlap, the shortest shows.
function markedText({ text, findings }, marks) {
  const characters = Array.from(text); // offsets count characters, not UTF-16 units
  const edges = findings.flatMap((finding) => [finding.start, finding.end]);
  const cuts = [...new Set([0, characters.length, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const piece = characters.slice(cuts[at], end).join("");
    const [finding] = findings
      .filter((each) => each.start <= cuts[at] && end <= each.end)
      .sort((a, b) => a.end - a.start - (b.end - b.start));
    if (!finding) return piece;
    const mark = element("mark", finding.kind, piece);
    mark.title = finding.note;
    marks[findings.indexOf(finding)].push(mark);
    return mark;
  });
}

function tableView(table, findings) {
  const named = new Set(findings.flatMap((finding) => finding.cells.map(([row]) => row)));
  const rows = new Map();
  table.rows.forEach((row, index) => {
    if (index >= MOST_ROWS && !named.has(index)) return;
    rows.set(index, element("tr", "", row.map((cell) => element("td", "", cell))));
  });
  const part = rows.size < table.rows.length && `${rows.size} of ${table.rows.length} rows`;
  const view = element("div", "cells", element("table", "",
    element("caption", "", [table.title, part].filter(Boolean).join(" · ")),
    element("thead", "", element("tr", "", table.header.map((name) => element("th", "", name)))),
    element("tbody", "", [...rows.values()])));
  return { view, cellAt: ([row, column]) => rows.get(row)?.children[column] };
}

function onPointing(node, react) {
  for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => react(true));
  for (const event of ["mouseleave", "blur"]) node.addEventListener(event, () => react(false));
}

// Scrolls the box alone: moving the page would pull the finding from under the pointer.
function reveal(box, node) {
  if (!node) return;
  const outer = box.getBoundingClientRect();
  const inner = node.getBoundingClientRect();
  if (inner.top < outer.top + 30 || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 3;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    box.scrollLeft += inner.left - outer.left - outer.width / 3;
  }
}
