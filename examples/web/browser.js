// Opens the example page in headless Chromium or Firefox, for the tests and the screenshot.
import { accessSync, constants } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const ROOT_DIRECTORY = path.dirname(fileURLToPath(import.meta.url));
const CONTENT_TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

const BROWSERS = {
  chromium: {
    executableName: "chromium",
    browser: "chrome",
    // Chromium does not start as root with its sandbox.
    args: ["--disable-gpu", "--disable-quic", ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
  },
  firefox: {
    executableName: "firefox-esr",
    browser: "firefox",
    extraPrefsFirefox: {
      "network.dns.disabled": true, // keeps its background services offline
      "javascript.options.wasm_optimizingjit": false, // it would recompile all of onnxruntime for each page
    },
  },
};
const TIMEOUT_MS = 120_000;
const VIEWPORT = { width: 880, height: 600, deviceScaleFactor: 2 };

/**
 * Launches `browserName`, a key of BROWSERS, and calls `callback(openPage)`.
 *
 * `openPage({files, contentTypes, initScript, isFileUrl})` navigates the only tab, and resolves to it once it
 * shows a parse or an error. `files` and `contentTypes` are passed to `startServer`. `initScript` runs before the
 * page's scripts. With `isFileUrl`, the page is opened from the file system instead of the server.
 */
export async function runWithBrowser(browserName, callback) {
  const { executableName, ...launchOptions } = BROWSERS[browserName];
  const browser = await puppeteer.launch({
    ...launchOptions,
    executablePath: findExecutable(executableName),
    defaultViewport: VIEWPORT,
    timeout: TIMEOUT_MS,
  });
  const servers = [];
  try {
    const [page] = await browser.pages();
    page.setDefaultTimeout(TIMEOUT_MS);
    return await callback(async ({ files = {}, contentTypes = {}, initScript, isFileUrl = false }) => {
      const script = initScript && (await page.evaluateOnNewDocument(initScript));
      if (isFileUrl) {
        await page.goto(pathToFileURL(path.join(ROOT_DIRECTORY, "index.html")).href);
      } else {
        servers.push(await startServer(files, contentTypes));
        await page.goto(`http://127.0.0.1:${servers.at(-1).address().port}/index.html`);
      }
      const isLoaded = () => !document.getElementById("summary").textContent.startsWith("Loading");
      await page.waitForFunction(isLoaded, { polling: "mutation" });
      if (script) await page.removeScriptToEvaluateOnNewDocument(script.identifier);
      return page;
    });
  } finally {
    await browser.close();
    for (const server of servers) server.close();
  }
}

/**
 * Serves this directory on the loopback address. `files` ({URL path: file path, or null for HTTP 404}) overrides its
 * files, and `contentTypes` overrides CONTENT_TYPES.
 */
async function startServer(files, contentTypes) {
  const server = createServer(async (request, response) => {
    const name = new URL(request.url, "http://localhost").pathname.slice(1);
    const filePath = Object.hasOwn(files, name) ? files[name] : path.join(ROOT_DIRECTORY, name);
    const contentType = { ...CONTENT_TYPES, ...contentTypes }[path.extname(name)] ?? "application/octet-stream";
    try {
      const content = await readFile(filePath);
      response.writeHead(200, { "Content-Type": contentType }).end(content);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return server;
}

/** Types `text` one key at a time, and waits until the page has rendered its parse. */
export async function typeText(page, text) {
  await page.$eval("#utterance", (input) => (input.value = ""));
  await page.type("#utterance", text);
  // Parses run in keystroke order and do not yield to the event loop, so the next task runs after all of them.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
}

function findExecutable(name) {
  for (const directory of process.env.PATH.split(path.delimiter)) {
    const executablePath = path.join(directory, name);
    try {
      accessSync(executablePath, constants.X_OK);
      return executablePath;
    } catch {
      continue;
    }
  }
  throw new Error(`${name} is not on the PATH`);
}
