"""Translates the world's surface to lights, and its volume to a medium."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..nodes import fields
from ..nodes.evaluator import Evaluator
from ..nodes.fields import Array, Field, Value
from ..nodes.graph import find_output_node
from ..nodes.surfaces import translate_surface
from ..nodes.textures import get_image_fields
from ..nodes.translators import create_evaluator
from ..nodes.volumes import translate_volume
from .sky import convert_sky

BLENDER_FROM_MAP = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
"""An `Environment` has its top at +Y and its middle column at +Z. Blender has these at +Z and +X."""
BAKED_MAP_SIZE = (512, 257)


class _DirectionSource:
    """A `VertexSource` over the texels of an environment map."""

    def read_coordinates(self, space: str) -> Array:
        width, height = BAKED_MAP_SIZE
        azimuth, polar = np.meshgrid((np.arange(width) + 0.5) * 2 * math.pi / width, np.linspace(0, math.pi, height))
        directions = [np.sin(polar) * np.sin(azimuth), np.cos(polar), -np.sin(polar) * np.cos(azimuth)]
        return np.asarray(np.stack(directions, axis=-1).reshape(-1, 3) @ BLENDER_FROM_MAP.T, np.float32)

    def read_attribute(self, name: str) -> Array:
        return np.zeros((math.prod(BAKED_MAP_SIZE), 4), np.float32)


def export_world_lights(world: Any, report: Callable[[str], None]) -> list[dict[str, Any]]:
    if world is None:
        return []
    output = find_output_node(world)
    if output is None:
        return [{"Sky": {"radiance": list(world.color)}}]

    def convert_surface(is_camera_ray: bool) -> tuple[Evaluator, Value]:
        evaluator = create_evaluator(world, report)
        evaluator.is_camera_ray = is_camera_ray
        return evaluator, translate_surface(evaluator, output.get_input("Surface")).emission

    evaluator, lighting = convert_surface(is_camera_ray=False)
    if not evaluator.uses_ray_type:
        return _convert_radiance(evaluator, lighting, "All")
    return _convert_radiance(evaluator, lighting, "Secondary") + _convert_radiance(*convert_surface(True), "Primary")


def export_world_medium(world: Any, report: Callable[[str], None]) -> dict[str, Any] | None:
    output = find_output_node(world) if world else None
    return translate_volume(create_evaluator(world, report), output.get_input("Volume")) if output else None


def _convert_radiance(evaluator: Evaluator, value: Value, visibility: str, gain: Any = 1.0) -> list[dict[str, Any]]:
    """Returns the lights whose sum is `gain` times `value`."""
    if isinstance(value, fields.Product):
        for factor, other in ((value.a, value.b), (value.b, value.a)):
            if (constant := fields.get_constant(factor)) is not None:
                return _convert_radiance(evaluator, other, visibility, gain * constant)
    if isinstance(value, fields.Mix) and (amount := fields.get_constant(value.amount)) is not None:
        weight = np.clip(amount, 0, 1)
        first = _convert_radiance(evaluator, value.a, visibility, gain * (1 - weight))
        return first + _convert_radiance(evaluator, value.b, visibility, gain * weight)
    match value:
        case Field(domain=fields.ImageDomain(coordinates=coordinates)):
            rotation = np.linalg.pinv(coordinates.matrix[:3, :3]) @ BLENDER_FROM_MAP
            transform = {"matrix": np.pad(rotation, ((0, 0), (0, 1)))}
            source = {"file": get_image_fields(value, is_color=True)["file"], "transform": transform}
        case Field(domain=fields.VertexDomain()):
            texels = np.maximum(value.compute_values(_DirectionSource()), 0).reshape(*BAKED_MAP_SIZE[::-1], 3)
            source = {"file": texels, "transform": {"matrix": np.pad(BLENDER_FROM_MAP, ((0, 0), (0, 1)))}}
        case Field(domain=fields.SkyDomain(node=node)):
            evaluator.report_node(node, "is replaced by a similar sky model")
            daylight = convert_sky(node.data, np.maximum(gain * value.compute_values(None), 0))
            return [{"Daylight": daylight | {"visibility": visibility}}]
        case _:
            if fields.get_constant(value) is None:
                evaluator.report(f'World "{evaluator.owner.name}": a texture is replaced by its mean')
            radiance = np.maximum(gain * fields.estimate_mean(value), 0)
            if visibility == "All":
                return [{"Sky": {"radiance": radiance}}]
            return [{"Environment": {"file": np.tile(radiance, (2, 4, 1)), "visibility": visibility}}]
    return [{"Environment": source | {"strength": np.maximum(gain, 0), "visibility": visibility}}]
