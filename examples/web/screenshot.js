// Saves a screenshot of the page with the parse of TEXT: node screenshot.js MODEL.onnx OUT.png [TEXT]
import { runWithBrowser, typeText } from "./browser.js";

const [modelPath, outputPath, text = "remind me to text Ana that I am late at 5pm"] = process.argv.slice(2);
if (!outputPath) throw new Error("usage: node screenshot.js MODEL.onnx OUT.png [TEXT]");
await runWithBrowser("chromium", async (openPage) => {
  const page = await openPage({ files: { "parser.onnx": modelPath } });
  await typeText(page, text);
  await (await page.$("main")).screenshot({ path: outputPath });
});
