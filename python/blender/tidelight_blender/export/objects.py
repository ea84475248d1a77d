"""Translates the mesh instances of a depsgraph. Each mesh is exported once, as a hidden prototype per material."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ..nodes.evaluator import ObjectInfo
from ..nodes.fields import Array
from ..nodes.textures import TextureConverter
from .materials import ExportedMaterial, MaterialExporter
from .meshes import MeshReader, compute_space_matrix, export_part
from .motion import Motion, create_instance_key, make_invertible

UNSUPPORTED_TYPES = {"CURVES": "hair curves", "POINTCLOUD": "point clouds", "VOLUME": "volume grids"}


@dataclass
class ObjectExporter:
    materials: MaterialExporter
    motion: Motion
    report: Callable[[str], None]
    material_override: Any
    objects: list[dict[str, Any]] = field(default_factory=list)
    pass_indices: list[int] = field(default_factory=list)
    """Blender's pass index of each of `objects`."""
    prototypes: list[dict[str, Any]] = field(default_factory=list)
    _used_slots: dict[int, list[int]] = field(default_factory=dict)
    _prototype_names: dict[tuple[Any, ...], str] = field(default_factory=dict)

    def add_instance(self, instance: Any) -> None:
        item = instance.object
        if item.type in UNSUPPORTED_TYPES:
            self.report(f'Object "{item.name}": {UNSUPPORTED_TYPES[item.type]} are not supported')
        if item.type != "MESH":
            # The depsgraph also yields the mesh of a curve, a text or a metaball, as an instance.
            return
        if any(
            system.settings.render_type == "PATH" for system in item.particle_systems if system.settings.type == "HAIR"
        ):
            self.report(f'Object "{item.name}": hair particles are not supported')
        if not instance.show_self:
            return
        matrix = make_invertible(np.array(instance.matrix_world))
        if matrix is None:
            return
        try:
            self._add_mesh_instance(instance, matrix)
        finally:
            item.to_mesh_clear()

    def _add_mesh_instance(self, instance: Any, matrix: Array) -> None:
        item = instance.object
        instance_key = create_instance_key(instance)
        mesh_key = item.data.as_pointer()

        @cache
        def open_reader() -> MeshReader:
            def report_problem(problem: str) -> None:
                self.report(f'Object "{item.name}": {problem}')

            positions = self.motion.get_positions(instance_key)
            return MeshReader(item.to_mesh(), len(item.material_slots), positions, report_problem)

        if mesh_key not in self._used_slots:
            self._used_slots[mesh_key] = list(open_reader().corners_by_slot)
        object_info = _read_object_info(instance)
        members = []
        materials = []
        for slot in self._used_slots[mesh_key]:
            slot_material = item.material_slots[slot].material if slot < len(item.material_slots) else None
            material = self.materials.export_material(self.material_override or slot_material, object_info)
            name = self._intern_prototype(item.data, slot, material.textures, matrix, open_reader)
            members.append({"shape": {"Instance": {"of": name}}, **material.object_fields})
            materials.append(material)
        if members:
            description: dict[str, Any] = (
                members[0] if len(members) == 1 else {"shape": {"Group": {"objects": members}}}
            )
            description |= self.motion.convert_transform(instance_key, matrix)
            description["name"] = None if instance.is_instance else item.name_full
            self.objects.append(description | self._convert_visibility(instance, materials))
            self.pass_indices.append(object_info.pass_index)

    def _intern_prototype(
        self, mesh: Any, slot: int, textures: TextureConverter, matrix: Array, open_reader: Callable[[], MeshReader]
    ) -> str:
        """Returns the name of the prototype for one material slot of an instance whose transform is `matrix`."""
        coordinates = textures.solid_coordinates
        solid_matrix = (
            coordinates.matrix @ compute_space_matrix(mesh, coordinates.space, matrix) if coordinates else None
        )
        key = (
            mesh.as_pointer(),
            slot,
            textures.uv_name,
            textures.vertex_colors,
            None if solid_matrix is None else solid_matrix.tobytes(),
            matrix.tobytes() if textures.vertex_colors and textures.vertex_colors.uses_coordinates else None,
        )
        if key not in self._prototype_names:
            name = self._prototype_names[key] = f"{mesh.name} (prototype {len(self.prototypes)})"
            part = export_part(open_reader(), slot, textures, solid_matrix, matrix)
            self.prototypes.append(part | {"name": name, "hidden": True})
        return self._prototype_names[key]

    def _convert_visibility(self, instance: Any, materials: list[ExportedMaterial]) -> dict[str, Any]:
        owners = [instance.object, *([instance.parent] if instance.is_instance else [])]
        if any(owner.is_holdout for owner in owners):
            self.report(f'Object "{owners[-1].name}": a holdout is rendered as an ordinary object')
        if any(owner.is_shadow_catcher for owner in owners):
            return {"shadow_catcher": True}
        if not all(owner.visible_camera for owner in owners):
            return {"visibility": "Secondary"}
        if all(owner.visible_shadow for owner in owners):
            return {}
        # Cycles users turn off the shadow of water and glass to let light in, which photons do instead.
        carries_light = any(item.is_transmissive or "emission" in item.object_fields for item in materials)
        return {} if carries_light else {"visibility": "Primary"}


def _read_object_info(instance: Any) -> ObjectInfo:
    owner = instance.parent if instance.is_instance else instance.object
    random_id = instance.random_id if instance.is_instance else zlib.crc32(owner.name.encode())
    location = tuple(instance.matrix_world.translation)
    return ObjectInfo(location, tuple(instance.object.color), owner.pass_index, random_id % 2**32 / 2**32)
