// DOM helpers. Text from files is always inserted as text, never as markup.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function getTypedElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id */
export const getElement = (id) => getTypedElement(id, HTMLElement);

/** @param {string} id */
export const getButton = (id) => getTypedElement(id, HTMLButtonElement);

/**
 * Skips equal text, so that a selection in it is preserved.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  const element = getTypedElement(id, Element);
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 */
export function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

const TOAST_DURATION_MS = 3500;
const ERROR_TOAST_DURATION_MS = 8000;
let toastTimer = 0;

/**
 * Shows a message for a few seconds.
 * @param {string} text
 */
export function showToast(text, isError = false) {
  setText("toast", text);
  getElement("toast").classList.toggle("error", isError);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText("toast", ""), isError ? ERROR_TOAST_DURATION_MS : TOAST_DURATION_MS);
}

/** @param {unknown} error */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const showError = (error) => showToast(getErrorMessage(error), true);
