"use strict";

// The DOM helpers of every page that html_page.py renders. The page's own script follows in the same element.

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);

// `append` converts strings to text nodes, so no data is parsed as markup.
function populateElement(element, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function createHtml(tag, attributes, ...children) {
  return populateElement(document.createElement(tag), attributes, children);
}

// One line of a displayed frame: an intent or a slot. The Content-Security-Policy blocks `style` attributes.
function createBracketView(depth, className, label, ...children) {
  const view = createHtml("div", { class: `bracket ${className}` }, createHtml("code", {}, label), ...children);
  view.style.marginLeft = `${1.2 * depth}rem`;
  return view;
}

// `metrics` is an array of [name, formatted value, optional note].
function renderMetrics(id, metrics) {
  const items = metrics.map(([name, value, note]) => {
    const notes = note ? [createHtml("dd", { class: "note" }, note)] : [];
    return createHtml("div", {}, createHtml("dt", {}, name), createHtml("dd", {}, value), ...notes);
  });
  getElement(id).replaceChildren(...items);
}

// The columns after the first `textColumnCount` are right-aligned. Returns the elements of `rows`.
function renderTable(id, textColumnCount, headings, rows) {
  const createCell = (tag, cell, index) => createHtml(tag, index < textColumnCount ? {} : { class: "numeric" }, cell);
  const createRow = (tag, cells) => createHtml("tr", {}, ...cells.map((cell, index) => createCell(tag, cell, index)));
  const rowElements = rows.map((cells) => createRow("td", cells));
  getElement(id).replaceChildren(createRow("th", headings), ...rowElements);
  return rowElements;
}
