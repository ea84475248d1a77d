// Zoom, pan, exposure and pixel readout for each viewer of a comparison report. The style sheets do the wipe and flicker.

/** A linear value is stored as a sign bit and a 15-bit logarithm. Code 0 means black. */
const CODE_OF_ONE = 16384;
const CODE_OF_INFINITY = 0x7ffe;
const CODE_OF_NAN = 0x7fff;
const SIGN_BIT = 0x8000;
/** The part of the stage that a region fills when it is zoomed to. */
const REGION_FILL_FRACTION = 0.7;
/** The pixels that an arrow key moves with Shift held. */
const LARGE_STEP = 10;
/** @type {Record<string, number[] | undefined>} */
const ARROW_STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, number | undefined>} */
const ZOOM_KEY_DOUBLINGS = { "+": 1, "=": 1, "-": -1 };

/**
 * Returns the element under `root` that matches `selector`.
 * @template {Element} T
 * @param {Element} root
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function queryElement(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the viewer has no ${selector}`);
  return element;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {number} linear */
function encodeSrgb(linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
}

/**
 * @param {number} code
 * @param {number} codesPerStop
 */
function decodeLogValue(code, codesPerStop) {
  const magnitude = code & ~SIGN_BIT;
  const sign = code & SIGN_BIT ? -1 : 1;
  if (magnitude === CODE_OF_NAN) return NaN;
  if (magnitude === CODE_OF_INFINITY) return sign * Infinity;
  return magnitude && sign * 2 ** ((magnitude - CODE_OF_ONE) / codesPerStop);
}

/**
 * Returns the left, top, width and height of a region's outline, in pixels.
 * @param {HTMLElement} outline
 */
function getBounds(outline) {
  return (outline.dataset.bounds ?? "").split(" ").map(Number);
}

/** One image: its linear values, and the canvas that shows it. */
class HdrImage {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} codesPerStop
   */
  static async decode(canvas, codesPerStop) {
    const text = atob(canvas.dataset.values ?? "");
    const packed = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    const count = bytes.length / 2;
    const codes = new Uint16Array(count).map((_, index) => (bytes[index] << 8) | bytes[count + index]);
    return new HdrImage(canvas, codes, codesPerStop);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Uint16Array} codes red, green and blue, row by row
   * @param {number} codesPerStop
   */
  constructor(canvas, codes, codesPerStop) {
    this.canvas = canvas;
    this.codes = codes;
    this.linearValues = new Float64Array(2 * SIGN_BIT).map((_, code) => decodeLogValue(code, codesPerStop));
    this.stops = NaN;
  }

  /** @param {number} stops */
  setExposure(stops) {
    if (stops === this.stops) return;
    this.stops = stops;
    const srgbTable = Uint8ClampedArray.from(
      this.linearValues,
      (linearValues) => 255 * encodeSrgb(linearValues * 2 ** stops),
    );
    const image = new ImageData(this.canvas.width, this.canvas.height);
    const { codes } = this;
    const bytes = image.data.fill(255);
    for (let from = 0, to = 0; from < codes.length; from += 3, to += 4) {
      bytes[to] = srgbTable[codes[from]];
      bytes[to + 1] = srgbTable[codes[from + 1]];
      bytes[to + 2] = srgbTable[codes[from + 2]];
    }
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  formatPixel(x, y) {
    const start = 3 * (y * this.canvas.width + x);
    return Array.from(this.codes.subarray(start, start + 3), (code) => this.linearValues[code].toPrecision(3)).join(
      ", ",
    );
  }
}

/** The controls of one comparison. Positions are [x, y] in fractions of the stage or of the image. */
class Viewer {
  /**
   * @param {HTMLFormElement} form
   * @param {HdrImage} test
   * @param {HdrImage} reference
   */
  constructor(form, test, reference) {
    this.form = form;
    this.test = test;
    this.reference = reference;
    this.stage = queryElement(form, ".stage", HTMLElement);
    this.exposure = queryElement(form, "[name=exposure]", HTMLInputElement);
    this.zoom = queryElement(form, "[name=zoom]", HTMLInputElement);
    this.scale = 1;
    /** The image position at the stage's top left corner. */
    this.corner = [0, 0];
    /** @type {number[] | null} The image position that is being dragged. */
    this.dragAnchor = null;
    this.size = [test.canvas.width, test.canvas.height];
    /** The column and row whose values are shown. */
    this.pixel = this.size.map((side) => Math.floor(side / 2));
    this.cursor = queryElement(form, ".cursor", HTMLElement);
    this.outlines = Array.from(form.querySelectorAll(".region")).filter((outline) => outline instanceof HTMLElement);
  }

  addListeners() {
    const { form, stage } = this;
    form.addEventListener("input", () => this.zoomAbout([0.5, 0.5], 0));
    // The controls return to their defaults only after this event.
    form.addEventListener("reset", () => setTimeout(() => this.zoomAbout([0.5, 0.5], 0)));
    stage.addEventListener("dblclick", (event) =>
      this.zoomAbout(this.getStagePosition(event), event.shiftKey ? -1 : 1),
    );
    stage.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomAbout(this.getStagePosition(event), clamp(-event.deltaY / 100, -0.5, 0.5));
    });
    stage.addEventListener("pointerdown", (event) => {
      if (event.target instanceof HTMLInputElement || event.target instanceof HTMLButtonElement) return;
      this.dragAnchor = this.toImagePosition(this.getStagePosition(event));
      stage.setPointerCapture(event.pointerId);
    });
    stage.addEventListener("lostpointercapture", () => (this.dragAnchor = null));
    stage.addEventListener("pointermove", (event) => this.handlePointerMove(this.getStagePosition(event)));
    stage.addEventListener("keydown", (event) => this.handleKey(event));
    for (const outline of this.outlines) outline.addEventListener("click", () => this.zoomToRegion(outline));
    new ResizeObserver(() => this.updateView()).observe(stage);
  }

  /** @param {MouseEvent} event */
  getStagePosition(event) {
    const box = this.stage.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  }

  /** @param {number[]} stagePosition */
  toImagePosition(stagePosition) {
    return stagePosition.map((fraction, axis) => this.corner[axis] + fraction / this.scale);
  }

  /**
   * Pans so that `imagePosition` lies at `stagePosition`, as far as the edges allow.
   * @param {number[]} imagePosition
   * @param {number[]} stagePosition
   */
  panTo(imagePosition, stagePosition) {
    this.corner = imagePosition.map((fraction, axis) =>
      clamp(fraction - stagePosition[axis] / this.scale, 0, 1 - 1 / this.scale),
    );
  }

  /**
   * @param {number[]} stagePosition
   * @param {number} doublings added to the zoom slider
   */
  zoomAbout(stagePosition, doublings) {
    const anchor = this.toImagePosition(stagePosition);
    this.zoom.valueAsNumber += doublings;
    this.scale = 2 ** this.zoom.valueAsNumber;
    this.panTo(anchor, stagePosition);
    this.updateView();
  }

  /** @param {number[]} stagePosition where the pointer is */
  handlePointerMove(stagePosition) {
    if (this.dragAnchor) this.panTo(this.dragAnchor, stagePosition);
    this.cursor.hidden = true;
    this.selectPixel(this.toImagePosition(stagePosition).map((fraction, axis) => Math.floor(fraction * this.size[axis])));
    this.updateView();
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const step = ARROW_STEPS[event.key];
    const doublings = ZOOM_KEY_DOUBLINGS[event.key];
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (hasModifier || event.target instanceof HTMLInputElement || !(step ?? doublings)) return;
    event.preventDefault();
    const distance = event.shiftKey ? LARGE_STEP : 1;
    this.selectPixel(this.pixel.map((coordinate, axis) => coordinate + distance * (step?.[axis] ?? 0)));
    this.cursor.hidden = false;
    this.centerSelectedPixel(this.zoom.valueAsNumber + (doublings ?? 0));
  }

  /** @param {HTMLElement} outline */
  zoomToRegion(outline) {
    const [left, top, width, height] = getBounds(outline);
    this.selectPixel([left + width / 2, top + height / 2].map(Math.floor));
    this.centerSelectedPixel(Math.log2(REGION_FILL_FRACTION * Math.min(this.size[0] / width, this.size[1] / height)));
  }

  /** @param {number} doublings the new value of the zoom slider */
  centerSelectedPixel(doublings) {
    this.zoom.valueAsNumber = doublings;
    this.scale = 2 ** this.zoom.valueAsNumber;
    this.panTo(
      this.pixel.map((coordinate, axis) => (coordinate + 0.5) / this.size[axis]),
      [0.5, 0.5],
    );
    this.updateView();
  }

  /** @param {number[]} pixel a column and a row, which are clamped to the image */
  selectPixel(pixel) {
    this.pixel = pixel.map((coordinate, axis) => clamp(coordinate, 0, this.size[axis] - 1));
    const [x, y] = this.pixel;
    queryElement(this.form, ".readout", HTMLElement).textContent =
      `Pixel (${x}, ${y}): test ${this.test.formatPixel(x, y)}; reference ${this.reference.formatPixel(x, y)}`;
  }

  /**
   * @param {HTMLElement} overlay
   * @param {number[]} bounds the left, top, width and height that it covers, in pixels
   */
  positionOverlay(overlay, bounds) {
    ["left", "top", "width", "height"].forEach((property, index) => {
      const fraction = bounds[index] / this.size[index % 2] - (this.corner[index] ?? 0);
      overlay.style.setProperty(property, `${100 * this.scale * fraction}%`);
    });
  }

  updateView() {
    const { form, stage, scale, corner } = this;
    const stops = this.exposure.valueAsNumber;
    this.test.setExposure(stops);
    this.reference.setExposure(stops);
    form.dataset.mode = queryElement(form, "[name=mode]:checked", HTMLInputElement).value;
    stage.style.setProperty("--view", `scale(${scale}) translate(${-100 * corner[0]}%, ${-100 * corner[1]}%)`);
    this.positionOverlay(this.cursor, [...this.pixel, 1, 1]);
    for (const outline of this.outlines) this.positionOverlay(outline, getBounds(outline));
    queryElement(form, ".stops", HTMLOutputElement).textContent = `${stops > 0 ? "+" : ""}${stops} EV`;
    const magnification = (scale * stage.clientWidth) / this.test.canvas.width;
    queryElement(form, ".scale", HTMLOutputElement).textContent = `${Math.round(100 * magnification)}%`;
  }
}

/** @param {HTMLFormElement} form */
async function initializeViewer(form) {
  const [test, reference] = await Promise.all(
    [".test canvas", ".reference canvas"].map((selector) =>
      HdrImage.decode(queryElement(form, selector, HTMLCanvasElement), Number(form.dataset.codesPerStop)),
    ),
  );
  new Viewer(form, test, reference).addListeners();
}

// A report on a directory may hold many large images, so each is decoded only when it scrolls into view.
const observer = new IntersectionObserver((entries) => {
  for (const { isIntersecting, target } of entries) {
    if (!isIntersecting || !(target instanceof HTMLFormElement)) continue;
    observer.unobserve(target);
    void initializeViewer(target);
  }
});
document.querySelectorAll(".viewer").forEach((form) => observer.observe(form));
