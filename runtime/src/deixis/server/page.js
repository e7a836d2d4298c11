// URLs are relative to the page, so they also work where the application is mounted under a path prefix.
const toUrl = (path) => location.origin + location.pathname.replace(/\/$/, "") + path;

let requestController = null; // aborts the latest request

// `frame` is a parse or a nested intent, as `POST /parse` returns them.
function createFrameViews(frame, depth = 0) {
  const slotViews = frame.slots.flatMap((slot) => {
    const label = [slot.name, slot.role, slot.group].filter(Boolean).join(" · ");
    const valueView = createHtml("span", { class: "note" }, formatValue(slot));
    return [
      createBracketView(depth + 1, "slot", label, createHtml("bdi", {}, slot.text), valueView),
      ...(slot.intents ?? []).flatMap((nestedFrame) => createFrameViews(nestedFrame, depth + 2)),
    ];
  });
  return [createBracketView(depth, "intent", frame.intent), ...slotViews];
}

function formatValue({ text, value, candidates }) {
  if (candidates) return `→ ${candidates.map((candidate) => JSON.stringify(candidate)).join(" or ")}`;
  return value === text ? "" : `→ ${JSON.stringify(value)}`;
}

function createParseViews(parse) {
  if (parse.intent === null) return [createHtml("p", {}, `Declined: ${parse.reason}`)];
  return [...createFrameViews(parse), createHtml("p", { class: "note" }, `Confidence ${parse.confidence.toFixed(2)}`)];
}

async function fetchParse(text, signal) {
  const options = getElement("resolve").checked ? { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone } : {};
  const response = await fetch(toUrl("/parse"), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text, ...options }),
    signal,
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(`status ${response.status}: ${isJson ? (await response.json()).detail : response.statusText}`);
}

function renderResult(views, parse = null) {
  getElement("result").replaceChildren(...views);
  getElement("response").hidden = !parse;
  getElement("response-json").textContent = JSON.stringify(parse, null, 2);
}

// Aborting the previous request prevents its response from replacing that of a later text.
async function updateResult() {
  requestController?.abort();
  const { signal } = (requestController = new AbortController());
  const text = getElement("utterance").value;
  if (!text) return renderResult([]);
  try {
    const parse = await fetchParse(text, signal);
    renderResult(createParseViews(parse), parse);
  } catch (error) {
    if (!signal.aborted) renderResult([createHtml("p", { class: "error" }, `The request failed: ${error.message}`)]);
  }
}

// `description` marks code with backticks, as a docstring does.
function createRouteRow([method, path, description]) {
  const pathView = method === "GET" ? createHtml("a", { href: toUrl(path) }, path) : path;
  const parts = description.split("`").map((part, index) => (index % 2 ? createHtml("code", {}, part) : part));
  return [createHtml("code", {}, `${method} `, pathView), createHtml("span", {}, ...parts)];
}

getElement("version").textContent = `Version ${data.version}`;
renderTable("routes", 2, ["Route", "Description"], data.routes.map(createRouteRow));
getElement("intents").append(...data.intents.map((intent) => createHtml("li", {}, createHtml("code", {}, intent))));
getElement("utterance").oninput = updateResult;
getElement("resolve").onchange = updateResult;
