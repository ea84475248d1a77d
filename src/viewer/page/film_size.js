// Changes the film size. A new width keeps the aspect ratio of the file, or of the last height that was entered.

import { changeSettings, state } from "./client.js";

/**
 * @typedef {import("./client.js").Settings} Settings
 * @typedef {[number, number]} Size
 */

/**
 * The size at which the user last chose an aspect ratio, and the scene's `reset_count` at that time.
 * @type {{size: Size, resetCount: number | undefined} | null}
 */
let chosenAspect = null;

/** @type {(size: Size, width: number) => number} */
const scaleHeight = (size, width) => Math.max(Math.round((width * size[1]) / size[0]), 1);

/** @param {Size} size */
function recordAspect(size) {
  chosenAspect = { size, resetCount: state.status?.scene?.reset_count };
  return size;
}

/**
 * Scales the size from which the current one was derived, because scaling the current one would accumulate rounding.
 * @param {number} width
 * @param {Settings} settings
 */
export function setFilmWidth(width, { "film.size": currentSize }) {
  const scene = state.status?.scene;
  const candidates = [chosenAspect?.resetCount === scene?.reset_count && chosenAspect?.size, scene?.original_size];
  const baseSize =
    candidates.find((size) => size && scaleHeight(size, currentSize[0]) === currentSize[1]) || recordAspect(currentSize);
  changeSettings({ "film.size": [width, scaleHeight(baseSize, width)] });
}

/**
 * @param {number} height
 * @param {Settings} settings
 */
export function setFilmHeight(height, { "film.size": currentSize }) {
  if (height !== currentSize[1]) changeSettings({ "film.size": recordAspect([currentSize[0], height]) });
}
