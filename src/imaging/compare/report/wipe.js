// Copies the value of each wipe's slider to the CSS variable that wipe.css reads.

for (const slider of document.querySelectorAll("input.wipe-slider")) {
  if (!(slider instanceof HTMLInputElement)) continue;
  slider.addEventListener("input", () => slider.parentElement?.style.setProperty("--wipe", `${slider.value}%`));
  slider.form?.addEventListener("reset", () => slider.parentElement?.style.removeProperty("--wipe"));
}
