// Renders the parse of the typed text.
const utteranceInput = document.getElementById("utterance");
const frameElement = document.getElementById("frame");
const summaryElement = document.getElementById("summary");

/**
 * Returns the element for one span of `node`. `text` is inserted only as text nodes, never as HTML.
 * Child spans that overlap an earlier one, and children without spans, are appended at the end of the element.
 */
function renderSpan(text, node, [start, end], isLastSpan) {
  const element = document.createElement("span");
  element.className = `node ${node.kind}`;
  element.dataset.label = [node.name, node.role, node.group].filter(Boolean).join(" · ");
  const childSpans = node.children
    .flatMap((child) => child.spans.map((span) => ({ child, span })))
    .filter(({ span }) => start <= span[0] && span[1] <= end)
    .sort((a, b) => a.span[0] - b.span[0]);
  const overlappingElements = [];
  let offset = start;
  for (const { child, span } of childSpans) {
    const [childStart, childEnd] = span;
    const childElement = renderSpan(text, child, span, span === child.spans.at(-1));
    if (childStart < offset) {
      overlappingElements.push(childElement);
    } else {
      element.append(text.slice(offset, childStart), childElement);
      offset = childEnd;
    }
  }
  const emptyChildren = isLastSpan ? node.children.filter((child) => !child.spans.length) : [];
  const emptyElements = emptyChildren.map((child) => renderSpan(text, child, [end, end], true));
  element.append(text.slice(offset, end), ...overlappingElements, ...emptyElements);
  return element;
}

async function renderParse(parser) {
  const text = utteranceInput.value;
  const startTime = performance.now();
  const { root, confidence, reason } = await parser.parse(text);
  const latency = `${(performance.now() - startTime).toFixed(1)} ms`;
  frameElement.replaceChildren(...(root ? [renderSpan(text, root, [0, text.length], true)] : []));
  const outcome = root ? `confidence ${confidence.toFixed(2)}` : `No parse: ${reason}`;
  summaryElement.textContent = `${outcome} · ${latency}`;
}

function renderError(error) {
  frameElement.replaceChildren();
  summaryElement.textContent = `Error: ${error.message}`;
}

/** Parses the input's text with `parser`, now and after each edit. */
export function initializePage(parser) {
  let queue = Promise.resolve(); // a session runs one parse at a time
  const enqueueParse = () => (queue = queue.then(() => renderParse(parser)).catch(renderError));
  utteranceInput.addEventListener("input", enqueueParse);
  enqueueParse();
}
