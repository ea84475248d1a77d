"""Copies an evaluated mesh to arrays, without a Python loop over its elements."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..nodes import fields
from ..nodes.fields import Array
from ..nodes.textures import TextureConverter

ATTRIBUTE_LAYOUTS = {
    "FLOAT": ("value", 1, np.float32),
    "INT": ("value", 1, np.int32),
    "BOOLEAN": ("value", 1, np.bool_),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}
"""The property, the component count and the dtype of each attribute type."""


def _read_array(collection: Any, name: str, component_count: int, dtype: Any) -> Array:
    values = np.empty((len(collection), component_count), dtype)
    collection.foreach_get(name, values.ravel())
    return values


def read_positions(mesh: Any) -> Array:
    attribute = mesh.attributes.get("position")
    return _read_array(attribute.data, "vector", 3, np.float32) if attribute else np.empty((0, 3), np.float32)


def compute_space_matrix(mesh: Any, space: str, world_from_object: Array) -> Array:
    """Returns the map from object space to the 3D coordinates `space`."""
    if space != "generated":
        return world_from_object if space == "world" else np.identity(4)
    size = np.array(mesh.texspace_size)
    matrix = np.diag([*(0.5 / np.where(size == 0, 1, size)), 1])
    matrix[:3, 3] = 0.5 - matrix.diagonal()[:3] * np.array(mesh.texspace_location)
    return matrix


class MeshReader:
    """Reads each array of `mesh` at most once. `motion_positions` are the vertices at shutter open and close."""

    def __init__(
        self, mesh: Any, slot_count: int, motion_positions: tuple[Array, Array] | None, report: Callable[[str], None]
    ) -> None:
        self.mesh = mesh
        self.slot_count = slot_count
        self.report = report
        self.positions = read_positions(mesh)
        self.motion = None
        if motion_positions and all(len(positions) == len(self.positions) for positions in motion_positions):
            start, end = motion_positions
            if not np.array_equal(start, end):
                self.positions = start
                self.motion = end - start

    @cached_property
    def corner_vertices(self) -> Array:
        return _read_array(self.mesh.attributes[".corner_vert"].data, "value", 1, np.int32).ravel()

    @cached_property
    def triangle_corners(self) -> Array:
        return _read_array(self.mesh.loop_triangles, "loops", 3, np.uint32).view(np.int32)

    @cached_property
    def corner_faces(self) -> Array:
        starts = _read_array(self.mesh.polygons, "loop_start", 1, np.int32).ravel()
        return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self.corner_vertices)))

    @cached_property
    def corners_by_slot(self) -> dict[int, Array]:
        """The triangles' corners for each material slot that has any."""
        if not self.mesh.polygons:
            return {}
        if not np.isfinite(self.positions).all():
            self.report("it is omitted, because a vertex position is not finite")
            return {}
        attribute = self.mesh.attributes.get("material_index")
        if attribute is None or self.slot_count <= 1:
            return {0: self.triangle_corners}
        face_slots = np.clip(_read_array(attribute.data, "value", 1, np.int32).ravel(), 0, self.slot_count - 1)
        slots = face_slots[self.corner_faces[self.triangle_corners[:, 0]]]
        return {int(slot): self.triangle_corners[slots == slot] for slot in np.flatnonzero(np.bincount(slots))}

    def read_corner_attribute(self, name: str) -> Array | None:
        """Returns the attribute's values at each corner, or None if the mesh has no such attribute."""
        attribute = self.mesh.attributes.get(name)
        if attribute is None or attribute.data_type not in ATTRIBUTE_LAYOUTS or attribute.domain == "EDGE":
            return None
        values = _read_array(attribute.data, *ATTRIBUTE_LAYOUTS[attribute.data_type]).astype(np.float32, copy=False)
        if attribute.domain == "CORNER":
            return values
        return np.take(values, self.corner_vertices if attribute.domain == "POINT" else self.corner_faces, axis=0)

    def read_corner_uvs(self, name: str) -> Array:
        name = name or next((layer.name for layer in self.mesh.uv_layers if layer.active_render), "UVMap")
        uvs = self.read_corner_attribute(name)
        return uvs[:, :2] if uvs is not None and uvs.shape[1] > 1 else np.zeros((len(self.corner_vertices), 2), "f")


class _CornerSource:
    """A `VertexSource` over all corners of a mesh."""

    def __init__(self, reader: MeshReader, world_from_object: Array) -> None:
        self.reader = reader
        self.world_from_object = world_from_object

    def read_coordinates(self, space: str) -> Array:
        reader = self.reader
        if space.startswith("uv:"):
            return np.pad(reader.read_corner_uvs(space.removeprefix("uv:")), ((0, 0), (0, 1)))
        matrix = compute_space_matrix(reader.mesh, space, self.world_from_object)
        return np.take(fields.transform_points(matrix, reader.positions), reader.corner_vertices, axis=0)

    def read_attribute(self, name: str) -> Array:
        reader = self.reader
        rgba = np.zeros((len(reader.corner_vertices), 4), np.float32)
        values = reader.read_corner_attribute(name or reader.mesh.color_attributes.default_color_name)
        if values is None:
            reader.report(f'the attribute "{name}" is missing, and reads as 0')
            return rgba
        rgba[:, 3] = 1
        rgba[:, : 3 if values.shape[1] == 1 else values.shape[1]] = values
        return rgba


def export_part(
    reader: MeshReader, slot: int, textures: TextureConverter, solid_matrix: Array | None, world_from_object: Array
) -> dict[str, Any]:
    """Returns an object with the triangles of material `slot` and the attributes that `textures` needs.

    Its vertices are transformed by `solid_matrix`, which 3D textures read, and its `matrix` reverses that.
    """
    mesh = reader.mesh
    corners = reader.corners_by_slot[slot]
    is_flat = mesh.normals_domain == "FACE" and reader.motion is None
    vertex_arrays = {"positions": reader.positions}
    corner_arrays = {}
    if reader.motion is not None:
        vertex_arrays["motion"] = reader.motion
    if mesh.normals_domain == "POINT":
        vertex_arrays["normals"] = _read_array(mesh.vertex_normals, "vector", 3, np.float32)
    elif not is_flat:
        corner_arrays["normals"] = _read_array(mesh.corner_normals, "vector", 3, np.float32)
    if textures.uv_name is not None:
        corner_arrays["uvs"] = reader.read_corner_uvs(textures.uv_name)
    if textures.vertex_colors is not None:
        colors = textures.vertex_colors.compute_values(_CornerSource(reader, world_from_object))
        corner_arrays["colors"] = np.maximum(colors, 0)

    faces = corners
    if corner_arrays:
        arrays = corner_arrays | {
            name: values.take(reader.corner_vertices, 0) for name, values in vertex_arrays.items()
        }
    else:
        arrays = vertex_arrays
        faces = reader.corner_vertices.take(corners)
    if len(corners) < len(reader.triangle_corners):
        is_used = np.zeros(len(arrays["positions"]), bool)
        is_used[faces] = True
        faces = (np.cumsum(is_used, dtype=np.int32) - 1).take(faces)
        arrays = {name: values[is_used] for name, values in arrays.items()}

    part: dict[str, Any] = {"normals": "Flat" if is_flat else "Auto"}
    if solid_matrix is not None:
        linear = solid_matrix[:3, :3].astype(np.float32)
        arrays["positions"] = fields.transform_points(solid_matrix, arrays["positions"])
        for name, matrix in (("motion", linear.T), ("normals", np.linalg.inv(linear))):
            if name in arrays:
                arrays[name] = arrays[name] @ matrix
        faces = faces[:, ::-1] if np.linalg.det(linear) < 0 else faces
        part["matrix"] = np.linalg.inv(solid_matrix)[:3]
    return part | {"shape": {"Triangles": {"faces": faces, **arrays}}}
