"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const recordOf = (response) => data.records[response.record];
const words = (name) => name.replaceAll("_", " ");

// Strings become text nodes, so nothing in a cell or response is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// A double click counts once: its second half would undo the first, or label the next response.
function onClick(node, act) {
  node.addEventListener("click", (event) => event.detail > 1 || act());
  return node;
}

function button(text, act) {
  return onClick(Object.assign(element("button", "", text), { type: "button" }), act);
}

// Scrolls the box alone: moving the page would pull the finding from under the pointer.
function reveal(box, node, covered = { top: 0, left: 0 }) {
  if (!node) return;
  const outer = box.getBoundingClientRect();
  const inner = node.getBoundingClientRect();
  const [top, left] = [outer.top + covered.top, outer.left + covered.left];
  const [bottom, right] = [outer.top + box.clientHeight, outer.left + box.clientWidth];
  if (inner.top < top || inner.bottom > bottom) {
    box.scrollTop += inner.top - top - Math.max((bottom - top - inner.height) / 3, 0);
  }
  if (inner.left < left || inner.right > right) {
    box.scrollLeft += inner.left - left - Math.max((right - left - inner.width) / 2, 0);
  }
}
