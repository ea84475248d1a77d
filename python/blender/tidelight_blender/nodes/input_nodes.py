"""The input, vector and texture nodes."""

import math
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from . import fields, images, operations
from .evaluator import Evaluator, Translator, UnsupportedNodeError
from .fields import Array, Coordinates, Field, Value, VertexSource, create_constant, create_coordinate_field
from .graph import Node

WRAP_MODES = {"REPEAT": "Repeat", "MIRROR": "Mirror", "EXTEND": "Clamp", "CLIP": "Clamp"}
MISSING_IMAGE_COLOR = (1, 0, 1)
MAX_OCTAVE_COUNT = 16
CHECKER_CONTRACTION = 1 - 1.5e-4
"""Cycles assigns a face on a positive cell boundary to the lower cell. The renderer offsets coordinates by +1e-4."""


def translate_constant(_: Evaluator, node: Node, __: str) -> Value:
    return create_constant(node.data.outputs[0].default_value)


def translate_texture_coordinate(evaluator: Evaluator, node: Node, output: str) -> Value:
    if output == "Object" and node.data.object:
        object_from_world = np.array(node.data.object.matrix_world.inverted_safe())
        return create_coordinate_field(Coordinates("world").apply_matrix(object_from_world))
    if output not in {"UV", "Generated", "Object"}:
        raise UnsupportedNodeError(f"the output {output}")
    return create_coordinate_field(Coordinates("uv:" if output == "UV" else output.lower()))


def translate_geometry(_: Evaluator, __: Node, output: str) -> Value:
    if output != "Position":
        raise UnsupportedNodeError(f"the output {output}")
    return create_coordinate_field(Coordinates("world"))


def translate_uv_map(_: Evaluator, node: Node, __: str) -> Value:
    return create_coordinate_field(Coordinates(f"uv:{node.data.uv_map}"))


def translate_attribute(_: Evaluator, node: Node, output: str) -> Value:
    is_color_attribute = node.data.type == "VERTEX_COLOR"
    if not is_color_attribute and node.data.attribute_type != "GEOMETRY":
        raise UnsupportedNodeError(f"the type {node.data.attribute_type}")
    name = node.data.layer_name if is_color_attribute else node.data.attribute_name

    def compute_values(source: VertexSource | None) -> Array:
        rgba = np.full(4, 0.5, np.float32) if source is None else source.read_attribute(name)
        if output in {"Color", "Vector"}:
            return rgba[..., :3]
        return fields.replicate_scalar(rgba[..., 3] if output == "Alpha" else rgba[..., :3].mean(axis=-1))

    # As a vector, an attribute is usually a UV map.
    coordinates = Coordinates(f"uv:{name}") if output == "Vector" else None
    return Field(fields.VertexDomain(), compute_values, coordinates=coordinates)


def translate_object_info(evaluator: Evaluator, _: Node, output: str) -> Value:
    if output == "Material Index":
        return create_constant(getattr(evaluator.owner, "pass_index", 0))
    name = {"Alpha": "color", "Object Index": "pass_index"}.get(output, output.lower())
    evaluator.used_object_info.add(name)
    value = getattr(evaluator.object_info, name)
    return create_constant(value[3] if output == "Alpha" else value)


def translate_light_path(evaluator: Evaluator, node: Node, output: str) -> Value:
    evaluator.uses_ray_type = True
    if not (evaluator.is_world and output == "Is Camera Ray"):
        evaluator.report_node(node, "has its values for camera rays on every ray")
    return create_constant(output == "Is Camera Ray" and evaluator.is_camera_ray)


def translate_fresnel(evaluator: Evaluator, node: Node, output: str) -> Value:
    evaluator.report_node(node, "is replaced by its mean over all viewing angles")
    cosines = np.sqrt(np.linspace(0, 1, 64))
    if output == "Facing":
        blend = min(max(evaluator.evaluate_scalar(node, "Blend"), 0), 0.999)
        return create_constant(float(np.mean(1 - cosines ** (2 * blend if blend < 0.5 else 0.5 / (1 - blend)))))
    reflectance = ((1 - (ior := evaluate_fresnel_ior(evaluator, node))) / (1 + ior)) ** 2
    return create_constant(float(np.mean(reflectance + (1 - reflectance) * (1 - cosines) ** 5)))


def evaluate_fresnel_ior(evaluator: Evaluator, node: Node) -> float:
    """Returns the refractive index of a Fresnel or Layer Weight node."""
    value = evaluator.evaluate_scalar(node, 0)
    return max(value, 1e-5) if node.data.type == "FRESNEL" else 1 / max(1 - value, 1e-5)


def _compose_mapping(kind: str, location: Any, rotation: Any, scale: Any) -> Array:
    matrix = Matrix.LocRotScale(location if kind in {"POINT", "TEXTURE"} else None, Euler(rotation), scale)
    if kind == "NORMAL":
        return np.array(matrix.inverted_safe().transposed())
    return np.array(matrix.inverted_safe() if kind == "TEXTURE" else matrix)


def translate_mapping(evaluator: Evaluator, node: Node, _: str) -> Value:
    parameters = [evaluator.evaluate_color(node, key).tolist() for key in ("Location", "Rotation", "Scale")]
    matrix = _compose_mapping(node.data.vector_type, *parameters)
    vector = evaluator.evaluate_input(node, "Vector")
    if isinstance(vector, Field) and vector.coordinates:
        return create_coordinate_field(vector.coordinates.apply_matrix(matrix))
    return evaluator.apply_operation(node, lambda points: fields.transform_points(matrix, points), vector)


def _evaluate_coordinates(evaluator: Evaluator, node: Node, default_space: str = "generated") -> Coordinates:
    coordinates = Coordinates(default_space)
    if node.get_input("Vector").find_source().data.is_output:
        vector = evaluator.evaluate_input(node, "Vector")
        if isinstance(vector, Field) and vector.coordinates:
            coordinates = vector.coordinates
        else:
            evaluator.report_node(node, "ignores its Vector input, which is not a linear mapping of coordinates")
    mapping = node.data.texture_mapping
    matrix = _compose_mapping(mapping.vector_type, mapping.translation, mapping.rotation, mapping.scale)
    return coordinates.apply_matrix(matrix)


def _evaluate_scaled_coordinates(evaluator: Evaluator, node: Node) -> Coordinates:
    scale = evaluator.evaluate_scalar(node, "Scale")
    return _evaluate_coordinates(evaluator, node).apply_matrix(np.diag([scale, scale, scale, 1]))


def translate_image(evaluator: Evaluator, node: Node, output: str) -> Value:
    settings = node.data
    is_environment = settings.type == "TEX_ENVIRONMENT"
    if is_environment != evaluator.is_world:
        raise UnsupportedNodeError(f"a {evaluator.owner.id_type.lower()}")
    image = settings.image.original if settings.image else None
    if image is None or not images.has_pixels(image):
        evaluator.report_node(node, "has no readable image")
        return create_constant(1 if output == "Alpha" else MISSING_IMAGE_COLOR)
    if settings.projection not in {"FLAT", "EQUIRECTANGULAR"}:
        evaluator.report_node(node, f"ignores its projection {settings.projection}")
    if image.source in {"TILED", "SEQUENCE", "MOVIE"}:
        evaluator.report_node(node, "uses only one tile or frame of its image")
    extension = "REPEAT" if is_environment else settings.extension
    if extension == "CLIP":
        evaluator.report_node(node, "extends its image instead of clipping it")
    coordinates = _evaluate_coordinates(evaluator, node, "generated" if is_environment else "uv:")
    texture_filter = "Nearest" if settings.interpolation == "Closest" else "Bilinear"
    domain = fields.ImageDomain(coordinates, WRAP_MODES[extension], texture_filter, is_environment)
    return images.create_image_field(image, domain, is_alpha=output == "Alpha")


def translate_checker(evaluator: Evaluator, node: Node, output: str) -> Value:
    coordinates = _evaluate_scaled_coordinates(evaluator, node)
    domain = fields.CheckerDomain(coordinates.apply_matrix(np.diag([*[CHECKER_CONTRACTION] * 3, 1])))
    factor = Field(domain, lambda _: fields.replicate_scalar(np.array([0, 1], np.float32)))
    if output != "Color":
        return factor
    return fields.mix_values(evaluator.evaluate_input(node, "Color2"), evaluator.evaluate_input(node, "Color1"), factor)


def translate_noise(evaluator: Evaluator, node: Node, _: str) -> Value:
    evaluator.report_node(node, "is replaced by a different grey noise of the same scale")
    octave_count = min(max(math.floor(evaluator.evaluate_scalar(node, "Detail")) + 1, 1), MAX_OCTAVE_COUNT)
    domain = fields.NoiseDomain(_evaluate_scaled_coordinates(evaluator, node), octave_count)
    return Field(domain, lambda _: fields.replicate_scalar(fields.NOISE_LEVELS))


def translate_gradient(evaluator: Evaluator, node: Node, _: str) -> Value:
    gradient = operations.GRADIENTS[node.data.gradient_type]

    def compute_gradient(points: Array) -> Array:
        return fields.replicate_scalar(np.clip(gradient(*np.moveaxis(points, -1, 0)), 0, 1))

    return fields.apply_operation(compute_gradient, create_coordinate_field(_evaluate_coordinates(evaluator, node)))


def translate_sky(evaluator: Evaluator, node: Node, _: str) -> Value:
    if not evaluator.is_world:
        raise UnsupportedNodeError(f"a {evaluator.owner.id_type.lower()}")
    return Field(fields.SkyDomain(node), lambda _: np.ones(3, np.float32))


INPUT_TRANSLATORS: dict[str, Translator] = {
    "ATTRIBUTE": translate_attribute,
    "FRESNEL": translate_fresnel,
    "LAYER_WEIGHT": translate_fresnel,
    "LIGHT_PATH": translate_light_path,
    "MAPPING": translate_mapping,
    "NEW_GEOMETRY": translate_geometry,
    "OBJECT_INFO": translate_object_info,
    "RGB": translate_constant,
    "TEX_CHECKER": translate_checker,
    "TEX_COORD": translate_texture_coordinate,
    "TEX_ENVIRONMENT": translate_image,
    "TEX_GRADIENT": translate_gradient,
    "TEX_IMAGE": translate_image,
    "TEX_NOISE": translate_noise,
    "TEX_SKY": translate_sky,
    "UVMAP": translate_uv_map,
    "VALUE": translate_constant,
    "VERTEX_COLOR": translate_attribute,
}
