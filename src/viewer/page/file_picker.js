// The dialog that picks a scene or an image under the root directory.

import { getElement, showError, createElement, getTypedElement, setText } from "./dom.js";
import { sendGet } from "./client.js";

const MAX_LISTED_FILES = 300;

/**
 * @param {"scenes" | "images"} kind
 * @param {string} title
 * @param {(name: string) => void} onPick
 */
export async function pickFile(kind, title, onPick) {
  const dialog = getTypedElement("file-picker", HTMLDialogElement);
  const filter = getTypedElement("filter", HTMLInputElement);
  const choices = getElement("choices");
  /** @type {{scenes: string[], images: string[], is_truncated: boolean} | void} */
  const listing = await sendGet("files").then((response) => response.json(), showError);
  if (!listing) return;

  /** @param {string} name */
  const createFileButton = (name) => {
    const fileNameStart = name.lastIndexOf("/") + 1;
    const element = createElement(
      "button",
      createElement("span", name.slice(0, fileNameStart)),
      name.slice(fileNameStart),
    );
    element.onclick = () => (dialog.close(), onPick(name));
    return element;
  };
  const updateList = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const names = listing[kind].filter((name) => words.every((word) => name.toLowerCase().includes(word)));
    choices.replaceChildren(...names.slice(0, MAX_LISTED_FILES).map(createFileButton));
    const notes = [
      names.length === 0 && (filter.value ? "No name matches." : `There are no ${kind} in this directory.`),
      names.length > MAX_LISTED_FILES && `Type to find the other ${names.length - MAX_LISTED_FILES}.`,
      listing.is_truncated && "The directory is too large to list in full.",
    ];
    setText("file-picker-note", notes.filter(Boolean).join(" "));
  };
  dialog.onkeydown = (event) => {
    const focusTargets = [filter, ...choices.querySelectorAll("button")];
    const index = focusTargets.findIndex((target) => target === event.target);
    if (event.key === "ArrowDown") focusTargets[index + 1]?.focus();
    else if (event.key === "ArrowUp") focusTargets[index - 1]?.focus();
    else if (event.key === "Enter" && index === 0) focusTargets[1]?.click();
    else return;
    event.preventDefault();
  };
  filter.oninput = updateList;
  filter.value = "";
  updateList();
  setText("file-picker-title", title);
  dialog.showModal();
}
