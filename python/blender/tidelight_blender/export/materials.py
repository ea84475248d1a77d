"""Translates materials, once for each set of Object Info values that they read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..nodes import fields
from ..nodes.evaluator import Evaluator, ObjectInfo
from ..nodes.fields import ZERO, create_constant, equals_constant
from ..nodes.graph import Node, find_output_node
from ..nodes.surfaces import BLACK, Material, Surface, translate_surface
from ..nodes.textures import TextureConverter
from ..nodes.translators import create_evaluator
from ..nodes.volumes import translate_volume

DEFAULT_MATERIAL: Material = {"Pbr": {"color": create_constant(0.8)}}
WRAPPED_FIELDS = ("material", "a", "b")
MAX_SMOOTH_ROUGHNESS = {"Pbr": 0.023, "Glass": 0.0005, "Mirror": 0.0005, "Metal": 0.0005}


@dataclass(frozen=True, eq=False)
class ExportedMaterial:
    object_fields: dict[str, Any]
    """The `material` and `emission` of an object that has it."""
    textures: TextureConverter
    is_transmissive: bool


@dataclass
class MaterialExporter:
    report: Callable[[str], None]
    materials: dict[str, Any] = field(default_factory=dict)
    media: dict[str, Any] = field(default_factory=dict)
    has_smooth_surface: bool = False
    _exported: dict[tuple[Any, ...], ExportedMaterial] = field(default_factory=dict)
    _used_object_info: dict[str, set[str]] = field(default_factory=dict)

    def export_material(self, material: Any, object_info: ObjectInfo) -> ExportedMaterial:
        """`material` is None for an empty slot."""
        name = material.name_full if material else ""
        if (exported := self._exported.get(self._create_key(name, object_info))) is None:
            exported = self._translate_material(material, name, object_info)
            self._exported[self._create_key(name, object_info)] = exported
        return exported

    def add_medium(self, name: str, medium: dict[str, Any]) -> str:
        """Returns the medium's unique name."""
        unique_name = _create_unique_name(name, self.media)
        self.media[unique_name] = medium
        return unique_name

    def _create_key(self, name: str, object_info: ObjectInfo) -> tuple[Any, ...]:
        return name, *(getattr(object_info, key) for key in sorted(self._used_object_info.get(name, ())))

    def _translate_material(self, material: Any, name: str, object_info: ObjectInfo) -> ExportedMaterial:
        surface = Surface(DEFAULT_MATERIAL)
        medium = None
        if material is not None:
            evaluator = create_evaluator(material, self.report)
            evaluator.object_info = object_info
            surface, medium = _translate_nodes(evaluator)
            self._used_object_info.setdefault(name, set()).update(evaluator.used_object_info)
        description = surface.material or BLACK
        if medium is not None and equals_constant(surface.opacity, 0):
            description = {"Invisible": {}}
        elif not equals_constant(surface.opacity, 1):
            description = {"Mask": {"material": description, "opacity": surface.opacity}}
        leaves = _list_leaves(description)
        boundaries = [parameters for kind, parameters in leaves if _is_volume_boundary(kind, parameters)]
        if medium is not None and boundaries:
            medium_name = self.add_medium(name, medium)
            for parameters in boundaries:
                parameters["medium"] = medium_name
        elif medium is not None:
            self.report(f'Material "{name}": the volume is ignored, because the surface is not glass or transparent')
        self.has_smooth_surface |= any(_is_smooth(kind, parameters) for kind, parameters in leaves)

        textures = TextureConverter(lambda problem: self.report(f'Material "{name}": {problem}'))
        unique_name = _create_unique_name(name or "Default", self.materials)
        self.materials[unique_name] = textures.convert_description(description)
        object_fields: dict[str, Any] = {"material": unique_name}
        if not equals_constant(surface.emission, 0):
            object_fields |= {"emission": textures.convert_value(surface.emission, True), "emits_both_sides": True}
        return ExportedMaterial(object_fields, textures, bool(boundaries))


def _translate_nodes(evaluator: Evaluator) -> tuple[Surface, dict[str, Any] | None]:
    """Returns the surface and the medium of the evaluator's material."""
    material = evaluator.owner
    output = find_output_node(material)
    if output is None:
        color = create_constant(material.diffuse_color)
        return Surface({"Diffuse": {"color": color}}), None
    surface = translate_surface(evaluator, output.get_input("Surface"))
    medium = translate_volume(evaluator, output.get_input("Volume"))
    if output.get_input("Volume").find_source().data.is_output and not _is_linked(output, "Surface"):
        surface = Surface(opacity=ZERO)
    if surface.material is not None and _is_linked(output, "Displacement"):
        surface = Surface(_apply_displacement(evaluator, output, surface.material), surface.opacity, surface.emission)
    return surface, medium


def _is_linked(node: Node, key: str) -> bool:
    return bool(node.get_input(key).find_source().data.is_output)


def _apply_displacement(evaluator: Evaluator, output: Node, material: Material) -> Material:
    node = output.get_input("Displacement").find_source().node
    if node.data.type != "DISPLACEMENT":
        evaluator.report_node(node, "is not supported as displacement")
        return material
    if evaluator.owner.displacement_method != "BUMP":
        evaluator.report_node(node, "is rendered as a bump map")
    height = evaluator.evaluate_input(node, "Height")
    return {"Bump": {"material": material, "height": height, "scale": evaluator.evaluate_scalar(node, "Scale")}}


def _list_leaves(material: Material) -> list[tuple[str, dict[str, Any]]]:
    """Returns the kind and the parameters of each material in `material` that wraps no other."""
    [(kind, parameters)] = material.items()
    children = [parameters[key] for key in WRAPPED_FIELDS if key in parameters]
    return [leaf for child in children for leaf in _list_leaves(child)] if children else [(kind, parameters)]


def _is_volume_boundary(kind: str, parameters: dict[str, Any]) -> bool:
    transmission = parameters.get("transmission", ZERO)
    return kind in {"Glass", "Invisible"} or not (
        isinstance(transmission, fields.Value) and equals_constant(transmission, 0)
    )


def _is_smooth(kind: str, parameters: dict[str, Any]) -> bool:
    roughness = fields.get_constant(parameters["roughness"]) if "roughness" in parameters else None
    return roughness is not None and bool(np.all(roughness <= MAX_SMOOTH_ROUGHNESS.get(kind, 0)))


def _create_unique_name(name: str, existing: dict[str, Any]) -> str:
    while name in existing:
        name = f"{name} {len(existing)}"
    return name
