// Parses the text of a number box according to the quantity that it holds.

import { SI_PREFIXES } from "./format.js";
import { state } from "./client.js";

/**
 * @typedef {{getSuffixes: () => Record<string, number>, message: string}} Quantity
 *   The factor of each lower-case suffix, and the error message for invalid text.
 */

/** @type {Record<string, Quantity>} */
const QUANTITIES = {
  number: { getSuffixes: () => ({}), message: "Enter a number without a unit, such as 0.5." },
  length: { getSuffixes: () => ({}), message: "Enter a length in scene units, without a suffix, such as 0.05." },
  count: {
    getSuffixes: () => Object.fromEntries(SI_PREFIXES.map((prefix, index) => [prefix.toLowerCase(), 1000 ** index])),
    message: "Enter a whole number from 1 up, such as 64, 200k or 1e6.",
  },
  time: { getSuffixes: () => state.status?.time_units ?? {}, message: "Enter a time, such as 250ms, 90s, 5m or 1h." },
};

/**
 * Returns the value of `field`, or null if it is blank. `errorMessage` is "" if the text is valid; only a field with a
 * placeholder may be blank.
 * @param {HTMLInputElement} field
 * @returns {{value: number | null, errorMessage: string}}
 */
export function parseNumberField(field) {
  const quantity = QUANTITIES[field.dataset.quantity ?? "number"];
  const text = field.value.trim().toLowerCase();
  if (text === "") return { value: null, errorMessage: field.placeholder ? "" : quantity.message };
  // Underscores, and spaces before groups of three digits, are separators.
  const [, digits, suffix] = text.replace(/_|\s(?=\d{3}\b)/g, "").match(/^(.*[\d.])\s*([a-z]*)$/) ?? [];
  const factor = suffix ? quantity.getSuffixes()[suffix] : 1;
  const number = Number(digits) * factor;
  const isCount = quantity === QUANTITIES.count;
  const isValid = Number.isFinite(number) && (!isCount || number >= 1);
  return { value: isCount ? Math.round(number) : number, errorMessage: isValid ? "" : quantity.message };
}
