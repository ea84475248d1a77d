// The browser that all test files share, and helpers for any page. .ci/browser sets TEST_BROWSER to `chromium` or
// `firefox`, and TEST_BROWSER_PATH to its executable.

import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";

import puppeteer from "puppeteer-core";

export const TIMEOUT_MS = 60_000;
export const DESKTOP_VIEWPORT = { width: 1366, height: 680 };
const POLL_INTERVAL_MS = 20;

/** Host name resolution is disabled, so that neither browser's background services reach the network. */
const LAUNCH_OPTIONS = {
  chromium: {
    browser: "chrome",
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // Chromium's sandbox does not start as root.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  },
  firefox: { browser: "firefox", extraPrefsFirefox: { "network.dns.disabled": true } },
};

let browserPromise;
after(async () => (await browserPromise)?.close());

function getBrowser() {
  const { TEST_BROWSER: name, TEST_BROWSER_PATH: executablePath } = process.env;
  return (browserPromise ??= puppeteer.launch({ ...LAUNCH_OPTIONS[name], executablePath, timeout: TIMEOUT_MS }));
}

/** Polls the asynchronous `read` until its value satisfies `predicate`, and returns that value. */
export async function waitUntil(read, predicate = Boolean) {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  for (;;) {
    const value = await read();
    if (predicate(value)) return value;
    assert.ok(!timeout.aborted, `timed out waiting for ${read}; its last value was ${inspect(value)}`);
    await sleep(POLL_INTERVAL_MS);
  }
}

/** A Puppeteer `page`, with the script errors, CSP violations and foreign requests that it has caused. */
export class Tab {
  errors = [];

  /** Opens `url`. A request for anything but `url`, inline data or a URL under `allowedPrefix` is an error. */
  static async open(url, { viewport = DESKTOP_VIEWPORT, allowedPrefix = url } = {}) {
    const tab = new Tab(await (await getBrowser()).newPage(), [url, allowedPrefix, "data:", "blob:"]);
    await tab.page.setViewport(viewport);
    await tab.page.goto(url);
    return tab;
  }

  constructor(page, allowedPrefixes) {
    this.page = page;
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => this.errors.push(error.message));
    page.on("console", (message) => /Content.Security/.test(message.text()) && this.errors.push(message.text()));
    page.on("request", (request) => {
      const isAllowed = allowedPrefixes.some((prefix) => request.url().startsWith(prefix));
      if (!isAllowed) this.errors.push(`unexpected request for ${request.url()}`);
    });
  }

  /** Returns the text of the element at the CSS `selector`, or null if it is absent or hidden. */
  getText(selector) {
    return this.page.evaluate((query) => {
      const element = document.querySelector(query);
      return element?.checkVisibility() ? element.textContent : null;
    }, selector);
  }

  getValue(selector) {
    return this.page.$eval(selector, (field) => field.value);
  }

  getBoundingBox(selector) {
    return this.page.$eval(selector, (element) => element.getBoundingClientRect().toJSON());
  }

  /** Returns the size of the scrollable area, which equals the viewport's if nothing overflows. */
  getScrollSize() {
    return this.page.$eval("html", (root) => ({ width: root.scrollWidth, height: root.scrollHeight }));
  }

  /** Waits until the element is visible and contains `expected`, a string or a RegExp. Returns its text. */
  waitForText(selector, expected) {
    const matches = (text) => (expected instanceof RegExp ? expected.test(text) : text.includes(expected));
    return waitUntil(
      () => this.getText(selector),
      (text) => text !== null && matches(text),
    );
  }

  waitUntilHidden(selector) {
    return waitUntil(
      () => this.getText(selector),
      (text) => text === null,
    );
  }

  /** Presses a key with any modifiers, such as "Enter" or "Shift+ArrowUp". */
  async pressKey(combination) {
    const keys = combination.split(/\+(?=.)/);
    for (const key of keys) await this.page.keyboard.down(key);
    for (const key of keys.toReversed()) await this.page.keyboard.up(key);
  }

  /** Replaces the text of an input by typing, and presses `key`. */
  async enterText(selector, text, key = "Enter") {
    await this.page.$eval(selector, (field) => (field.focus(), field.select()));
    await (text ? this.page.keyboard.type(text) : this.pressKey("Backspace"));
    await this.pressKey(key);
  }

  /** Closes the page, and asserts that it caused no errors. */
  async close() {
    if (!this.page.isClosed()) await this.page.close();
    assert.deepEqual(this.errors, []);
  }
}
