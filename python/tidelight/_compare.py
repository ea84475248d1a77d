"""Reads and compares images."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

ImageSource: TypeAlias = str | os.PathLike[str] | ArrayLike


@dataclass(frozen=True, eq=False)
class Comparison:
    """The metrics of `tidelight compare`, its `explanation` of the difference, and the FLIP error of each pixel."""

    relmse: float
    rmse: float
    psnr: float
    ssim: float
    flip: float
    mean_ratio: float
    explanation: str
    flip_map: NDArray[np.float32] = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    """The other fields of `tidelight compare --json`."""


def convert_image_source(source: ImageSource) -> str | ArrayLike:
    return os.fspath(source) if isinstance(source, os.PathLike) else source


def compare(test: ImageSource, reference: ImageSource) -> Comparison:
    """Measures `test` against `reference`. Each is a `Result`, an array of linear floats, or an image file."""
    details = _native.compare_images(convert_image_source(test), convert_image_source(reference))
    values = {item.name: details.pop(item.name) for item in fields(Comparison) if item.name != "details"}
    return Comparison(**values, details=details)


def read_image(path: str | os.PathLike[str]) -> NDArray[np.float32]:
    """Reads an image file as linear floats, in the layout of `Result.image`."""
    return _native.read_image(os.fspath(path))
