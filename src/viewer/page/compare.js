// The comparison with a reference or a pinned frame, and its error metrics.

import { getElement, getButton, createElement, getErrorMessage, setText } from "./dom.js";
import { pickFile } from "./file_picker.js";
import { coalesceCalls, sendCommand, sendGet, observeStatus, state } from "./client.js";
import { getLayerLabel } from "./display.js";

/** While rendering, the slow metrics are not recomputed for this multiple of the time that they took. */
const BACKOFF_FACTOR = 20;

/** @type {Map<string, string>} */
const metricValues = new Map();
let lastKey = "";
let lastCompleteKey = "";
let completeFrameName = "";
let backoffEndTime = 0;

/** @param {string} note */
function showMetrics(note) {
  getElement("metrics").replaceChildren(
    ...[...metricValues].flatMap(([name, value]) => [createElement("dt", name), createElement("dd", value)]),
  );
  setText("metrics-note", note);
}

/** @param {string} note */
function clearMetrics(note) {
  metricValues.clear();
  lastKey = lastCompleteKey = completeFrameName = "";
  showMetrics(note);
}

const updateMetrics = coalesceCalls(async () => {
  const { frame, reference, worker_state: workerState } = state.status ?? {};
  if (!frame || !reference) return clearMetrics("");
  if (frame.is_preview) return clearMetrics("Metrics are computed once the render is at full size.");
  const key = JSON.stringify([frame.id, reference.id, state.look]);
  const startTime = performance.now();
  const isComplete = workerState !== "rendering" || (startTime > backoffEndTime && key === lastKey);
  if (key === (isComplete ? lastCompleteKey : lastKey)) return;
  try {
    /** @type {{frame_name: string, metrics: [string, string][]}} */
    const { frame_name: frameName, metrics: entries } = await (
      await sendGet(isComplete ? "metrics" : "relative-mse", state.look)
    ).json();
    if (isComplete) {
      metricValues.clear();
      lastCompleteKey = key;
      completeFrameName = frameName;
      backoffEndTime = performance.now() + BACKOFF_FACTOR * (performance.now() - startTime);
    }
    for (const [name, value] of entries) metricValues.set(name, value);
    showMetrics(
      completeFrameName && completeFrameName !== frameName
        ? `The first is of ${frameName}, the others of ${completeFrameName}.`
        : "",
    );
  } catch (error) {
    clearMetrics(getErrorMessage(error));
    lastCompleteKey = key;
  }
  lastKey = key;
});

/** @param {"none" | "pin" | {file: string}} reference */
async function compareWith(reference) {
  if (!(await sendCommand("reference", reference))) return;
  clearMetrics("");
  backoffEndTime = 0;
  await updateMetrics();
  getElement("compare").scrollIntoView({ block: "nearest" });
}

/** @param {import("./client.js").Frame} reference */
function formatReferenceLabel({ name, scene_name: sceneName, layer }) {
  if (sceneName === null) return `Reference: ${name}`;
  return `Pinned: ${[sceneName, name, getLayerLabel(layer)].filter(Boolean).join(", ")}`;
}

export function connectComparison() {
  getButton("pin").addEventListener("click", () => compareWith("pin"));
  getButton("unpin").addEventListener("click", () => compareWith("none"));
  getButton("choose-reference").addEventListener("click", () => {
    pickFile("images", "Compare with an image", (file) => compareWith({ file }));
  });
  observeStatus(({ frame, reference }) => {
    getElement("comparison").hidden = !reference;
    setText("reference-tag", reference ? formatReferenceLabel(reference) : "");
    getButton("pin").disabled = !frame;
    getButton("unpin").disabled = !reference;
    updateMetrics();
  });
}
