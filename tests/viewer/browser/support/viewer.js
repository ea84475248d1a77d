// A `tidelight view` process in its own directory, with its page.

import { once } from "node:events";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";

import { TIMEOUT_MS, Tab, waitUntil } from "./browser.js";
import { TestDirectory } from "./directory.js";

export const SCENE = `// A glass ball under the sun.
(
    camera: (position: (0, 2, 4), target: (0, 0.5, 0)), // from the front
    film: (size: (32, 18)),
    render: (samples: 4),
    photons: (caustic: (count: 2000 /* few */)),
    objects: [(shape: Plane), (shape: Sphere(radius: 0.5), material: "glass", position: (0, 0.5, 0))],
    lights: [Sun(direction: (1, 2, 1), irradiance: 2)],
)
`;

export class TestViewer {
  /** Writes `files`, and runs `tidelight view` with `args` and the extra environment variables `env`. */
  static async start(files, args, env) {
    const viewer = new TestViewer();
    viewer.directory = new TestDirectory(files);
    viewer.process = viewer.directory.spawn(["view", ...args], env);
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    [viewer.address] = await once(createInterface(viewer.process.stdout), "line", { signal });
    return viewer;
  }

  /** Opens `url`, which must be or lead to the viewer's address. */
  async openPage(url = this.address) {
    this.tab = await Tab.open(url, { allowedPrefix: this.address });
    this.page = this.tab.page;
  }

  async stop() {
    try {
      await this.tab?.close();
    } finally {
      this.process.kill();
      this.directory.remove();
    }
  }

  async getStatus() {
    return (await fetch(`${this.address}status`)).json();
  }

  async getSetting(path) {
    return (await this.getStatus()).scene?.settings[path];
  }

  waitForSetting(path, expected) {
    return waitUntil(
      () => this.getSetting(path),
      (value) => isDeepStrictEqual(value, expected),
    );
  }

  /** Chooses the first scene whose name contains `filter` in the page's file picker. */
  async pickScene(filter) {
    await this.page.click("#open");
    await this.tab.waitForText("#choices", filter);
    await this.tab.enterText("#filter", filter);
  }

  /** Opens the scene called `name` through the server, which discards all edits, and waits for the page to show it. */
  async resetScene(name) {
    const headers = { Origin: new URL(this.address).origin };
    await fetch(`${this.address}open`, { method: "POST", headers, body: JSON.stringify(name) });
    await this.getFinalPixels();
    // An earlier test's message would satisfy a wait for the same text.
    await this.page.$eval("#toast", (toast) => toast.replaceChildren());
  }

  /** Returns the canvas's pixels. */
  getPixels() {
    return this.page.$eval("#render", (canvas) => canvas.toDataURL());
  }

  /** Returns the canvas's pixels, once it shows the last frame of a render that has ended. */
  async getFinalPixels() {
    await waitUntil(async () => {
      const { worker_state: workerState, frame } = await this.getStatus();
      const [drawnId] = JSON.parse(await this.page.$eval("#render", (canvas) => canvas.dataset.frameKey ?? "[]"));
      return ["done", "cancelled"].includes(workerState) && drawnId === frame.id;
    });
    return this.getPixels();
  }

  /** Returns the displayed red value of a floor pixel. */
  getFloorRed() {
    const readRed = (canvas) => canvas.getContext("2d").getImageData(2, canvas.height - 2, 1, 1).data[0];
    return this.page.$eval("#render", readRed);
  }
}
