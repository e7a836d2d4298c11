// The inputs have autocomplete="off": after Back, a browser would otherwise restore their values without an event.

const EXAMPLES_PER_PAGE = 100;
const FILE_QUERY_PREFIX = "file:";
const VIEW_HEADINGS = { reference: "Reference", parse: "Parse", baseline: "Baseline" };
const MAX_CONFUSED_PAIRS = 50;
const MAX_INTENTS_WITH_LARGE_CELLS = 25;

const confusionCells = data.confusion.map(([expected, predicted, count]) => ({ expected, predicted, count }));

const formatPercentage = (value) => (value === null ? "–" : value.toFixed(2));
const formatThreshold = (value) =>
  value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 });
const formatCount = (value) => value.toLocaleString("en");
const formatIntent = (intent) => intent ?? "(no intent)";

function createSvg(tag, attributes, ...children) {
  return populateElement(document.createElementNS(getElement("matrix").namespaceURI, tag), attributes, children);
}

function createButton(text, onclick) {
  return Object.assign(createHtml("button", {}, text), { onclick });
}

function removeSection(id) {
  getElement(id).remove();
  document.querySelector(`nav a[href="#${id}"]`).remove();
}

function renderSummary() {
  const metrics = data.summary.map(([name, value, baselineValue]) => [
    name,
    formatPercentage(value),
    data.comparison && `baseline ${formatPercentage(baselineValue)}`,
  ]);
  renderMetrics("summary", [["Examples", formatCount(data.examples)], ...metrics]);
}

function renderComparison() {
  if (!data.comparison) return removeSection("comparison");
  const { result, intents, fixed, broken } = data.comparison;
  getElement("comparison-result").textContent = result;
  const createRow = (name, filter, counts) => [
    name,
    ...Object.entries(counts).map(([listName, count]) =>
      count ? createButton(formatCount(count), () => selectExamples(listName, filter)) : "0",
    ),
  ];
  const intentRows = intents.map(([intent, fixedCount, brokenCount]) => {
    const filter = { name: formatIntent(intent), matches: (example) => example.intent === intent };
    return createRow(filter.name, filter, { fixed: fixedCount, broken: brokenCount });
  });
  const totalRow = createRow("All intents", null, { fixed: fixed.length, broken: broken.length });
  renderTable("changes-by-intent", 1, ["Reference", "Fixed", "Broken"], [totalRow, ...intentRows]);
}

// `id` is both the table's element ID and its key in `data`. Metrics sort ascending, and support descending.
// Labels without support come last, and follow those whose metric is undefined.
function renderLabelTable(id, labelHeading, sortKey = "f1") {
  const direction = sortKey === "support" ? -1 : 1;
  const columns = Object.entries({ precision: "Precision", recall: "Recall", f1: "F1", support: "Support" });
  const sortButtons = columns.map(([key, heading]) =>
    createButton(heading + (key === sortKey ? " ▾" : ""), () => renderLabelTable(id, labelHeading, key)),
  );
  const getGroupIndex = (counts) => 2 * (counts.support === 0) + (counts[sortKey] === null);
  const compareCounts = (first, second) =>
    getGroupIndex(first) - getGroupIndex(second) || direction * (first[sortKey] - second[sortKey]);
  const rows = Object.entries(data[id])
    .sort(([, first], [, second]) => compareCounts(first, second))
    .map(([label, { precision, recall, f1, support }]) => [
      label,
      ...[precision, recall, f1].map(formatPercentage),
      formatCount(support),
    ]);
  renderTable(id, 1, [labelHeading, ...sortButtons], rows);
}

function renderCoverageCurve() {
  const points = data.thresholds.filter((point) => point.accuracy !== null);
  if (!points.length) return removeSection("thresholds");
  const axisMinimum = Math.min(90, Math.floor(Math.min(...points.map((point) => point.accuracy)) / 10) * 10);
  const toX = (coverage) => 50 + 4.5 * coverage;
  const toY = (accuracy) => 260 - (250 * (accuracy - axisMinimum)) / (100 - axisMinimum);
  const chart = getElement("curve");
  for (let tick = 0; tick <= 5; tick++) {
    const coverage = 20 * tick;
    const accuracy = axisMinimum + ((100 - axisMinimum) * tick) / 5;
    chart.append(
      createSvg("line", { x1: toX(0), x2: toX(100), y1: toY(accuracy), y2: toY(accuracy) }),
      createSvg("text", { x: 42, y: toY(accuracy), "text-anchor": "end" }, accuracy),
      createSvg("text", { x: toX(coverage), y: 274, "text-anchor": "middle" }, coverage),
    );
  }
  const marker = createSvg("circle", { r: 5 });
  const yLabelAttributes = { transform: "translate(8 135) rotate(-90)", "text-anchor": "middle" };
  chart.append(
    createSvg("text", { x: toX(50), y: 292, "text-anchor": "middle" }, "Coverage, %"),
    createSvg("text", yLabelAttributes, "Accuracy of accepted parses, %"),
    createSvg("polyline", { points: points.map((point) => `${toX(point.coverage)},${toY(point.accuracy)}`).join(" ") }),
    marker,
  );
  const slider = getElement("threshold");
  slider.max = points.length - 1;
  slider.oninput = () => {
    const point = points[slider.value];
    populateElement(marker, { cx: toX(point.coverage), cy: toY(point.accuracy) });
    renderMetrics("operating-point", [
      ["Threshold", formatThreshold(point.threshold)],
      ["Coverage", formatPercentage(point.coverage)],
      ["Accuracy", formatPercentage(point.accuracy)],
      ["Exact match", formatPercentage(point.exact_match)],
    ]);
  };
  slider.oninput();
}

function renderConfusionMatrix() {
  const intents = Object.keys(data.intents);
  if (confusionCells.some((cell) => cell.expected === null || cell.predicted === null)) intents.push(null);
  const hasLargeCells = intents.length <= MAX_INTENTS_WITH_LARGE_CELLS;
  const cellSize = hasLargeCells ? 30 : 12;
  const margin = 12 + 7.5 * Math.min(32, Math.max(...intents.map((intent) => formatIntent(intent).length)));
  const offsets = new Map(intents.map((intent, index) => [intent, margin + index * cellSize]));
  const gridEnd = margin + intents.length * cellSize;
  const width = gridEnd + 1;
  const matrix = populateElement(getElement("matrix"), { width, viewBox: `0 0 ${width} ${width}` });
  for (const [intent, offset] of offsets) {
    const center = offset + cellSize / 2;
    matrix.append(
      createSvg("line", { x1: margin, x2: gridEnd, y1: offset + cellSize, y2: offset + cellSize }),
      createSvg("line", { y1: margin, y2: gridEnd, x1: offset + cellSize, x2: offset + cellSize }),
      createSvg("text", { x: margin - 6, y: center, "text-anchor": "end" }, formatIntent(intent)),
      createSvg("text", { transform: `translate(${center} ${margin - 6}) rotate(-90)` }, formatIntent(intent)),
    );
  }
  const rowTotals = new Map();
  for (const { expected, count } of confusionCells) rowTotals.set(expected, (rowTotals.get(expected) ?? 0) + count);
  for (const { expected, predicted, count } of confusionCells) {
    const [x, y] = [offsets.get(predicted), offsets.get(expected)];
    const opacity = 0.2 + 0.5 * Math.sqrt(count / rowTotals.get(expected));
    const rectangle = createSvg(
      "rect",
      { x, y, width: cellSize, height: cellSize, opacity, class: expected === predicted ? "correct" : "incorrect" },
      createSvg("title", {}, `${formatIntent(expected)} → ${formatIntent(predicted)}: ${formatCount(count)}`),
    );
    if (expected !== predicted) rectangle.onclick = () => selectIntentPair({ expected, predicted });
    matrix.append(rectangle);
    if (hasLargeCells) {
      const attributes = { x: x + cellSize / 2, y: y + cellSize / 2, "text-anchor": "middle", class: "count" };
      matrix.append(createSvg("text", attributes, count));
    }
  }
}

function renderConfusedPairs() {
  const cells = confusionCells
    .filter(({ expected, predicted }) => expected !== predicted)
    .sort((first, second) => second.count - first.count)
    .slice(0, MAX_CONFUSED_PAIRS);
  // The button makes the row reachable by keyboard. Its click event bubbles to the row.
  const rows = cells.map(({ expected, predicted, count }) => [
    formatIntent(expected),
    formatIntent(predicted),
    createButton(formatCount(count), null),
  ]);
  renderTable("confused-pairs", 2, ["Reference", "Parse", "Errors"], rows).forEach((row, index) =>
    Object.assign(row, { className: "selectable", onclick: () => selectIntentPair(cells[index]) }),
  );
}

// `name` is a key of VIEW_HEADINGS. Each of `rows` has the fields of `_BracketRow` in __init__.py.
function createFrameView([name, { rows, confidence }]) {
  const heading = VIEW_HEADINGS[name] + (confidence ? `, confidence ${confidence.toFixed(3)}` : "");
  const brackets = rows.map(([depth, kind, label, text, isUnmatched]) => {
    const textView = createHtml("bdi", {}, kind === "slot" || isUnmatched ? text : "");
    return createBracketView(depth, `${kind} ${isUnmatched ? "unmatched" : ""}`, label, textView);
  });
  return createHtml("div", { class: name }, createHtml("h4", {}, heading), ...brackets);
}

function createExampleView(example) {
  return createHtml(
    "article",
    {},
    createHtml("h3", {}, createHtml("bdi", {}, example.text)),
    createHtml("p", { class: "note" }, example.origin),
    createHtml("div", { class: "columns" }, ...Object.entries(example.views).map(createFrameView)),
  );
}

const exampleLists = { errors: data.errors };
if (data.comparison) Object.assign(exampleLists, { broken: data.comparison.broken, fixed: data.comparison.fixed });
let intentFilter = null; // { name, matches(example) }, or null to list the examples of every intent
let matchingExamples = [];

function renderListOptions() {
  const options = Object.entries(exampleLists).map(([name, examples]) =>
    createHtml("option", { value: name }, `${name[0].toUpperCase()}${name.slice(1)} (${formatCount(examples.length)})`),
  );
  getElement("list-name").replaceChildren(...options);
}

function appendExamplePage() {
  const list = getElement("example-list");
  const start = list.children.length;
  list.append(...matchingExamples.slice(start, start + EXAMPLES_PER_PAGE).map(createExampleView));
  getElement("show-more").hidden = list.children.length === matchingExamples.length;
}

// The label of a declined parse's row contains the reason.
function matchesQuery(example, query) {
  if (query.startsWith(FILE_QUERY_PREFIX)) {
    return example.origin.toLowerCase().includes(query.slice(FILE_QUERY_PREFIX.length).trim());
  }
  const labels = Object.values(example.views).flatMap(({ rows }) => rows.map(([, , label]) => label));
  return [example.text, ...labels].some((text) => text.toLowerCase().includes(query));
}

function filterExamples() {
  const query = getElement("search").value.trim().toLowerCase();
  const examples = exampleLists[getElement("list-name").value];
  matchingExamples = examples.filter(
    (example) => (!intentFilter || intentFilter.matches(example)) && matchesQuery(example, query),
  );
  getElement("match-count").textContent = `${formatCount(matchingExamples.length)} of ${formatCount(examples.length)}`;
  getElement("example-list").replaceChildren();
  appendExamplePage();
}

function setIntentFilter(filter) {
  intentFilter = filter;
  Object.assign(getElement("intent-filter"), { hidden: !filter, textContent: filter ? `${filter.name} ✕` : "" });
  filterExamples();
}

// Clears the query, so that the list has the examples that the selected count stands for.
function selectExamples(listName, filter) {
  getElement("list-name").value = listName;
  getElement("search").value = "";
  setIntentFilter(filter);
  getElement("examples").scrollIntoView();
}

function selectIntentPair({ expected, predicted }) {
  selectExamples("errors", {
    name: `${formatIntent(expected)} → ${formatIntent(predicted)}`,
    matches: (example) => example.intents.some((pair) => pair[0] === expected && pair[1] === predicted),
  });
}

getElement("title").textContent = data.title;
renderSummary();
renderComparison();
renderCoverageCurve();
renderConfusionMatrix();
renderConfusedPairs();
renderLabelTable("intents", "Intent");
renderLabelTable("slots", "Slot");
renderListOptions();
filterExamples();
getElement("search").oninput = filterExamples;
getElement("list-name").onchange = filterExamples;
getElement("show-more").onclick = appendExamplePage;
getElement("intent-filter").onclick = () => setIntentFilter(null);
