// The HTTP client, and the status that the rest of the page observes.

import { showError } from "./dom.js";

/**
 * These types mirror worker/status.rs, worker/statistics.rs and worker/frame.rs.
 * @typedef {{id: number, name: string, scene_name: string | null, size: [number, number], layer: string,
 *   is_preview: boolean}} Frame
 * @typedef {{exposure: number, tone_map: string}} Look
 * @typedef {Record<string, any>} Settings Fields of the scene, by path.
 * @typedef {{settings: Settings, look: Look, original_size: [number, number], reset_count: number,
 *   overrides: string[], edited_fields: string[], is_mirrored: boolean, can_save: boolean,
 *   has_unsaved_changes: boolean}} SceneSettings
 * @typedef {{layer: string, threads: number | null, time_limit: number | null}} Preferences
 * @typedef {{emitted: number, stored: number}} PhotonTotals
 * @typedef {{samples: number, seconds: number, paths: number, caustic_photons: PhotonTotals,
 *   volume_photons: PhotonTotals, noise: number | null, noise_plot: string}} RenderStatistics
 * @typedef {{version: number, scene_name: string | null, worker_state: string, error: string | null,
 *   warnings: string[], scene: SceneSettings | null, preferences: Preferences, core_count: number,
 *   is_time_limited: boolean, time_units: Record<string, number>, statistics: RenderStatistics,
 *   frame: Frame | null, reference: Frame | null}} Status
 */

const RECONNECT_DELAY_MS = 2000;

export const state = {
  /** @type {Status | null} */
  status: null,
  /**
   * The status's settings, with the changes that the server has not acknowledged yet.
   * @type {Settings | null}
   */
  settings: null,
  /** @type {Look} */
  look: { exposure: 0, tone_map: "Clamp" },
};

/** @type {((status: Status) => void)[]} */
const observers = [];
/** @type {Settings} */
let unsentChanges = {};
/** @type {Settings} */
let inFlightChanges = {};
/** Identifies the look that was last taken from the file. */
let fileLookKey = "";

/** @param {(status: Status) => void} observer */
export function observeStatus(observer) {
  observers.push(observer);
}

function notifyObservers() {
  const { status } = state;
  if (!status) return;
  state.settings = status.scene && { ...status.scene.settings, ...inFlightChanges, ...unsentChanges };
  for (const observer of observers) observer(status);
}

/** @param {Status} status */
function applyStatus(status) {
  const previous = state.status;
  if (previous && status.version < previous.version) return;
  // The file's look replaces the page's when it changes, and when a scene is opened or reverted.
  const lookKey = JSON.stringify([status.scene?.look, status.scene?.reset_count]);
  if (status.scene && lookKey !== fileLookKey) {
    state.look = status.scene.look;
    fileLookKey = lookKey;
  }
  state.status = status;
  notifyObservers();
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
async function sendRequest(url, options) {
  const response = await fetch(url, options).catch((cause) => {
    throw new Error("The program does not respond.", { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} query
 */
export function sendGet(route, query = {}) {
  return sendRequest(
    `${route}?${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, `${value}`]))}`,
  );
}

/**
 * @param {string} route
 * @param {unknown} body
 */
export async function sendPost(route, body) {
  return (await sendRequest(route, { method: "POST", body: JSON.stringify(body) })).json();
}

/**
 * Posts to a route that responds with the status, and returns whether it succeeded.
 * @param {string} route
 * @param {unknown} body
 */
export async function sendCommand(route, body = null) {
  try {
    applyStatus(await sendPost(route, body));
    return true;
  } catch (error) {
    showError(error);
    notifyObservers();
    return false;
  }
}

/**
 * Returns a function that runs `task`, one run at a time. Calls during a run share a single further run.
 * @param {() => Promise<unknown>} task
 */
export function coalesceCalls(task) {
  /** @type {Promise<unknown>} */
  let latestRun = Promise.resolve();
  let isQueued = false;
  return () => {
    if (!isQueued) {
      isQueued = true;
      latestRun = latestRun.then(() => ((isQueued = false), task())).catch(showError);
    }
    return latestRun;
  };
}

/** Resolves once the server has all changes made so far, to whether it accepted those that this call sent. */
export const flushSettings = coalesceCalls(async () => {
  if (Object.keys(unsentChanges).length === 0) return true;
  inFlightChanges = unsentChanges;
  unsentChanges = {};
  const isAccepted = await sendCommand("settings", inFlightChanges);
  inFlightChanges = {};
  notifyObservers();
  return isAccepted;
});

/** @param {Settings} values */
export function changeSettings(values) {
  Object.assign(unsentChanges, values);
  notifyObservers();
  flushSettings();
}

/** @param {Partial<Look>} look */
export function changeLook(look) {
  state.look = { ...state.look, ...look };
  notifyObservers();
}

/** @type {Partial<Preferences>} */
let unsentPreferences = {};
const sendPreferences = coalesceCalls(() => {
  const preferences = unsentPreferences;
  unsentPreferences = {};
  return sendCommand("preferences", preferences);
});

/** @param {Partial<Preferences>} preferences */
export function setPreferences(preferences) {
  Object.assign(unsentPreferences, preferences);
  sendPreferences();
}

/** Long-polls the status, which is also the heartbeat of an open page. */
export async function pollStatus() {
  for (let since = 0; ;) {
    try {
      const status = await (await sendGet("status", { since })).json();
      since = status.version;
      applyStatus(status);
    } catch {
      if (state.status) applyStatus({ ...state.status, worker_state: "disconnected", scene: null });
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
    }
  }
}
