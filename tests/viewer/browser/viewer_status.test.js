// The viewer's page says what it shows.

import assert from "node:assert/strict";
import { after, before, beforeEach, suite, test } from "node:test";

import { waitUntil } from "./support/browser.js";
import { SCENE, TestViewer } from "./support/viewer.js";

const EXPOSURE = "[name=exposure].short";
const FILES = {
  "first.ron": SCENE,
  "second.ron": SCENE,
  "square.ppm": `P3 2 2 255 ${"255 ".repeat(12)}`,
};

suite("the viewer's status", () => {
  let viewer, tab, page;

  before(async () => {
    viewer = await TestViewer.start(FILES, ["--no-open", "first.ron", "--set", "render.samples=2"]);
    await viewer.openPage();
    ({ tab, page } = viewer);
  });
  beforeEach(() => viewer.resetScene("first.ron"));
  after(() => viewer?.stop());

  test("overrides and disabled maps are named", async () => {
    await tab.waitForText("#description", "first.ron --set render.samples=2");
    await tab.waitForText("#caveats", /^$/);
    await page.click('[name="photons.caustic.enabled"]');
    await tab.waitForText("#caveats", /^The caustic map is off\.$/);
    await page.select("#mode", "Path");
    await tab.waitForText("#caveats", /^The photon maps are off in Path mode\.$/);
  });

  test("a draft names the settings that it ignores", async () => {
    await tab.enterText("#samples", "1G");
    await tab.waitForText("#run", "Pause");
    await page.click("#run");
    await tab.waitForText("#worker-state", "Paused");
    await tab.enterText('[name="photons.caustic.radius"]', "0.1");
    await tab.waitForText("#caveats", "low-resolution draft, which ignores the photon count and radius.");
    await page.click("#run");
    await tab.waitForText("#caveats", /^$/);
  });

  test("a time limit is named only if it ended the render", async () => {
    await viewer.getFinalPixels();
    await tab.enterText("[name=time_limit]", "0.001ms");
    await waitUntil(async () => (await tab.getValue("[name=time_limit]")) === "0.000001");
    await tab.waitForText("#caveats", /^$/);
    await tab.enterText("#samples", "100");
    await tab.waitForText("#caveats", "The time limit of 0.000001 s ended the render at 2 spp.");
    await tab.enterText("[name=time_limit]", "");
    await tab.waitForText("#caveats", /^$/);
  });

  test("Reset and opening a scene restore the file's exposure and tone map", async () => {
    const getLook = async () => `${await tab.getValue(EXPOSURE)} ${await tab.getValue("#tone-map")}`;
    for (const restoreLook of [() => page.click("#revert"), () => viewer.pickScene("second")]) {
      await tab.enterText(EXPOSURE, "2");
      await page.select("#tone-map", "Filmic");
      assert.equal(await getLook(), "2 Filmic");
      await restoreLook();
      await waitUntil(getLook, (look) => look === "0 Clamp");
    }
  });

  test("a pinned image keeps the name of its scene", async () => {
    await viewer.getFinalPixels();
    await page.click("#pin");
    await tab.waitForText("#reference-tag", "Pinned");
    await viewer.pickScene("second");
    await tab.waitForText("#description", "second.ron · ");
    await tab.waitForText("#reference-tag", /^Pinned: first\.ron, 2 spp$/);
  });

  test("a square reference stays square", async () => {
    await viewer.getFinalPixels();
    await page.click("#choose-reference");
    await tab.waitForText("#choices", "square.ppm");
    await tab.pressKey("Enter");
    await waitUntil(() => page.$eval("#reference", (canvas) => canvas.width === 2));
    const reference = await tab.getBoundingBox("#reference");
    const render = await tab.getBoundingBox("#render");
    assert.ok(Math.abs(reference.width - render.height) < 1 && Math.abs(reference.height - render.height) < 1);
    assert.ok(Math.abs(reference.left + reference.right - render.left - render.right) < 2);
  });
});
