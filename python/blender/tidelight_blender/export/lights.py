"""Translates lights."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..nodes import fields
from ..nodes.fields import Array
from ..nodes.graph import find_output_node
from ..nodes.operations import apply_smoothstep
from ..nodes.surfaces import translate_surface
from ..nodes.translators import create_evaluator
from .camera import intersects_frustum

MIN_RADIUS = 1e-4
SPHERE_HULL = math.sqrt(3) * np.vstack([np.identity(3), -np.identity(3)])
"""The corners of an octahedron around the unit sphere."""
EMITTER_MATERIAL_NAME = "Light"
EMITTER_MATERIAL: dict[str, Any] = {"Mask": {"opacity": 0}}
"""An `Invisible` sheet would be the boundary of a vacuum."""


@dataclass
class LightExporter:
    """A light that Cycles hides from the camera still shows in mirrors, which no `visibility` expresses.

    So only the lights that `camera` would see are hidden, from the camera and from smooth mirrors alike.
    """

    camera: dict[str, Any] | None
    """None in the viewport, where the camera moves freely."""
    aspect_ratio: float
    report: Callable[[str], None]
    lights: list[dict[str, Any]] = field(default_factory=list)
    emitters: list[dict[str, Any]] = field(default_factory=list)
    """The objects for area lights, and for point lights that must be hidden."""

    def add_light(self, item: Any, matrix: Array) -> None:
        light = item.data
        power = self._compute_power(light)
        if not power.any() or abs(np.linalg.det(matrix)) == 0:
            return
        if not light.use_shadow:
            self.report(f'Light "{light.name}": it casts shadows')
        axis = matrix[:3, 2] / np.linalg.norm(matrix[:3, 2])
        if light.type == "SUN":
            self._add_sun(item, power, axis)
        elif light.type == "AREA":
            self._add_area_light(item, power, matrix)
        else:
            self._add_point_light(item, power, matrix[:3, 3], axis)

    def show_suns(self) -> None:
        """Makes the suns visible. On smooth surfaces their glitter matters more than their disc in the sky."""
        for light in self.lights:
            light.get("Sun", {}).pop("visibility", None)

    def _compute_power(self, light: Any) -> Array:
        power = np.array(light.color) * light.energy * 2**light.exposure
        if light.use_temperature:
            power *= light.temperature_color
        if (output := find_output_node(light)) is not None:
            emission = translate_surface(create_evaluator(light, self.report), output.get_input("Surface")).emission
            if fields.get_constant(emission) is None:
                self.report(f'Light "{light.name}": its textures are replaced by their mean')
            power *= fields.estimate_mean(emission)
        if power.min() < 0:
            self.report(f'Light "{light.name}": negative power is not supported')
        return np.asarray(np.maximum(power, 0))

    def _choose_visibility(self, item: Any, points: Array) -> str:
        is_in_view = self.camera is None or intersects_frustum(self.camera, self.aspect_ratio, points)
        return "Secondary" if is_in_view and not item.visible_camera else "All"

    def _add_sun(self, item: Any, irradiance: Array, direction: Array) -> None:
        light = item.data
        if not light.normalize and light.angle > 0:
            irradiance = irradiance * math.pi * math.sin(light.angle / 2) ** 2
        offsets = SPHERE_HULL * math.sin(light.angle / 2)
        visibility = self._choose_visibility(item, np.pad(direction + offsets, ((0, 0), (0, 1))))
        sun = {"direction": direction, "irradiance": irradiance, "angle": min(math.degrees(light.angle), 180)}
        self.lights.append({"Sun": sun | {"visibility": visibility}})

    def _add_point_light(self, item: Any, power: Array, position: Array, axis: Array) -> None:
        light = item.data
        radius = light.shadow_soft_size if light.shadow_soft_size >= MIN_RADIUS else 0
        if not light.normalize:
            power = power * 4 * (math.pi * radius**2 if radius > 0 else 1)
        intensity = power / (4 * math.pi)
        point = {"position": position, "intensity": intensity, "radius": radius}
        hull = np.pad(position + radius * SPHERE_HULL, ((0, 0), (0, 1)), constant_values=1)
        must_hide = radius > 0 and self._choose_visibility(item, hull) != "All"
        if light.type == "SPOT":
            if must_hide and self._faces_camera(position, -axis, math.cos(light.spot_size / 2)):
                self.report(f'Light "{light.name}": its radius is ignored, because the camera would see it')
                point["radius"] = 0
            self.lights.append({"Spot": point | {"target": position - axis, **_fit_spot_falloff(light)}})
        elif must_hide:
            sphere = {"shape": {"Sphere": {"radius": radius}}, "position": position, "visibility": "Secondary"}
            self.emitters.append(
                sphere | {"material": EMITTER_MATERIAL_NAME, "emission": intensity / (math.pi * radius**2)}
            )
        else:
            self.lights.append({"Point": point})

    def _faces_camera(self, position: Array, direction: Array, min_cosine: float) -> bool:
        """Returns whether the camera is in the cone about the unit vector `direction`, or may move there."""
        if self.camera is None:
            return True
        offset = np.array(self.camera["matrix"])[:, 3] - position
        return bool(direction @ offset > min_cosine * np.linalg.norm(offset))

    def _add_area_light(self, item: Any, power: Array, matrix: Array) -> None:
        light = item.data
        width = max(light.size, 1e-4)
        height = max(light.size_y, 1e-4) if light.shape in {"RECTANGLE", "ELLIPSE"} else width
        is_round = light.shape in {"DISK", "ELLIPSE"}
        # The shapes span -1 to 1, and must face the light's -Z.
        matrix = matrix @ np.diag([width / 2, -height / 2, -1, 1])
        area = np.linalg.norm(np.cross(matrix[:3, 0], matrix[:3, 1])) * (math.pi if is_round else 4)
        if light.spread < math.pi - 1e-3:
            self.report(f'Light "{light.name}": its spread is ignored')
        corners = np.array([(x, y, 0, 1) for x in (-1, 1) for y in (-1, 1)]) @ matrix.T
        faces_camera = self._faces_camera(matrix[:3, 3], matrix[:3, 2], min_cosine=0)
        self.emitters.append(
            {
                "shape": "Disc" if is_round else "Rectangle",
                "axis": "Z",
                "matrix": matrix[:3],
                "material": EMITTER_MATERIAL_NAME,
                "emission": power / (math.pi * (area if light.normalize else 1)),
                "visibility": self._choose_visibility(item, corners) if faces_camera else "All",
            }
        )


def _fit_spot_falloff(light: Any) -> dict[str, float]:
    """Returns the linear falloff whose midpoint and width are those of Cycles' smoothstep, by the method of moments."""
    cutoff = light.spot_size / 2
    if light.spot_blend == 0:
        return {"cutoff": math.degrees(cutoff), "beam": math.degrees(cutoff)}
    angles = np.linspace(0, cutoff, 513)
    falloff = apply_smoothstep((np.cos(angles) - math.cos(cutoff)) / ((1 - math.cos(cutoff)) * light.spot_blend))
    midpoints = (angles[1:] + angles[:-1]) / 2
    center = np.average(midpoints, weights=-np.diff(falloff))
    half_width = math.sqrt(3 * np.average((midpoints - center) ** 2, weights=-np.diff(falloff)))
    return {"cutoff": math.degrees(center + half_width), "beam": math.degrees(max(center - half_width, 0))}
