"""Converts values to texture descriptions, and records what these need from a mesh."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import fields
from .fields import Array, Coordinates, Field, Value

MAX_UINT16 = 65535
COLOR_FIELDS = {"color", "emission", "normals", "reflection", "sheen_color", "specular_color"}


@dataclass
class TextureConverter:
    """A mesh has one UV map, one object space and one vertex colour. The first texture to need each gets it."""

    report: Callable[[str], None]
    uv_name: str | None = None
    """Empty for the mesh's default UV map."""
    solid_coordinates: Coordinates | None = None
    """The mesh must be given in these coordinates."""
    vertex_colors: Field | None = None

    def convert_description(self, description: Any, key: str = "") -> Any:
        """Returns `description` with each `Value` replaced by a texture."""
        if isinstance(description, dict):
            return {name: self.convert_description(item, name) for name, item in description.items()}
        return self.convert_value(description, key in COLOR_FIELDS) if isinstance(description, Value) else description

    def convert_value(self, value: Value, is_color: bool) -> Any:
        if isinstance(value, fields.Mix):
            a, b = (self.convert_value(part, is_color) for part in (value.a, value.b))
            return {"Mix": {"a": a, "b": b, "amount": self.convert_value(value.amount, is_color=False)}}
        if isinstance(value, fields.Product):
            return {"Product": [self.convert_value(part, is_color) for part in (value.a, value.b)]}
        match domain := value.domain:
            case fields.ImageDomain():
                settings = {"wrap": domain.wrap, "filter": domain.filter, **self._convert_mapping(domain.coordinates)}
                return {"Image": {**get_image_fields(value, is_color), **settings}}
            case fields.CheckerDomain():
                a, b = np.maximum(value.compute_values(None), 0).tolist()
                return {"Checker": {"a": a, "b": b, **self._convert_mapping(domain.coordinates, is_solid=True)}}
            case fields.NoiseDomain():
                mapping = self._convert_mapping(domain.coordinates, is_solid=True)
                return {"Noise": {**_fit_noise_colors(value), "octaves": domain.octave_count, **mapping}}
            case fields.VertexDomain() if self.vertex_colors in (None, value):
                if value.uses_coordinates:
                    self.report("a function of coordinates is evaluated at the vertices, and interpolated")
                self.vertex_colors = value
                return "VertexColor"
            case fields.VertexDomain():
                self.report("only one input can vary by vertex; the others are constant")
        return np.maximum(fields.estimate_mean(value), 0).tolist()

    def request_uv_map(self, name: str) -> None:
        if self.uv_name is None:
            self.uv_name = name
        elif name != self.uv_name and name and self.uv_name:
            self.report(f'only one UV map can be used; "{self.uv_name}" replaces "{name}"')

    def _convert_mapping(self, coordinates: Coordinates, is_solid: bool = False) -> dict[str, Any]:
        if coordinates.is_uv:
            self.request_uv_map(coordinates.space.removeprefix("uv:"))
            return {"mapping": "Uv", "scale": 1, "uv_transform": coordinates.matrix[:2, [0, 1, 3]]}
        if self.solid_coordinates is None:
            is_invertible = np.linalg.cond(coordinates.matrix[:3, :3]) < 1e4
            self.solid_coordinates = coordinates if is_invertible else Coordinates(coordinates.space)
        # The renderer transforms x and y together, and only scales z.
        relative = coordinates.matrix @ np.linalg.inv(self.solid_coordinates.matrix)
        ignored = [*relative[:2, 2], *(relative[2, [0, 1, 3]] if is_solid else [])]
        if coordinates.space != self.solid_coordinates.space or not np.allclose(ignored, 0, atol=1e-4):
            self.report("the mapping of a texture is approximated, because another has different 3D coordinates")
        scale = max(abs(relative[2, 2]), 1e-6) if is_solid else 1
        return {"mapping": "Solid", "scale": scale, "uv_transform": relative[:2, [0, 1, 3]] / scale}


def get_image_fields(value: Field, is_color: bool) -> dict[str, Any]:
    """Returns the `file` of an image field, and how to decode it."""
    if value.get_image_fields and not (is_color and value.is_luminance):
        return value.get_image_fields()
    pixels = np.maximum(value.compute_values(None)[::-1], 0)
    is_environment = isinstance(value.domain, fields.ImageDomain) and value.domain.is_environment
    if pixels.max() <= 1 and not is_environment:
        pixels = (pixels * MAX_UINT16 + 0.5).astype(np.uint16)
    return {"file": pixels, "encoding": "Linear"}


def _fit_noise_colors(value: Field) -> dict[str, Any]:
    """Returns the colours `a` and `b` of the least-squares line through `value`, with its mean and none below 0."""
    mean: Array = np.maximum(fields.estimate_mean(value), 0)
    offsets = fields.NOISE_LEVELS - 0.5
    weights = fields.NOISE_PROBABILITIES * offsets
    half_range = np.clip(weights @ value.compute_values(None) / (weights @ offsets) / 2, -mean, mean)
    return {"a": (mean - half_range).tolist(), "b": (mean + half_range).tolist()}
