// The main paths through the viewer's page. The tests share one page, and run in order.

import assert from "node:assert/strict";
import { after, before, suite, test } from "node:test";

import { DESKTOP_VIEWPORT, waitUntil } from "./support/browser.js";
import { SCENE, TestViewer } from "./support/viewer.js";

/** Markup in a file name or a message must be displayed as text. */
const NAME = "<b>ball & co.ron";

suite("the viewer's main paths", () => {
  let viewer, tab, page;

  before(async () => {
    viewer = await TestViewer.start({ [NAME]: SCENE, "another.ron": SCENE }, ["--no-open"]);
    await viewer.openPage();
    ({ tab, page } = viewer);
  });
  after(() => viewer?.stop());

  test("a scene is opened by keyboard, and its name is text", async () => {
    await tab.waitForText("#choices", NAME);
    await page.keyboard.type("ball");
    await tab.pressKey("Enter");
    await viewer.getFinalPixels();
    await tab.waitForText("#samples-done", "4 / 4");
    assert.equal(await tab.getText("#file"), NAME);
    assert.ok((await viewer.getFloorRed()) > 50);
    assert.deepEqual(await tab.getScrollSize(), DESKTOP_VIEWPORT);
  });

  test("a drag orbits, the wheel zooms, keys pan and a click focuses", async () => {
    const getDistance = async () => {
      const position = await viewer.getSetting("camera.position");
      return Math.hypot(position[0], position[1] - 0.5, position[2]);
    };
    const initialPixels = await viewer.getFinalPixels();
    const radius = await getDistance();
    await page.hover("#render");
    const { x, y, width, height } = await tab.getBoundingBox("#render");
    await page.mouse.down();
    await page.mouse.move(x + width / 2 + 120, y + height / 2, { steps: 6 });
    await page.mouse.up();
    await waitUntil(async () => (await viewer.getSetting("camera.position"))[0] < -1.5);
    assert.ok(Math.abs((await getDistance()) - radius) < 0.01);
    assert.notEqual(await viewer.getFinalPixels(), initialPixels);

    await page.mouse.wheel({ deltaY: -200 });
    await waitUntil(async () => (await getDistance()) < 0.9 * radius);
    await page.click("#render");
    await waitUntil(() => viewer.getSetting("camera.focus_distance"));
    assert.ok(Math.abs((await viewer.getSetting("camera.focus_distance")) - ((await getDistance()) - 0.5)) < 0.01);
    await tab.waitForText("#pixel", /R \d/);
    await tab.pressKey("Shift+ArrowUp");
    await waitUntil(async () => (await viewer.getSetting("camera.target"))[1] > 0.5);
  });

  test("a photon count restarts the render, and exposure does not", async () => {
    await tab.enterText("#caustic-count", "lots");
    await tab.waitForText("#toast", "Enter a whole number");
    await tab.enterText("#caustic-count", "5k");
    await waitUntil(async () => (await viewer.getSetting("photons.caustic.count")) === 5000);
    await viewer.getFinalPixels();
    await tab.waitForText("#photons-done", /^20\.0 k emitted/);

    const { frame } = await viewer.getStatus();
    const dark = await viewer.getFloorRed();
    await tab.enterText("[name=exposure].short", "1");
    await waitUntil(async () => (await viewer.getFloorRed()) > dark);
    assert.equal((await viewer.getStatus()).frame.id, frame.id);
  });

  test("an edit reloads the scene, and an error is shown with its line", async () => {
    const validPixels = await viewer.getFinalPixels();
    const position = await viewer.getSetting("camera.position");
    viewer.directory.write(NAME, SCENE.replace('"glass"', '"<i>glas"'));
    await tab.waitForText("#error-text", `${NAME}:7:`);
    await tab.waitForText("#error-text", 'material: "<i>glas"');
    assert.equal(await viewer.getPixels(), validPixels);

    const bright = await viewer.getFloorRed();
    viewer.directory.write(NAME, SCENE.replace("irradiance: 2", "irradiance: 0.2"));
    await tab.waitUntilHidden("#error");
    await waitUntil(async () => (await viewer.getFloorRed()) < bright / 2);
    assert.deepEqual(await viewer.getSetting("camera.position"), position);
  });

  test("the scene and images are saved", async () => {
    await tab.pressKey("Control+s");
    await tab.waitForText("#toast", "Saved the camera");
    const text = viewer.directory.readText(NAME);
    for (const expected of ["count: 5000 /* few */", "// from the front", "irradiance: 0.2"]) {
      assert.ok(text.includes(expected), text);
    }
    assert.ok(text.includes(String((await viewer.getSetting("camera.position"))[0])), text);

    for (const [format, signature] of [["png", "89504e47"], ["exr", "762f3101"]]) {
      const name = NAME.replace(".ron", `-001.${format}`);
      await page.click(`#save-${format}`);
      await tab.waitForText("#toast", name);
      assert.equal(viewer.directory.read(name).toString("hex", 0, 4), signature);
    }
  });

  test("a pinned frame is compared in a wipe, and a single layer is displayed", async () => {
    await viewer.getFinalPixels();
    await page.click("#pin");
    await tab.waitForText("#metrics", "Relative MSE0.000000");
    await page.click('[name="photons.caustic.enabled"]');
    await tab.waitForText("#metrics", /Relative MSE(?!0\.000000).*FLIP/);
    await page.focus("#wipe");
    await tab.pressKey("Home");
    const clipPath = await page.$eval(".wipe-image", (element) => getComputedStyle(element).clipPath);
    assert.match(clipPath, /^inset\(0px( 0px 0px 0%)?\)$/);
    await page.click("#unpin");

    const imagePixels = await viewer.getFinalPixels();
    await tab.pressKey("l");
    await tab.waitForText("#layer-tag", "Caustic light");
    assert.notEqual(await viewer.getFinalPixels(), imagePixels);
    await page.select("#layer", "image");
  });

  test("cancelling keeps the frame", async () => {
    await tab.enterText("#samples", "1G");
    await waitUntil(async () => (await viewer.getStatus()).statistics.samples > 16);
    await page.click("#cancel");
    await tab.waitForText("#worker-state", "Cancelled");
    const expected = await viewer.getFinalPixels();
    await waitUntil(async () => (await viewer.getStatus()).is_quiescent);
    assert.equal(await viewer.getFinalPixels(), expected);
    assert.ok((await viewer.getFloorRed()) > 10);
    assert.match(await page.$eval("#plot", (plot) => plot.querySelector("polyline").getAttribute("points")), /^[\d., ]{20,}$/);
  });

  test("closing the page stops the render, and the page logged no errors", async () => {
    await page.click("#run");
    await tab.waitForText("#worker-state", "Rendering");
    await tab.close();
    await waitUntil(async () => (await viewer.getStatus()).worker_state === "waiting");
  });
});
