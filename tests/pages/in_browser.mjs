// Operates the report and the server's page in Chromium, and prints what they show as JSON:
// node in_browser.mjs < JOB.json
import { json as readJson } from "node:stream/consumers";
import { createRequire } from "node:module";

const { chromium } = createRequire(new URL("../../examples/web/", import.meta.url))("playwright-core");
const job = await readJson(process.stdin);

const DESKTOP_VIEWPORT = { width: 1280, height: 800 };
const PHONE_VIEWPORT = { width: 390, height: 800 };

const browser = await chromium.launch({ executablePath: job.chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: DESKTOP_VIEWPORT });
const consoleErrors = []; // includes the violations of a Content-Security-Policy
page.on("pageerror", (error) => consoleErrors.push(error.message));
page.on("console", (message) => message.type() === "error" && consoleErrors.push(message.text()));

const getTexts = (selector) => page.locator(selector).allTextContents();
const getExampleTexts = () => getTexts("article h3");

/** Returns the texts of the elements that extend past the right edge at the phone's width. */
async function findOverflowingTexts(selector) {
  await page.setViewportSize(PHONE_VIEWPORT);
  const texts = await page.locator(selector).evaluateAll((elements) => {
    const getRightEdge = (element) => element.getBoundingClientRect().left + element.scrollWidth;
    return elements.filter((element) => getRightEdge(element) > innerWidth).map((element) => element.textContent);
  });
  await page.setViewportSize(DESKTOP_VIEWPORT);
  return texts;
}

async function inspectReport() {
  await page.goto(job.reportUrl);
  const results = {
    errors: await getExampleTexts(),
    injectedElementCount: await page.locator("img, b").count(),
    initialOperatingPoint: await getTexts("#operating-point dd"),
    intentOrders: [await getTexts("#intents td:first-child")],
    headings: await page.locator("article").first().locator("h4:visible").allTextContents(),
    overflowingTexts: await findOverflowingTexts("html, td, th, svg"),
    comparisonResult: await page.textContent("#comparison-result"),
    matchesByQuery: {},
  };
  for (const heading of ["Precision", "Recall"]) {
    await page.locator("#intents button", { hasText: heading }).click();
    results.intentOrders.push(await getTexts("#intents td:first-child"));
  }
  for (const query of job.queries) {
    await page.fill("#search", query);
    results.matchesByQuery[query] = await getExampleTexts();
  }
  await page.locator("#confused-pairs td", { hasText: "turn_off" }).click();
  results.pairErrors = await getExampleTexts();
  await page.locator("#changes-by-intent tr", { hasText: "All intents" }).locator("button").first().click();
  results.fixed = await getExampleTexts();
  results.changeHeadings = await page.locator("article").first().locator("h4").allTextContents();
  await page.selectOption("#list-name", "broken");
  results.broken = await getExampleTexts();

  await page.fill("#threshold", "10");
  await page.fill("#search", "kettle");
  results.movedOperatingPoint = await getTexts("#operating-point dd");
  return results;
}

async function inspectReportAfterBack() {
  await page.goBack();
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve))); // form state is restored in a later task
  const readState = async () => [await getTexts("#operating-point dd"), await getExampleTexts()];
  const displayed = await readState();
  await page.dispatchEvent("#threshold", "input");
  await page.dispatchEvent("#search", "input");
  return { displayed, recomputed: await readState() };
}

async function inspectServerPage() {
  await page.goto(job.serverUrl);
  const results = {
    routes: await getTexts("#routes td:first-child"),
    intents: await getTexts("#intents li"),
    lines: {},
  };
  for (const text of job.texts) {
    await page.fill("#utterance", text);
    await page.waitForFunction(
      (text) => JSON.parse(document.getElementById("response-json").textContent || "null")?.text === text,
      text,
    );
    results.lines[text] = await getTexts("#result > *");
  }
  results.injectedElementCount = await page.locator("img, b").count();
  results.overflowingTexts = await findOverflowingTexts("html, td");
  results.consoleErrors = [...consoleErrors];
  await page.check("#resolve");
  results.errorMessage = await page.textContent("#result .error");
  return results;
}

try {
  const report = await inspectReport();
  const server = await inspectServerPage();
  console.log(JSON.stringify({ report, server, afterBack: await inspectReportAfterBack() }));
} finally {
  await browser.close();
}
