// The status bar, and the scene's error and warnings.

import { getElement, createElement, getTypedElement, setText } from "./dom.js";
import { formatCount, formatDuration, formatNumber, formatPercentage } from "./format.js";
import { observeStatus, state } from "./client.js";
import { getVariantName } from "./panel.js";

/** @typedef {import("./client.js").Status} Status */

/** @type {Record<string, string>} */
const STATE_LABELS = {
  idle: "No scene",
  loading: "Loading",
  rendering: "Rendering",
  waiting: "Waiting",
  paused: "Paused",
  cancelled: "Cancelled",
  done: "Done",
  disconnected: "Disconnected",
};
const PHOTON_MAPS = ["caustic", "volume"];
const PLACEHOLDER = "–";

/** @param {Status} status */
function formatDescription({ scene_name: sceneName, worker_state: workerState, preferences, core_count, scene }) {
  const { settings } = state;
  if (workerState === "disconnected")
    return "The program has stopped. Run tidelight view again, and open its new address.";
  if (!settings) return sceneName ?? "";
  const threads = preferences.threads ?? core_count;
  const parts = [
    [sceneName, ...(scene?.overrides ?? [])].join(" "),
    settings["film.size"].join(" × "),
    getVariantName(settings["render.mode"]),
    settings["film.sampler"],
  ];
  return [...parts, settings["film.filter"], threads === 1 ? "1 thread" : `${threads} threads`].join(" · ");
}

/**
 * Returns each way in which the image differs from what the settings suggest.
 * @param {Status} status
 */
function listCaveats({ scene, frame, is_time_limited: isTimeLimited, preferences, statistics }) {
  if (!scene) return [];
  const { settings } = scene;
  const mode = getVariantName(settings["render.mode"]);
  const disabledMaps = PHOTON_MAPS.filter((map) => !settings[`photons.${map}.enabled`]);
  const usedMaps = mode === "Photons" ? PHOTON_MAPS.filter((map) => !disabledMaps.includes(map)) : [];
  const caveats = [];
  if (isTimeLimited && preferences.time_limit !== null) {
    const limit = `${formatNumber(preferences.time_limit)} s`;
    caveats.push(`The time limit of ${limit} ended the render at ${statistics.samples} spp.`);
  }
  if (mode !== "Photons") caveats.push(`The photon maps are off in ${mode} mode.`);
  else caveats.push(...disabledMaps.map((map) => `The ${map} map is off.`));
  if (frame?.is_preview) {
    const ignoredFields = ["count", "radius"].filter((field) =>
      usedMaps.some((map) => settings[`photons.${map}.${field}`] !== null),
    );
    const clause = ignoredFields.length ? `, which ignores the photon ${ignoredFields.join(" and ")}` : "";
    caveats.push(`This is a low-resolution draft${clause}.`);
  }
  return caveats;
}

/** @param {Status} status */
function showStatistics({ statistics, preferences, scene }) {
  const { samples, seconds, paths, caustic_photons: caustic, volume_photons: volume, noise } = statistics;
  const targetSamples = scene?.settings["render.samples"];
  const emitted = caustic.emitted + volume.emitted;
  const stored = caustic.stored + volume.stored;
  setText("samples-done", targetSamples ? `${samples} / ${targetSamples}` : PLACEHOLDER);
  setText("photons-done", emitted ? `${formatCount(emitted)} emitted, ${formatCount(stored)} stored` : PLACEHOLDER);
  getElement("photons-done").title = Object.entries({ Caustic: caustic, Volume: volume })
    .map(([map, totals]) => `${map}: ${formatCount(totals.emitted)} emitted, ${formatCount(totals.stored)} stored`)
    .join("\n");
  setText("speed", samples ? `${formatCount(paths / seconds)} paths/s` : PLACEHOLDER);
  setText("seconds", samples ? formatDuration(seconds) : PLACEHOLDER);
  setText("noise", noise !== null ? formatPercentage(noise) : PLACEHOLDER);
  const progress = Math.max(samples / (targetSamples ?? Infinity), seconds / (preferences.time_limit ?? Infinity));
  getTypedElement("progress", HTMLProgressElement).value = progress;
  // The server builds this SVG from numbers only.
  getElement("plot").innerHTML = statistics.noise_plot;
}

/** @param {Status} status */
function showMessages({ error, warnings, frame }) {
  getElement("error").hidden = !error;
  setText("error-title", frame ? "The scene has an error. This is its last valid version." : "The scene has an error.");
  setText("error-text", error ?? "");
  getElement("warnings").hidden = warnings.length === 0;
  setText("warning-count", warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`);
  if (getElement("warning-list").textContent !== warnings.join("")) {
    getElement("warning-list").replaceChildren(...warnings.map((warning) => createElement("li", warning)));
  }
}

export function connectStatus() {
  observeStatus((status) => {
    document.title = status.scene_name ? `${status.scene_name} – Tidelight` : "Tidelight";
    setText("worker-state", STATE_LABELS[status.worker_state]);
    setText("caveats", listCaveats(status).join(" "));
    getElement("worker-state").dataset.state = status.worker_state;
    setText("description", formatDescription(status));
    getElement("description").title = formatDescription(status);
    showStatistics(status);
    showMessages(status);
  });
}
