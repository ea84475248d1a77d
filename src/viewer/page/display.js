// Draws the frame and its reference, and shows their pixel values.

import { getElement, getTypedElement, setText } from "./dom.js";
import { coalesceCalls, sendGet, observeStatus, state } from "./client.js";

/** @typedef {{x: number, y: number}} Position In fractions of the frame's width and height. */

export const canvas = getTypedElement("render", HTMLCanvasElement);

/**
 * Returns a function that updates `target` to the latest frame.
 * @param {HTMLCanvasElement} target
 * @param {string} route
 * @param {"frame" | "reference"} statusKey
 */
function createPainter(target, route, statusKey) {
  return coalesceCalls(async () => {
    const frame = state.status?.[statusKey];
    const key = JSON.stringify([frame?.id, state.look]);
    if (!frame || key === target.dataset.frameKey) return;
    // The frame may have been discarded, which the next status reports.
    const bytes = await sendGet(route, state.look).then(
      (response) => response.arrayBuffer(),
      () => null,
    );
    if (!bytes) return;
    const header = new DataView(bytes);
    const width = header.getUint32(0, true);
    const height = header.getUint32(4, true);
    if (target.width !== width || target.height !== height) Object.assign(target, { width, height });
    target.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(bytes, 8), width, height), 0, 0);
    target.dataset.frameKey = key;
    if (statusKey === "frame") updateViewport(frame.is_preview);
    else target.style.setProperty("--aspect", String(width / height));
    target.classList.toggle("magnified", !frame.is_preview && target.clientWidth * devicePixelRatio >= 3 * width);
  });
}

/**
 * Sets the viewport's aspect ratio. A preview's size is rounded, which must not make the viewport jitter.
 * @param {boolean} isPreview
 */
function updateViewport(isPreview) {
  const element = getElement("viewport");
  const [width, height] = state.settings?.["film.size"] ?? [0, 1];
  const canvasAspect = canvas.width / canvas.height;
  const candidates = isPreview ? [width / height, Number(element.style.getPropertyValue("--aspect"))] : [];
  const aspect = candidates.find((candidate) => Math.abs(candidate / canvasAspect - 1) < 0.05) ?? canvasAspect;
  element.style.setProperty("--aspect", String(aspect));
  if (element.hidden && state.status?.frame) {
    element.hidden = false;
    if (!(document.activeElement instanceof HTMLInputElement)) canvas.focus({ focusVisible: false });
  }
}

/** @type {Position | null} */
let pointerPosition = null;

/** Returns the pointer's position, or else the centre. */
export const getPointerOrCenter = () => pointerPosition ?? { x: 0.5, y: 0.5 };

/** @param {MouseEvent} event */
export function getEventPosition(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
}

const readPixel = coalesceCalls(async () => {
  const position = pointerPosition;
  const values =
    position &&
    (await sendGet("pixel", position).then(
      (response) => response.json(),
      () => null,
    ));
  getElement("pixel").hidden = !values || !pointerPosition;
  if (!position || !values) return;
  /** @param {(number | null)[]} rgb */
  const formatRgb = (rgb) =>
    rgb
      .map((value, index) => `${"RGB"[index]} ${(value ?? NaN).toPrecision(4).padEnd(8)}`)
      .join(" ")
      .trimEnd();
  const coordinates = `${Math.floor(position.x * canvas.width)}, ${Math.floor(position.y * canvas.height)}`;
  const lines = [`${coordinates.padEnd(10)} ${formatRgb(values.frame)}`];
  if (values.reference) lines.push(`reference  ${formatRgb(values.reference)}`);
  setText("pixel", lines.join("\n"));
});

/** @param {Position | null} position */
export function setPointerPosition(position) {
  pointerPosition = position;
  readPixel();
}

/**
 * Briefly shows a ring at a position.
 * @param {Position} position
 */
export function flashMarker({ x, y }) {
  Object.assign(getElement("marker").style, { left: `${100 * x}%`, top: `${100 * y}%` });
  getElement("marker").animate({ opacity: [1, 1, 0] }, 900);
}

/**
 * Returns the display name of a layer, or "" for the complete image.
 * @param {string | undefined} layer
 */
export function getLayerLabel(layer) {
  const option = [...getTypedElement("layer", HTMLSelectElement).options].find(({ value }) => value === layer);
  return option?.index ? option.text : "";
}

export function connectDisplay() {
  const paintFrame = createPainter(canvas, "frame", "frame");
  const paintReference = createPainter(getTypedElement("reference", HTMLCanvasElement), "reference-frame", "reference");
  observeStatus((status) => {
    if (!status.frame) getElement("viewport").hidden = true;
    const hint = status.scene_name ? "" : "Open a scene to begin.";
    setText("empty", status.frame || status.error ? "" : hint || `Loading ${status.scene_name}…`);
    const layerLabel = getLayerLabel(status.frame?.layer);
    setText("layer-tag", layerLabel);
    getElement("layer-tag").hidden = !layerLabel;
    paintFrame();
    paintReference();
    readPixel();
  });
  canvas.addEventListener("pointermove", (event) => setPointerPosition(event.buttons ? null : getEventPosition(event)));
  canvas.addEventListener("pointerleave", () => setPointerPosition(null));
}
