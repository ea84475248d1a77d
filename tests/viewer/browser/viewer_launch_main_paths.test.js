// `tidelight view` hands its address to the browser without putting the token on a command line.

import assert from "node:assert/strict";
import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { waitUntil } from "./support/browser.js";
import { TestDirectory } from "./support/directory.js";
import { SCENE, TestViewer } from "./support/viewer.js";

/** Stands in for the desktop's launcher, and records its arguments. */
const LAUNCHER_SCRIPT = '#!/bin/sh\necho "$@" >> "${0%/*}/arguments.txt"\n';

test("the browser receives a private file that leads to the page", { skip: process.platform !== "linux" }, async (t) => {
  const launcherDirectory = new TestDirectory({ "xdg-open": LAUNCHER_SCRIPT, "arguments.txt": "" });
  t.after(() => launcherDirectory.remove());
  chmodSync(join(launcherDirectory.path, "xdg-open"), 0o755);
  const viewer = await TestViewer.start({ "ball.ron": SCENE }, ["ball.ron"], { PATH: launcherDirectory.path });
  t.after(() => viewer.stop());

  const launchFile = await waitUntil(() => launcherDirectory.readText("arguments.txt").trim());
  const token = new URL(viewer.address).pathname.replaceAll("/", "");
  assert.ok(!launchFile.includes(token), launchFile);
  assert.equal(statSync(launchFile).mode & 0o077, 0);

  await viewer.openPage(pathToFileURL(launchFile).href);
  await waitUntil(() => !existsSync(launchFile));
  await viewer.tab.waitForText("#worker-state", "Done");
  assert.equal(viewer.page.url(), viewer.address);
});
