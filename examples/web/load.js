// Loads the parser and starts the page, or shows which setup step is missing.
// This is a classic script, because a module does not run on a file:// page or when one of its imports is missing.
"use strict";

const MODEL_URL = "parser.onnx";
const RUNTIME_URLS = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"].map(
  (filename) => `node_modules/onnxruntime-web/dist/${filename}`,
);
const EXPORT_STEP = `write it with deixis export BUNDLE --single-file ${MODEL_URL}`;

function checkBrowser() {
  if (location.protocol === "file:") {
    throw new Error(
      "a file:// page cannot load modules: run python3 -m http.server --bind 127.0.0.1 in its directory, " +
        "and open http://127.0.0.1:8000",
    );
  }
  if (typeof WebAssembly === "undefined") {
    throw new Error("WebAssembly is unavailable: enable it for this page, or use another browser");
  }
}

/** Resolves to the response for `url`. Rejects with `setupStep` in the message if the status is not a success. */
async function fetchFile(url, setupStep, method = "GET") {
  const response = await fetch(url, { method, cache: "no-cache" });
  if (!response.ok) throw new Error(`cannot fetch ${url} (HTTP ${response.status}): ${setupStep}`);
  return response;
}

/** Rejects if the browser cannot load a file of onnxruntime-web. A failed import reports no HTTP status or header. */
async function checkRuntimeFiles() {
  for (const url of RUNTIME_URLS) {
    const response = await fetchFile(url, "run npm ci in the page's directory", "HEAD");
    const contentType = response.headers.get("Content-Type") ?? "(none)";
    if (url.endsWith(".mjs") && !contentType.includes("javascript")) {
      throw new Error(
        `${url} has Content-Type ${contentType}: configure the server to send .mjs files as text/javascript`,
      );
    }
  }
}

async function loadParser() {
  checkBrowser();
  await checkRuntimeFiles();
  const { Parser } = await import("./deixis.js");
  const model = new Uint8Array(await (await fetchFile(MODEL_URL, EXPORT_STEP)).arrayBuffer());
  try {
    return await Parser.open(model);
  } catch (error) {
    // onnxruntime-web's message when its WebAssembly module does not start, for example without SIMD support.
    if (error.message.startsWith("no available backend found")) {
      throw new Error(`onnxruntime-web cannot start: ${error.message}`, { cause: error });
    }
    const message = `cannot load ${MODEL_URL} (${model.length} bytes): ${error.message}: ${EXPORT_STEP}`;
    throw new Error(message, { cause: error });
  }
}

loadParser()
  .then(async (parser) => (await import("./page.js")).initializePage(parser))
  .catch((error) => (document.getElementById("summary").textContent = `Error: ${error.message}`));
