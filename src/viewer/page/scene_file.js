// Opens and saves scene files, without losing the page's edits.

import { getButton, getTypedElement, setText, showToast } from "./dom.js";
import { pickFile } from "./file_picker.js";
import { flushSettings, sendCommand, state } from "./client.js";
import { commitPendingFields } from "./panel.js";

/** @param {import("./client.js").SceneSettings | null} scene */
export function getSaveTooltip(scene) {
  if (scene && !scene.can_save) return "Only RON scenes can be saved to. tidelight convert makes one.";
  return scene?.has_unsaved_changes
    ? "Write the camera and photon settings to the file (Ctrl+S)"
    : "The file has these camera and photon settings";
}

/** Saves the settings, including text that is still being typed, and returns whether the file now has them. */
export async function saveScene() {
  if (!commitPendingFields() || !(await flushSettings())) return false;
  const { scene, scene_name: sceneName } = state.status ?? {};
  if (!scene) return false;
  if (!scene.can_save) {
    showToast(getSaveTooltip(scene), true);
    return false;
  }
  if (scene.has_unsaved_changes && !(await sendCommand("save-scene"))) return false;
  const result = scene.has_unsaved_changes
    ? `Saved the camera and photon settings to ${sceneName}.`
    : `${sceneName} already has these camera and photon settings.`;
  const remainingFields = state.status?.scene?.edited_fields.join(", ");
  showToast(remainingFields ? `${result} Not written to the file: ${remainingFields}.` : result);
  return true;
}

/** Asks what to do with the page's edits, if there are any, and returns whether another scene may be opened. */
async function confirmDiscard() {
  const { scene, scene_name: sceneName } = state.status ?? {};
  if (!scene?.edited_fields.length) return true;
  const dialog = getTypedElement("unsaved-dialog", HTMLDialogElement);
  const canSave = scene.can_save && scene.has_unsaved_changes;
  setText("unsaved-text", `${sceneName} has unsaved changes to ${scene.edited_fields.join(", ")}.`);
  getButton("unsaved-save").hidden = !canSave;
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue === "discard" || (dialog.returnValue === "save" && (await saveScene()));
}

export function chooseScene() {
  pickFile("scenes", "Open a scene", async (name) => {
    await flushSettings();
    if (await confirmDiscard()) await sendCommand("open", name);
  });
}
