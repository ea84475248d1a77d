// Camera control by mouse, touchpad and touch.

import { showError, showToast } from "./dom.js";
import { formatNumber } from "./format.js";
import { changeSettings, flushSettings, sendPost, state } from "./client.js";
import { orbit, pan, lookAt, zoom } from "./camera.js";
import { canvas, flashMarker, getEventPosition } from "./display.js";

/** The orbit angle for a drag of one frame height, in radians. */
const RADIANS_PER_FRAME_HEIGHT = 2.5;
/** A press that moves fewer pixels is a click. */
const DRAG_THRESHOLD_PIXELS = 4;
/** A click waits this long for a second one. */
const DOUBLE_CLICK_MS = 250;

/**
 * Moves the camera for a drag right and down, given in fractions of the frame's height.
 * @param {number} right
 * @param {number} down
 * @param {boolean} isPan
 */
export function dragCamera(right, down, isPan) {
  if (!state.settings) return;
  const sideways = state.status?.scene?.is_mirrored ? right : -right;
  changeSettings(
    isPan
      ? pan(state.settings, sideways, down)
      : orbit(state.settings, RADIANS_PER_FRAME_HEIGHT * sideways, RADIANS_PER_FRAME_HEIGHT * down),
  );
}

/** @param {number} factor */
export function zoomCamera(factor) {
  if (state.settings) changeSettings(zoom(state.settings, factor));
}

/**
 * @param {import("./display.js").Position} position
 * @param {(hit: {point: number[], depth: number}, settings: import("./client.js").Settings) => void} onHit
 */
async function pickSurface(position, onHit) {
  await flushSettings();
  const hit = await sendPost("pick", position).catch(showError);
  if (hit === null) showToast("There is no surface there.");
  if (hit && state.settings) onHit(hit, state.settings);
}

/** @param {import("./display.js").Position} position */
export function focusOn(position) {
  pickSurface(position, ({ depth }, settings) => {
    if (settings["camera.projection"] !== "Perspective") return showToast("Only a perspective lens has a focus.");
    flashMarker(position);
    changeSettings({ "camera.focus_distance": Number(formatNumber(depth, 4)) });
    showToast(
      `Focused at ${formatNumber(depth, 4)}.` +
        (settings["camera.aperture"] > 0 || settings["camera.f_number"] ? "" : " Open the aperture to see it."),
    );
  });
}

/** @param {import("./display.js").Position} position */
export function centerOn(position) {
  pickSurface(position, ({ point }, settings) => changeSettings(lookAt(settings, point)));
}

/** @param {WheelEvent} event */
function handleWheel(event) {
  event.preventDefault();
  const pixelsPerDelta = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const x = event.deltaX * pixelsPerDelta;
  const y = event.deltaY * pixelsPerDelta;
  // Browsers report a pinch on a touchpad as scrolling with Ctrl, in small steps.
  if (event.ctrlKey) zoomCamera(Math.exp(Math.min(Math.max(0.01 * y, -0.2), 0.2)));
  else if (event.shiftKey) dragCamera(-x / canvas.clientHeight, -y / canvas.clientHeight, true);
  else if (Math.abs(x) > Math.abs(y)) dragCamera(-x / canvas.clientHeight, 0, false);
  else zoomCamera(Math.exp(0.0012 * y));
}

export function connectNavigation() {
  /** @type {Map<number, PointerEvent>} */
  const activePointers = new Map();
  let isDragging = false;
  let clickTimer = 0;
  /** @type {(a: PointerEvent, b: PointerEvent) => number} */
  const computeDistance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    isDragging = activePointers.size > 0;
    activePointers.set(event.pointerId, event);
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = activePointers.get(event.pointerId);
    if (!last || (!isDragging && computeDistance(event, last) < DRAG_THRESHOLD_PIXELS)) return;
    isDragging = true;
    canvas.classList.add("dragged");
    activePointers.set(event.pointerId, event);
    const other = [...activePointers.values()].find((pointer) => pointer !== event);
    if (other) zoomCamera((computeDistance(last, other) + 1) / (computeDistance(event, other) + 1));
    const fractionPerPixel = 1 / (canvas.clientHeight * activePointers.size);
    const isPan = event.shiftKey || event.buttons > 1 || activePointers.size > 1;
    dragCamera(
      (event.clientX - last.clientX) * fractionPerPixel,
      (event.clientY - last.clientY) * fractionPerPixel,
      isPan,
    );
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    activePointers.delete(event.pointerId);
    canvas.classList.remove("dragged");
  });
  canvas.addEventListener("click", (event) => {
    clearTimeout(clickTimer);
    if (isDragging) return;
    if (event.detail > 1) centerOn(getEventPosition(event));
    else clickTimer = setTimeout(focusOn, DOUBLE_CLICK_MS, getEventPosition(event));
  });
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", handleWheel, { passive: false });
}
