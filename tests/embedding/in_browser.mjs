// Runs examples/web in a browser and prints the results as JSON: node in_browser.mjs < JOB.json
import { json as readJson } from "node:stream/consumers";
import { runWithBrowser, typeText } from "../../examples/web/browser.js";

const { browserName, pages } = await readJson(process.stdin);

/**
 * Runs in the page. Returns the `json` of each parse, or the message of an error.
 * The slot texts under `root` must equal those of `json`, which checks that its spans are UTF-16 offsets.
 */
async function parseTexts({ model, texts, options, values }) {
  const { Parser } = await import("./deixis.js");
  const parses = [];
  try {
    const parser = await Parser.open(new Uint8Array(await (await fetch(model)).arrayBuffer()));
    const allOptions = { ...options, values: values && (await parser.indexValues(values)) };
    for (const text of texts) {
      const { root, json } = await parser.parse(text, allOptions);
      const sliceSlot = (slot) => slot.spans.map((span) => text.slice(...span)).join(" ");
      const listTreeSlots = (intent) =>
        intent.children.map((slot) => [slot.name, sliceSlot(slot), slot.children.map(listTreeSlots)]);
      const listJsonSlots = (frame) =>
        frame.slots.map((slot) => [slot.name, slot.text, (slot.intents ?? []).map(listJsonSlots)]);
      if (JSON.stringify(root ? listTreeSlots(root) : []) !== JSON.stringify(listJsonSlots(json))) {
        throw new Error(`root and json differ for '${text}'`);
      }
      parses.push(json);
    }
  } catch (error) {
    return error.message;
  }
  return parses;
}

function takeSnapshot(page) {
  return page.evaluate(() => ({
    elements: [...document.querySelectorAll("#frame *")].map((node) => [node.dataset.label, node.textContent]),
    summary: document.getElementById("summary").textContent,
  }));
}

await runWithBrowser(browserName, async (openPage) => {
  const results = {};
  for (const [pageName, { textsToType = [], parseRequests = {}, ...pageOptions }] of Object.entries(pages)) {
    const page = await openPage(pageOptions);
    const result = (results[pageName] = { initialSnapshot: await takeSnapshot(page), snapshots: {}, parses: {} });
    for (const text of textsToType) {
      await typeText(page, text);
      result.snapshots[text] = await takeSnapshot(page);
    }
    for (const [name, request] of Object.entries(parseRequests)) {
      result.parses[name] = await page.evaluate(parseTexts, request);
    }
  }
  console.log(JSON.stringify(results));
});
