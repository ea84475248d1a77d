"""Error metrics of an image against a benchmark scene's reference."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import OpenEXR
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Image = NDArray[np.float64]
"""Linear RGB, indexed by row, column and channel."""

BLOCK_COLUMNS = 8
BLOCK_ROWS = 6


def read_exr(path: Path) -> Image:
    with OpenEXR.File(str(path), separate_channels=True) as file:
        return np.dstack([file.channels()[name].pixels for name in "RGB"]).astype(np.float64)


def get_neighborhoods(image: Image, radius: int = 1) -> Image:
    """Returns the window of the given `radius` around each value, as two additional axes."""
    padded = np.pad(image, ((radius, radius), (radius, radius), (0, 0)), "edge")
    return sliding_window_view(padded, (2 * radius + 1, 2 * radius + 1), (0, 1))


def apply_box_filter(image: Image, radius: int) -> Image:
    return np.asarray(get_neighborhoods(image, radius).mean((-2, -1)))


@dataclass(frozen=True)
class Fidelity:
    """Measures of bias and blur that are insensitive to noise."""

    mean: float
    """The relative error of the whole image, in its worst colour channel."""
    block: float
    """The same for the worst block."""
    detail: float
    """The retained fraction of the reference's features of 3 to 9 pixels. Blur lowers it; noise does not."""

    def is_within_tolerance(self) -> bool:
        return abs(self.mean) <= 0.02 and self.block <= 0.08 and self.detail >= 0.8


class Reference:
    """Two independent estimates a and b. E[(x - a)(x - b)] is the squared error of x without their variance."""

    def __init__(self, directory: Path) -> None:
        self.a = read_exr(directory / "reference-a.exr")
        self.b = read_exr(directory / "reference-b.exr")
        self.image: Image = (self.a + self.b) / 2
        self._local_max = get_neighborhoods(self.image).max((-2, -1))
        self._weight = 1 / (apply_box_filter(self.image, 1) ** 2 + 0.01)

    def compute_pixel_errors(self, image: Image) -> Image:
        """Returns the relative squared error per value. Fireflies are clamped, so that no single pixel dominates."""
        clamped = np.minimum(image, 4 * self._local_max + 0.1)
        return np.asarray((clamped - self.a) * (clamped - self.b) * self._weight)

    def compute_error(self, image: Image) -> float:
        return float(self.compute_pixel_errors(image).mean())

    def scale_to_best_brightness(self, image: Image) -> Image:
        """Applies the gain that minimises the error, so that a baseline's units cannot count against it."""
        return min((image * float(gain) for gain in np.geomspace(2 / 3, 1.5, 41)), key=self.compute_error)

    def compute_fidelity(self, image: Image) -> Fidelity:
        actual = self._compute_block_means(image)
        expected = self._compute_block_means(self.image)
        mean_errors = actual.mean((0, 1)) / np.maximum(expected.mean((0, 1)), 1e-9) - 1
        blocks = np.abs(actual - expected) / (expected + 0.1 * np.median(expected) + 1e-3)
        features, a, b = (self._apply_band_pass(each) for each in (image, self.a, self.b))
        return Fidelity(
            float(mean_errors[np.abs(mean_errors).argmax()]),
            float(blocks.max()),
            float((features * a).sum() / (b * a).sum()),
        )

    def _mask_highlights(self, image: Image) -> Image:
        """Zeroes emitters and specular highlights, whose variance and filter dependence would dominate a mean."""
        local_max = self._local_max.max(-1, keepdims=True)
        return np.where(local_max > 10 * np.median(self.image) + 3, 0, np.minimum(image, 4 * local_max + 1))

    def _compute_block_means(self, image: Image) -> Image:
        bands = np.array_split(self._mask_highlights(image), BLOCK_ROWS)
        return np.array([[block.mean((0, 1)) for block in np.array_split(band, BLOCK_COLUMNS, 1)] for band in bands])

    def _apply_band_pass(self, image: Image) -> Image:
        mask = get_neighborhoods(self._mask_highlights(np.ones_like(image)), 4).min((-2, -1))
        scale = apply_box_filter(self._mask_highlights(self.image), 4) + 0.1
        image = self._mask_highlights(image)
        return np.asarray(mask * (apply_box_filter(image, 1) - apply_box_filter(image, 4)) / scale)
