// Keyboard shortcuts. The dialog in index.html lists them.

import { getButton, getTypedElement } from "./dom.js";
import { setPreferences, state } from "./client.js";
import { zoomCamera, centerOn, dragCamera, focusOn } from "./navigation.js";
import { setExposure } from "./panel.js";
import { saveScene } from "./scene_file.js";
import { flashMarker, getPointerOrCenter, setPointerPosition } from "./display.js";

/** An arrow key acts as a drag by this fraction of the frame's height. */
const ARROW_DRAG_FRACTION = 0.035;
const ZOOM_FACTOR = 1.12;
const EXPOSURE_STEP = 0.5;

/** @param {number} offset */
function stepLayer(offset) {
  const { options, selectedIndex } = getTypedElement("layer", HTMLSelectElement);
  setPreferences({ layer: options[(selectedIndex + offset + options.length) % options.length].value });
}

/** @param {string} id */
const createClickAction = (id) => () => getButton(id).click();

/** @type {Record<string, (shifted: boolean) => void>} */
const SHORTCUTS = {
  arrowleft: (hasShift) => dragCamera(ARROW_DRAG_FRACTION, 0, hasShift),
  arrowright: (hasShift) => dragCamera(-ARROW_DRAG_FRACTION, 0, hasShift),
  arrowup: (hasShift) => dragCamera(0, ARROW_DRAG_FRACTION, hasShift),
  arrowdown: (hasShift) => dragCamera(0, -ARROW_DRAG_FRACTION, hasShift),
  "+": () => zoomCamera(1 / ZOOM_FACTOR),
  "=": () => zoomCamera(1 / ZOOM_FACTOR),
  "-": () => zoomCamera(ZOOM_FACTOR),
  "[": () => setExposure(state.look.exposure - EXPOSURE_STEP),
  "]": () => setExposure(state.look.exposure + EXPOSURE_STEP),
  f: () => focusOn(getPointerOrCenter()),
  c: () => centerOn(getPointerOrCenter()),
  v: () => (setPointerPosition(getPointerOrCenter()), flashMarker(getPointerOrCenter())),
  l: (hasShift) => stepLayer(hasShift ? -1 : 1),
  " ": createClickAction("run"),
  escape: createClickAction("cancel"),
  o: createClickAction("open"),
  p: createClickAction("pin"),
  r: createClickAction("revert"),
  s: createClickAction("save-png"),
  e: createClickAction("save-exr"),
  "?": createClickAction("help"),
};

/**
 * Returns whether the focused element handles `key` itself.
 * @param {EventTarget | null} target
 * @param {string} key
 */
function handlesKey(target, key) {
  if (target instanceof HTMLInputElement && target.type === "range") return key.startsWith("arrow");
  if (target instanceof HTMLElement && target.matches("button, summary, [type=checkbox]")) return key === " ";
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}

export function connectShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    // Many keyboards type brackets with AltGr, which also reports Ctrl and Alt.
    const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    const modifiedAction = key === "s" && !event.altKey ? saveScene : undefined;
    const action = hasModifier ? modifiedAction : handlesKey(event.target, key) ? undefined : SHORTCUTS[key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || !/^[a-z ]$/.test(key)) action(event.shiftKey);
  });
}
