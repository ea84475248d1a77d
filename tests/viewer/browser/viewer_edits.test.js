// The viewer's page loses no edits, and reads typed values correctly.

import assert from "node:assert/strict";
import { after, before, beforeEach, suite, test } from "node:test";

import { waitUntil } from "./support/browser.js";
import { SCENE, TestViewer } from "./support/viewer.js";

const RADIUS = '[name="photons.caustic.radius"]';

suite("edits in the viewer", () => {
  let viewer, tab, page;

  before(async () => {
    viewer = await TestViewer.start({ "first.ron": SCENE, "second.ron": SCENE }, ["--no-open", "first.ron"]);
    await viewer.openPage();
    ({ tab, page } = viewer);
  });
  beforeEach(async () => {
    viewer.directory.write("first.ron", SCENE);
    await viewer.resetScene("first.ron");
  });
  after(() => viewer?.stop());

  test("opening another scene asks about unsaved changes", async () => {
    await tab.enterText("#caustic-count", "77");
    await viewer.pickScene("second");
    await tab.waitForText("#unsaved-text", "first.ron has unsaved changes to photons.caustic.count");
    await tab.pressKey("Escape");
    await tab.waitUntilHidden("#unsaved-dialog");

    await viewer.pickScene("second");
    await tab.waitForText("#unsaved-text", "first.ron");
    assert.equal(await viewer.getSetting("photons.caustic.count"), 77);
    await page.click("#unsaved-save");
    await tab.waitForText("#description", "second.ron · ");
    assert.equal(viewer.directory.readText("first.ron"), SCENE.replace("2000", "77"));

    await tab.enterText("#samples", "2");
    await viewer.pickScene("first");
    await tab.waitForText("#unsaved-text", "second.ron has unsaved changes to render.samples");
    assert.equal(await tab.getText("#unsaved-save"), null);
    await page.click("#unsaved-discard");
    await tab.waitForText("#description", "first.ron · ");
    assert.equal(viewer.directory.readText("second.ron"), SCENE);

    await viewer.pickScene("second");
    await tab.waitForText("#description", "second.ron · ");
  });

  test("saving from a number box includes the typed value, or says why not", async () => {
    await tab.enterText("#caustic-count", "3k", "Control+s");
    await tab.waitForText("#toast", "Saved the camera");
    const savedText = SCENE.replace("2000", "3000");
    assert.equal(viewer.directory.readText("first.ron"), savedText);

    await tab.enterText("#caustic-count", "4k");
    await tab.enterText(RADIUS, "wide", "Control+s");
    await tab.waitForText("#toast", "Enter a length");
    await tab.enterText(RADIUS, "-1", "Control+s");
    await tab.waitForText("#toast", "photons.caustic.radius");
    assert.equal(viewer.directory.readText("first.ron"), savedText);

    await tab.enterText("#caustic-count", "5k", "End");
    await page.click("#save-scene");
    await tab.waitForText("#toast", "Saved the camera");
    assert.equal(viewer.directory.readText("first.ron"), SCENE.replace("2000", "5000"));
    await tab.enterText("#samples", "2", "Control+s");
    await tab.waitForText("#toast", "Not written to the file: render.samples");
  });

  test("times take the command line's units, and lengths take none", async () => {
    for (const [text, seconds] of Object.entries({ "1m": 60, "250ms": 0.25, "1.5 H": 5400, 20: 20, "": null })) {
      await tab.enterText("[name=time_limit]", text);
      await waitUntil(async () => (await viewer.getStatus()).preferences.time_limit === seconds);
    }
    await tab.enterText("#time", "2min");
    await viewer.waitForSetting("render.time", 120);
    await tab.enterText("#caustic-count", "0.001m");
    await viewer.waitForSetting("photons.caustic.count", 1000);
    await tab.enterText(RADIUS, "0.05m");
    await tab.waitForText("#toast", "in scene units");
    await tab.pressKey("Escape");
    assert.equal(await viewer.getSetting("photons.caustic.radius"), null);
  });

  test("width changes keep the aspect ratio", async () => {
    for (const width of ["3", "7", "96"]) await tab.enterText("#width", width);
    await viewer.waitForSetting("film.size", [96, 54]);
    await tab.enterText("[name=height]", "32");
    for (const width of ["4", "60"]) await tab.enterText("#width", width);
    await viewer.waitForSetting("film.size", [60, 20]);
  });

  test("a value that overflows its field is reported in the field's terms", async () => {
    await tab.enterText("#samples", "1T");
    await tab.waitForText("#toast", /^render\.samples: is too large$/);
    await tab.enterText("#threads", "70k");
    await tab.waitForText("#toast", /^threads: is too large$/);
  });
});
