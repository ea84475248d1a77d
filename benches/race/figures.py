"""Plots of the benchmark results, for the documentation."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from measurement import SceneResult
from score import Image

COLORS = {"Tidelight": "#0072b2", "LuxCoreRender": "#d55e00", "Mitsuba 3": "#009e73"}
CROP_WIDTH, CROP_HEIGHT = 96, 56
MAX_COLUMN_COUNT = 4


def plot_errors(results: list[SceneResult], path: Path) -> None:
    """Plots relative MSE against time, one log-log plot per scene."""
    columns = min(len(results), MAX_COLUMN_COUNT)
    rows = math.ceil(len(results) / columns)
    figure = Figure(figsize=(3 * columns, 2.7 * rows), layout="constrained")
    for index, result in enumerate(results):
        axes = figure.add_subplot(rows, columns, index + 1)
        for curve in [result.tidelight, *result.baselines]:
            axes.loglog(curve.times, curve.errors, "o-", markersize=3, color=COLORS[curve.name], label=curve.name)
        axes.axhline(result.best_baseline.errors[-1], color="grey", linestyle=":", linewidth=1)
        axes.set(title=f"{result.name}: {result.speedup:.1f}x speedup", xlabel="seconds")
        axes.set_ylabel("" if index % columns else "relative MSE")
        axes.grid(alpha=0.25)
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=100)


def find_highest_contrast_crop(image: Image) -> tuple[slice, slice]:
    """Returns the crop with the largest sum of gradients. Pass the reference, so that no renderer is favoured."""
    encoded = encode_srgb(image)
    contrast = np.abs(np.diff(encoded, axis=0))[:, 1:] + np.abs(np.diff(encoded, axis=1))[1:]
    rows, columns = (
        range(0, side - crop, 8) for side, crop in zip(image.shape, (CROP_HEIGHT, CROP_WIDTH), strict=False)
    )
    windows = [(slice(y, y + CROP_HEIGHT), slice(x, x + CROP_WIDTH)) for y in rows for x in columns]
    return max(windows, key=lambda window: float(contrast[window].sum()))


def encode_srgb(image: Image) -> Image:
    linear = np.clip(image, 0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def plot_crops(results: list[SceneResult], path: Path) -> None:
    """Plots equal-time crops of the best baseline and Tidelight beside the reference."""
    figure = Figure(figsize=(8.4, 1.9 * len(results)), layout="constrained")
    for row, result in enumerate(results):
        window = find_highest_contrast_crop(result.reference.image)
        panels = [
            (f"{curve.name}, {result.seconds:g} s: {curve.errors[-1]:.2g}", curve.image)
            for curve in (result.best_baseline, result.tidelight)
        ]
        for column, (title, image) in enumerate([*panels, (f"{result.name}: reference", result.reference.image)]):
            axes = figure.add_subplot(len(results), 3, 3 * row + column + 1)
            axes.imshow(encode_srgb(image[window]), interpolation="nearest")
            axes.set_title(title, fontsize="medium")
            axes.set_axis_off()
    figure.savefig(path, dpi=100)
