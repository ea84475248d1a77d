// The toolbar's buttons.

import { getButton, showError, getTypedElement, showToast, setText } from "./dom.js";
import { sendCommand, flushSettings, observeStatus, sendPost, state } from "./client.js";
import { chooseScene, getSaveTooltip, saveScene } from "./scene_file.js";

/** @type {Record<string, string>} */
const RUN_LABELS = { rendering: "Pause", waiting: "Pause", paused: "Resume", done: "Restart" };

/** @param {unknown} format */
async function saveImage(format) {
  const note = state.status?.frame?.is_preview ? " It is only a low-resolution draft." : "";
  await sendPost("save-image", format).then((name) => showToast(`Saved ${name}.${note}`), showError);
}

export function connectToolbar() {
  const actions = {
    open: chooseScene,
    run: () => sendCommand("run-state", getButton("run").textContent === "Pause" ? "pause" : "start"),
    cancel: () => sendCommand("run-state", "cancel"),
    "save-png": () => saveImage({ png: state.look }),
    "save-exr": () => saveImage("exr"),
    revert: () => flushSettings().then(() => sendCommand("revert")),
    "save-scene": saveScene,
    help: () => getTypedElement("help-dialog", HTMLDialogElement).showModal(),
  };
  for (const [id, action] of Object.entries(actions)) getButton(id).addEventListener("click", action);
  // A number box keeps the focus, because losing it would discard invalid text and let the save report success.
  getButton("save-scene").addEventListener("mousedown", (event) => event.preventDefault());

  let isFirstStatus = true;
  observeStatus(({ scene_name: sceneName, worker_state: workerState, scene, frame }) => {
    if (isFirstStatus && !sceneName) actions.open();
    isFirstStatus = false;
    setText("file", sceneName ?? "Open a scene");
    setText("run", RUN_LABELS[workerState] ?? "Start");
    getButton("run").disabled = getButton("revert").disabled = !scene;
    getButton("cancel").disabled = !["rendering", "waiting", "paused"].includes(workerState);
    getButton("save-png").disabled = getButton("save-exr").disabled = !frame || !scene;
    getButton("save-scene").disabled = !scene?.can_save;
    getButton("save-scene").classList.toggle("primary", Boolean(scene?.has_unsaved_changes));
    getButton("save-scene").title = getSaveTooltip(scene);
  });
}
