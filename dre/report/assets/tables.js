// A record's tables, with the header and the column of row names always in view.

const FIRST_ROWS = 200; // of a longer table, beside those that a finding names
const MORE_ROWS = 2000;

// WikiTableQuestions stores a line break in a cell as the two characters \n.
function cellText(record, text) {
  return /^(wtq|wikitq|wikitablequestions)/i.test(record.dataset ?? "")
    ? text.replaceAll("\\n", "\n")
    : text;
}

// The first column that is mostly words and mostly distinct, or else the first.
function nameColumn({ header, rows }) {
  const some = rows.slice(0, FIRST_ROWS);
  const isNames = (_, column) => {
    const names = some.map((row) => row[column]).filter((cell) => /\p{L}/u.test(cell));
    return new Set(names).size > 0.7 * some.length;
  };
  return Math.max(header.findIndex(isNames), 0);
}

// `number` counts the record's tables, and then the results of an agent's queries.
function tableView(record, table, number, citedRows, onPick) {
  const names = nameColumn(table);
  const line = (tag, cells) => element("tr", "", cells.map((cell, column) =>
    element(tag, column === names ? "name" : "", cellText(record, cell))));
  const title = [record.tables.length > 1 && record.tables[number] !== undefined && `Table ${number + 1}`, table.title].filter(Boolean);
  const [head, body, more] = [line("th", table.header), element("tbody"), element("div", "faint")];
  const box = element("div", "cells", element("table", "", element("thead", "", head), body));
  const lines = new Map();

  function showRows(limit) {
    const shown = [];
    table.rows.forEach((cells, row) => {
      if (row >= limit && !citedRows.has(row)) return;
      if (row > 0 && !lines.has(row - 1)) {
        const gap = Object.assign(element("td", "faint", "⋮"), { colSpan: table.header.length });
        shown.push(element("tr", "", gap));
      }
      if (!lines.has(row)) lines.set(row, Object.assign(line("td", cells), { row }));
      shown.push(lines.get(row));
    });
    body.replaceChildren();
    for (const each of shown) body.append(each);
    more.replaceChildren();
    if (lines.size < table.rows.length) {
      const offer = table.rows.length <= limit + MORE_ROWS ? "Show all" : "Show more";
      more.append(`${lines.size} of ${table.rows.length} rows `, button(offer, () => showRows(limit + MORE_ROWS)));
    }
  }
  showRows(FIRST_ROWS);
  body.addEventListener("click", ({ target }) => {
    const row = target.parentElement.row;
    if (row !== undefined) onPick(number, [row, target.cellIndex]);
  });

  const cellAt = ([row, column]) => lines.get(row)?.children[column];
  return {
    node: element("div", "", title.length && element("div", "faint", title.join(": ")), box, more),
    cellAt,
    reveal(cell) {
      const left = cell[1] > names ? head.children[names].offsetWidth : 0;
      reveal(box, cellAt(cell), { top: head.offsetHeight, left });
    },
    // A cell in words, such as "Tern · Wins: 7", for where the table itself is out of sight.
    describe([row, column]) {
      const name = column === names ? "" : table.rows[row]?.[names];
      const place = [...title, name || `row ${row + 1}`, table.header[column] || `column ${column + 1}`];
      const value = cellText(record, table.rows[row]?.[column] || "(empty)");
      return element("span", "truth", cellText(record, `${place.join(" · ")}: `), element("b", "", value));
    },
  };
}
