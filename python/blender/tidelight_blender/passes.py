"""Maps Tidelight's layers to Blender's render passes."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .nodes.fields import Array

BACKGROUND_DEPTH = 1e10


@dataclass(frozen=True)
class RenderPass:
    name: str
    layer: str
    channels: str
    socket_type: str
    view_layer_property: str | None = None
    """The property that enables one of Blender's own passes."""


PASSES = (
    RenderPass("Depth", "depth", "Z", "VALUE", "use_pass_z"),
    RenderPass("Position", "position", "XYZ", "VECTOR", "use_pass_position"),
    RenderPass("Normal", "normal", "XYZ", "VECTOR", "use_pass_normal"),
    RenderPass(
        "Object Index" if bpy.app.version >= (5, 0) else "IndexOB",
        "object_index",
        "X",
        "VALUE",
        "use_pass_object_index",
    ),
    *(
        RenderPass(name.capitalize(), name, "RGB", "COLOR")
        for name in ("direct", "indirect", "caustic", "volume", "albedo")
    ),
)


def list_enabled_passes(scene: Any, view_layer: Any) -> list[RenderPass]:
    def is_enabled(item: RenderPass) -> Any:
        name = item.view_layer_property
        return scene.tidelight.use_light_passes if name is None else getattr(view_layer, name)

    return list(filter(is_enabled, PASSES))


def convert_layer(layer: str, values: Array, pass_indices: list[int]) -> Array:
    """Returns `values` in the conventions of Cycles."""
    if layer == "depth":
        return np.where((values > 0) & np.isfinite(values), values, BACKGROUND_DEPTH)
    if layer == "object_index":
        return np.array([0, *pass_indices, 0]).take(values.astype(int), mode="clip")
    return values


def convert_to_rgba(image: Array) -> Array:
    return image if image.shape[2] == 4 else np.pad(image, ((0, 0), (0, 0), (0, 1)), constant_values=1)


def write_pass(render_pass: Any, values: Array) -> None:
    """`values` has its top row first, and Blender its bottom row."""
    render_pass.rect.foreach_set(np.ascontiguousarray(values[::-1], np.float32).ravel())
