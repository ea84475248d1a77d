"""The result of a render."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native


class Result:
    """A rendered image with its layers and statistics. Jupyter displays it, and `numpy.asarray` returns its image."""

    def __init__(self, rendered: _native.Rendered) -> None:
        self._rendered = rendered

    @cached_property
    def image(self) -> NDArray[np.float32]:
        """Linear RGB of shape (H, W, 3), top row first. With `film.transparent`, premultiplied RGBA."""
        return self._rendered.get_image()

    @cached_property
    def layers(self) -> dict[str, NDArray[np.float32]]:
        """Arrays of shape (H, W) or (H, W, C) by name. Empty unless the render had `layers=True`."""
        return self._rendered.get_layers()

    @property
    def world_to_camera(self) -> NDArray[np.float64]:
        """A 4x4 matrix for column vectors. In camera space, x points right in the image, y up and z forward."""
        return np.array(self._rendered.get_camera_matrices()[0], np.float64).T

    @property
    def world_to_ndc(self) -> NDArray[np.float64] | None:
        """After division by w, the image spans (0, 0) at the top left to (1, 1). None for a fisheye."""
        matrix = self._rendered.get_camera_matrices()[1]
        return None if matrix is None else np.array(matrix, np.float64).T

    @property
    def attributes(self) -> dict[str, str]:
        """The text attributes of the EXR header: the settings and the Cryptomatte manifests."""
        return self._rendered.get_attributes()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The statistics that `tidelight render --json` prints."""
        return self._rendered.get_summary()

    @property
    def warnings(self) -> list[str]:
        """What was skipped or replaced, and whether samples were discarded."""
        return self._rendered.get_warnings()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the image as rendered, in the format of the extension of `path`. An EXR file includes the layers."""
        self._rendered.save(path)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.image.astype(dtype or np.float32, copy=bool(copy))

    def __repr__(self) -> str:
        width, height = self.summary["size"]
        return f"<tidelight.Result {width}x{height}, {self.summary['samples']:.4g} samples per pixel>"

    def _repr_png_(self) -> bytes:
        return self._rendered.encode_png()
