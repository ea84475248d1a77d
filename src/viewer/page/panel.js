// Binds the side panel's fields. A field's name is a field path in the scene, or a key of SPECIAL_BINDINGS.

import { getTypedElement, showToast } from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { changeSettings, changeLook, observeStatus, setPreferences, state } from "./client.js";
import { computeViewExtent } from "./camera.js";
import { setFilmHeight, setFilmWidth } from "./film_size.js";
import { parseNumberField } from "./number_input.js";

/**
 * @typedef {import("./client.js").Settings} Settings
 * @typedef {HTMLInputElement | HTMLSelectElement} Field
 * @typedef {{read: (settings: Settings) => any, write: (value: any, settings: Settings) => void}} Binding
 */

const DEFAULT_CEL_SETTINGS = { bands: 4, outlines: true };
const MAX_EXPOSURE = 100;

/**
 * Returns the name of an enum variant, with or without fields.
 * @param {string | object} value
 */
export const getVariantName = (value) => (typeof value === "string" ? value : Object.keys(value)[0]);

/** @param {number} stops */
export function setExposure(stops) {
  changeLook({ exposure: Math.min(Math.max(stops, -MAX_EXPOSURE), MAX_EXPOSURE) });
}

/** @type {(name: keyof import("./client.js").Preferences) => Binding} */
const bindPreference = (name) => ({
  read: () => state.status?.preferences[name],
  write: (value) => setPreferences({ [name]: value }),
});

/** @type {(name: string) => Binding} */
const bindCelSetting = (name) => ({
  read: (settings) => settings["render.mode"].Cel?.[name],
  write: (value, settings) =>
    changeSettings({ "render.mode": { Cel: { ...settings["render.mode"].Cel, [name]: value } } }),
});

/** @type {Record<string, Binding>} */
const SPECIAL_BINDINGS = {
  exposure: { read: () => state.look.exposure, write: setExposure },
  tone_map: { read: () => state.look.tone_map, write: (name) => changeLook({ tone_map: name }) },
  denoise: {
    read: (settings) => settings["film.denoise"] ?? "",
    write: (name) => changeSettings({ "film.denoise": name || null }),
  },
  "camera.aperture": {
    read: (settings) => settings["camera.aperture"],
    write: (radius) => changeSettings({ "camera.aperture": radius, "camera.f_number": null }),
  },
  layer: bindPreference("layer"),
  threads: bindPreference("threads"),
  time_limit: bindPreference("time_limit"),
  bands: bindCelSetting("bands"),
  outlines: bindCelSetting("outlines"),
  width: { read: (settings) => settings["film.size"][0], write: setFilmWidth },
  height: { read: (settings) => settings["film.size"][1], write: setFilmHeight },
  mode: {
    read: (settings) => getVariantName(settings["render.mode"]),
    write: (name) => changeSettings({ "render.mode": name === "Cel" ? { Cel: DEFAULT_CEL_SETTINGS } : name }),
  },
  extent: {
    read: computeViewExtent,
    write: (size) => changeSettings({ "camera.projection": { Orthographic: { size } } }),
  },
  lens: {
    read: (settings) => getVariantName(settings["camera.projection"]),
    write: (name, settings) => {
      const size = Number(formatNumber(computeViewExtent(settings), 4));
      const lensSettings =
        name === "Perspective"
          ? { "camera.fov": Math.min(settings["camera.fov"], 170) }
          : { "camera.aperture": 0, "camera.f_number": null, "camera.vignetting": false };
      changeSettings({
        "camera.projection": name === "Orthographic" ? { Orthographic: { size } } : name,
        ...lensSettings,
      });
    },
  },
};

/** @type {(field: Field) => Binding} */
const getBinding = ({ name }) =>
  SPECIAL_BINDINGS[name] ?? { read: (settings) => settings[name], write: (value) => changeSettings({ [name]: value }) };

/**
 * Fields that are being typed in, which a new status must not overwrite.
 * @type {Set<Field>}
 */
const fieldsBeingEdited = new Set();

/**
 * Applies the field's value, and returns whether its text was valid.
 * @param {Field} field
 */
function commitField(field) {
  /** @type {unknown} */
  let value = field.value;
  if (field instanceof HTMLInputElement && field.type === "checkbox") {
    value = field.checked;
  } else if (field instanceof HTMLInputElement) {
    const { value: number, errorMessage } = parseNumberField(field);
    field.ariaInvalid = String(errorMessage !== "");
    if (errorMessage) {
      showToast(errorMessage, true);
      return false;
    }
    value = number;
  }
  fieldsBeingEdited.delete(field);
  if (state.settings) getBinding(field).write(value, state.settings);
  return true;
}

/** Applies any text that is still being typed, and returns whether all of it was valid. */
export const commitPendingFields = () => [...fieldsBeingEdited].every(commitField);

/**
 * Up and down add the field's `step`, or else double and halve it. An empty field starts at `from`.
 * @param {HTMLInputElement} field
 * @param {number} sign
 */
function stepField(field, sign) {
  const { value } = parseNumberField(field);
  const { step, from } = field.dataset;
  if (from && !value) field.value = from;
  else field.value = formatNumber(step ? Number(value) + sign * Number(step) : Number(value) * 2 ** sign, 12);
  commitField(field);
}

/**
 * @param {Field} field
 * @param {Settings} settings
 */
function updateField(field, settings) {
  if (fieldsBeingEdited.has(field)) return;
  const value = getBinding(field).read(settings) ?? "";
  const text = typeof value === "number" && !Number.isInteger(value) ? formatNumber(value) : String(value);
  if (field instanceof HTMLInputElement && field.type === "checkbox") field.checked = value === true;
  else if (field.value !== text) field.value = text;
  const map = field.name.match(/^(photons\.\w+)\.(count|radius)$/)?.[1];
  if (map) field.disabled = !settings[`${map}.enabled`];
}

/** @param {Field} field */
function connectField(field) {
  if (!(field instanceof HTMLInputElement) || field.type !== "text") {
    return field.addEventListener("input", () => commitField(field));
  }
  Object.assign(field, { autocomplete: "off", spellcheck: false });
  const discardEdit = () => {
    fieldsBeingEdited.delete(field);
    field.ariaInvalid = "false";
    if (state.settings) updateField(field, state.settings);
  };
  field.addEventListener("input", () => fieldsBeingEdited.add(field));
  field.addEventListener("blur", () => (fieldsBeingEdited.has(field) && commitField(field), discardEdit()));
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter") commitField(field);
    if (event.key === "Escape") discardEdit();
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      event.preventDefault();
      stepField(field, event.key === "ArrowUp" ? 1 : -1);
    }
  });
}

/**
 * An empty count shows what the render chose, and the arrow keys start from there.
 * @param {import("./client.js").RenderStatistics} statistics
 * @param {Settings} settings
 */
function showAutomaticCounts({ samples, caustic_photons: caustic, volume_photons: volume }, settings) {
  for (const [map, { emitted }] of Object.entries({ caustic, volume })) {
    const field = getTypedElement(`${map}-count`, HTMLInputElement);
    const automaticCount = settings[field.name] === null && emitted / samples;
    field.placeholder = automaticCount ? `≈ ${formatCount(automaticCount)}` : "auto";
    field.dataset.from = formatNumber(automaticCount || 100_000, 2);
  }
}

export function connectPanel() {
  const panel = getTypedElement("panel", HTMLFieldSetElement);
  const fields = [...panel.querySelectorAll("input"), ...panel.querySelectorAll("select")];
  fields.forEach(connectField);
  observeStatus((status) => {
    const { settings } = state;
    panel.disabled = !settings;
    if (!settings) return;
    const lens = getVariantName(settings["camera.projection"]);
    const conditions = [lens.toLowerCase(), getVariantName(settings["render.mode"]).toLowerCase()];
    if (lens !== "Orthographic") conditions.push("angular");
    for (const element of panel.querySelectorAll("[data-if]")) {
      element.toggleAttribute("hidden", !conditions.includes(element.getAttribute("data-if") ?? ""));
    }
    getTypedElement("fov", HTMLInputElement).max = lens === "Fisheye" ? "360" : "170";
    getTypedElement("threads", HTMLInputElement).placeholder = `all ${status.core_count}`;
    showAutomaticCounts(status.statistics, settings);
    for (const field of fields) updateField(field, settings);
  });
}
