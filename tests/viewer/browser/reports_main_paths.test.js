// The reports of `compare` and `tune`, by keyboard and on a narrow screen.

import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, suite, test } from "node:test";

import { Tab, waitUntil } from "./support/browser.js";
import { TestDirectory } from "./support/directory.js";

const PHONE_VIEWPORT = { width: 375, height: 667 };
/** A glass ball's focus fills the middle of the image, so too few photons are a clear loss. */
const SCENE = `(
    camera: (position: (0, 1, 2), target: (0, 0, 0), fov: 30),
    film: (size: (32, 24)),
    objects: [(shape: Plane), (shape: Sphere(radius: 0.5), material: "glass", position: (0, 1.2, 0))],
    lights: [Point(position: (0, 4, 0), intensity: 20)],
)`;
const SIDE = 64;
const MIN_TEXT_HEIGHT = 11;

/** Returns a square greyscale PFM file. */
function encodePfm(getValue) {
  const values = Float32Array.from({ length: SIDE * SIDE }, (_, index) =>
    getValue(index % SIDE, SIDE - 1 - Math.floor(index / SIDE)),
  );
  return Buffer.concat([Buffer.from(`Pf\n${SIDE} ${SIDE}\n-1\n`), Buffer.from(values.buffer)]);
}

/** The lower left corner is dark, and three pixels right of the centre are not ordinary numbers. */
function getTestValue(x, y) {
  if (y === 32 && x > 32 && x < 36) return [NaN, Infinity, -0.5][x - 33];
  return x < 16 && y >= 48 ? 0.25 : 0.5;
}

async function assertFitsPhone(tab) {
  assert.equal((await tab.getScrollSize()).width, await tab.page.$eval("html", (root) => root.clientWidth));
  const rightEdges = await tab.page.$$eval("td", (cells) => cells.map((cell) => cell.getBoundingClientRect().right));
  assert.ok(rightEdges.length > 0 && Math.max(...rightEdges) <= PHONE_VIEWPORT.width, `${rightEdges}`);
}

suite("the comparison report", () => {
  let directory, tab;

  before(async () => {
    directory = new TestDirectory({ "test.pfm": encodePfm(getTestValue), "reference.pfm": encodePfm(() => 0.5) });
    directory.run("compare", "test.pfm", "reference.pfm", "--report", "report.html");
    tab = await Tab.open(directory.getFileUrl("report.html"), { viewport: PHONE_VIEWPORT });
    await tab.page.focus(".stage");
    await tab.waitForText(".scale", "%");
  });
  after(async () => {
    await tab?.close();
    directory.remove();
  });

  test("it fits a phone", () => assertFitsPhone(tab));

  test("arrow keys read pixels, whatever their values", async () => {
    for (const expected of ["(33, 32): test NaN", "(34, 32): test Infinity", "(35, 32): test -0.500"]) {
      await tab.pressKey("ArrowRight");
      assert.match(await tab.waitForText(".readout", expected), /reference 0\.500/);
    }
  });

  test("a region is outlined, and its button zooms to it", async () => {
    const [stage, outline] = [await tab.getBoundingBox(".stage"), await tab.getBoundingBox(".region")];
    const offsets = [outline.left - stage.left, outline.bottom - stage.bottom, outline.width - stage.width / 4];
    assert.ok(Math.hypot(...offsets) < 1, `${offsets}`);
    await tab.page.click(".region button");
    await tab.waitForText(".readout", "(8, 56): test 0.250");
    assert.ok((await tab.getBoundingBox(".region")).width > stage.width / 2);
  });

  test("arrow keys pan the zoomed image", async () => {
    const getView = () => tab.page.$eval(".stage", (stage) => stage.style.getPropertyValue("--view"));
    const initialView = await getView();
    await tab.page.focus(".stage");
    await tab.pressKey("Shift+ArrowRight");
    await waitUntil(getView, (view) => view !== initialView);
  });
});

suite("the tuning report", () => {
  let directory, tab;

  before(async () => {
    directory = new TestDirectory({ "my scene.ron": SCENE });
    const args = ["my scene.ron", "--set", "photons.caustic.count=1", "--for", "0.2s", "--report", "report.html"];
    const sweep = ["--sweep", "photons.caustic.count=3,1000"];
    await once(directory.spawn(["tune", ...args, ...sweep], { TIDELIGHT_SIMULATED_CLOCK: "1" }), "exit");
    tab = await Tab.open(directory.getFileUrl("report.html"), { viewport: PHONE_VIEWPORT });
  });
  after(async () => {
    await tab?.close();
    directory.remove();
  });

  test("it fits a phone, with legible plots", async () => {
    await assertFitsPhone(tab);
    const heights = await tab.page.$$eval("svg text", (texts) =>
      texts.map((text) => text.getBoundingClientRect().height),
    );
    assert.ok(heights.length > 0 && Math.min(...heights) >= MIN_TEXT_HEIGHT, `${heights}`);
  });

  test("it marks the present and the winning setting, with intervals", async () => {
    assert.match(await tab.getText("svg"), /present.*winner/);
    assert.match(await tab.getText("body"), /Recommended: caustic\.count=1000/);
    assert.equal((await tab.page.$$("svg:first-of-type .interval")).length, 3);
  });

  test("its render command runs", async () => {
    const words = (await tab.getText("code")).match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
    assert.ok(words.includes("photons.caustic.count=1000"), `${words}`);
    const { status, stderr } = directory.run(...words.slice(1));
    assert.equal(status, 0, stderr);
  });
});
