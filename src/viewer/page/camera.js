// Camera movements. Each takes the scene's settings, and returns those that change.

/**
 * @typedef {number[]} Vector
 * @typedef {import("./client.js").Settings} Settings
 */

/** The minimum angle between the view direction and the up axis, in radians. */
const MIN_POLAR_ANGLE = 0.01;

/** @type {(a: Vector, b: Vector, weight?: number) => Vector} */
const add = (a, b, weight = 1) => a.map((value, axis) => value + weight * b[axis]);
/** @type {(a: Vector, factor: number) => Vector} */
const scale = (a, factor) => a.map((value) => value * factor);
/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector) => Vector} */
const normalize = (a) => scale(a, 1 / Math.hypot(...a));

/**
 * Returns the camera's axes, computed as in `Camera::placement`.
 * @param {Settings} settings
 */
function computePose(settings) {
  const position = settings["camera.position"];
  const target = settings["camera.target"];
  const up = normalize(settings["camera.up"]);
  const offset = add(position, target, -1);
  const back = normalize(offset);
  const rights = [up, [0, 0, -1], [0, 1, 0]].map((axis) => cross(axis, back));
  const right = normalize(rights.find((axis) => Math.hypot(...axis) > 1e-9) ?? [1, 0, 0]);
  return { position, target, up, back, right, cameraUp: cross(back, right), distance: Math.hypot(...offset) };
}

/**
 * Rounds `point` to about 1e-4 of `distance`, because the numbers may be saved to the scene.
 * @param {Vector} point
 * @param {number} distance
 */
function roundPoint(point, distance) {
  const decimals = Math.min(Math.max(4 - Math.floor(Math.log10(distance)), 0), 30);
  return point.map((value) => Number(value.toFixed(decimals)));
}

/**
 * Returns the extent of the view along its `fov_axis`, at the target.
 * @param {Settings} settings
 * @returns {number}
 */
export function computeViewExtent(settings) {
  const halfAngle = (Math.min(settings["camera.fov"], 150) * Math.PI) / 360;
  return settings["camera.projection"].Orthographic?.size ?? 2 * computePose(settings).distance * Math.tan(halfAngle);
}

/**
 * Orbits the target, to the right and upwards by angles in radians.
 * @param {Settings} settings
 * @param {number} sideways
 * @param {number} upwards
 */
export function orbit(settings, sideways, upwards) {
  const { target, up, back, right, distance } = computePose(settings);
  const polarAngle = Math.min(
    Math.max(Math.acos(Math.min(Math.max(dot(back, up), -1), 1)) - upwards, MIN_POLAR_ANGLE),
    Math.PI - MIN_POLAR_ANGLE,
  );
  const horizontal = add(scale(cross(right, up), Math.cos(sideways)), right, Math.sin(sideways));
  const direction = add(scale(up, Math.cos(polarAngle)), horizontal, Math.sin(polarAngle));
  return { "camera.position": roundPoint(add(target, direction, distance), distance) };
}

/**
 * Pans to the right and upwards, by fractions of the frame's height.
 * @param {Settings} settings
 * @param {number} sideways
 * @param {number} upwards
 */
export function pan(settings, sideways, upwards) {
  const { position, target, right, cameraUp, distance } = computePose(settings);
  const [width, height] = settings["film.size"];
  /** @type {Record<string, number>} */
  const spans = {
    X: width,
    Y: height,
    Diagonal: Math.hypot(width, height),
    Smaller: Math.min(width, height),
    Larger: Math.max(width, height),
  };
  const extent = (computeViewExtent(settings) * height) / spans[settings["camera.fov_axis"]];
  const step = add(scale(right, sideways), cameraUp, upwards);
  const roundingScale = Math.min(distance, extent);
  return {
    "camera.position": roundPoint(add(position, step, extent), roundingScale),
    "camera.target": roundPoint(add(target, step, extent), roundingScale),
  };
}

/**
 * Multiplies the distance to the target, or the extent of an orthographic view.
 * @param {Settings} settings
 * @param {number} factor
 * @returns {Settings}
 */
export function zoom(settings, factor) {
  const size = settings["camera.projection"].Orthographic?.size;
  if (size) return { "camera.projection": { Orthographic: { size: Number((size * factor).toPrecision(5)) } } };
  const { target, back, distance } = computePose(settings);
  // At a smaller distance, single precision cannot separate the camera from its target.
  const newDistance = Math.max(distance * factor, Math.min(distance, 1e-5 * Math.hypot(...target) + 1e-9));
  return { "camera.position": roundPoint(add(target, back, newDistance), newDistance) };
}

/**
 * Makes `point` the target, and so the centre of later orbits.
 * @param {Settings} settings
 * @param {Vector} point
 */
export function lookAt(settings, point) {
  return { "camera.target": roundPoint(point, Math.hypot(...add(point, settings["camera.position"], -1))) };
}
