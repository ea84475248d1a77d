// The temporary-directory fixture, with methods that run the executable named by TIDELIGHT inside it.

import { spawn, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

/** Each `name` is relative to the directory. */
export class TestDirectory {
  path = mkdtempSync(join(tmpdir(), "tidelight-"));

  /** `files` maps names to contents. */
  constructor(files = {}) {
    for (const [name, contents] of Object.entries(files)) this.write(name, contents);
  }

  write(name, contents) {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
  }

  read(name) {
    return readFileSync(join(this.path, name));
  }

  readText(name) {
    return this.read(name).toString();
  }

  /** Returns the URL with which a browser opens `name`, such as an HTML report. */
  getFileUrl(name) {
    return pathToFileURL(join(this.path, name)).href;
  }

  /** Runs `tidelight` to completion, and returns its `status`, `stdout` and `stderr`. */
  run(...args) {
    return spawnSync(process.env.TIDELIGHT, args, { cwd: this.path, encoding: "utf8" });
  }

  /** Starts `tidelight`, with its stdout piped. */
  spawn(args, env = {}) {
    const options = { cwd: this.path, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "ignore"] };
    return spawn(process.env.TIDELIGHT, args, options);
  }

  remove() {
    rmSync(this.path, { recursive: true });
  }
}
