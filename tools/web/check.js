// node check.js CHROMIUM PICTURE.png HEAD.glb...
// Validates each file with Khronos's validator, and draws them all with three.js: a row for each.
import fs from "node:fs";
import validator from "gltf-validator";
import { chromium } from "playwright-core";

const [executablePath, picture, ...heads] = process.argv.slice(2);
for (const head of heads) {
  const { issues, info } = await validator.validateBytes(new Uint8Array(fs.readFileSync(head)));
  console.log(`${head}: ${issues.numErrors} errors, ${info.totalTriangleCount} triangles`);
  if (issues.numErrors) process.exitCode = 1;
}

const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
const page = await browser.newPage({ viewport: { width: 1440, height: 360 * heads.length } });
page.on("pageerror", (error) => console.error(error));
// Every request is answered from disk.
await page.route("http://localhost/**", (route) => {
  const name = new URL(route.request().url()).pathname.slice(1);
  return route.fulfill({ path: heads[name] ?? new URL(name, import.meta.url).pathname });
});
await page.goto(`http://localhost/view.html?${heads.length}`);
await page.waitForFunction("window.drawn", null, { timeout: 120000 });
await page.screenshot({ path: picture });
await browser.close();
