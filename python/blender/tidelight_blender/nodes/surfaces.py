"""The surface shader nodes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import fields
from .evaluator import Evaluator, UnsupportedNodeError
from .fields import ONE, ZERO, Value, create_constant, equals_constant, mix_values, multiply_values
from .graph import Node, Socket
from .input_nodes import evaluate_fresnel_ior

Material = dict[str, dict[str, Any]]
"""A material description whose textures are `Value`s."""

BLACK: Material = {"Diffuse": {"color": ZERO}}
IOR_RANGE = (0.1, 10.0)
MAX_SINGLE_SCATTERING_ROUGHNESS = 0.25
"""Up to this roughness, multiple scattering between microfacets adds less than 1%."""


@dataclass(frozen=True)
class Surface:
    material: Material | None = None
    """The opaque part. None absorbs all light."""
    opacity: Value = ONE
    emission: Value = ZERO


def translate_surface(evaluator: Evaluator, socket: Socket) -> Surface:
    source = socket.find_source()
    if not source.data.is_output:
        return Surface()
    if source.data.type != "SHADER":
        index = list(socket.node.data.inputs).index(socket.data)
        return Surface(emission=evaluator.evaluate_input(socket.node, index))
    try:
        if source.node.data.type not in _TRANSLATORS:
            raise UnsupportedNodeError
        return _TRANSLATORS[source.node.data.type](evaluator, source.node)
    except UnsupportedNodeError as error:
        evaluator.report_unsupported(source.node, error)
        has_color = source.node.has_input("Color")
        return Surface({"Diffuse": {"color": evaluator.evaluate_input(source.node, "Color") if has_color else ZERO}})


def apply_normal_input(evaluator: Evaluator, node: Node, material: Material) -> Material:
    """Wraps `material` in the Bump and Normal Map nodes that feed the Normal input of `node`."""
    source = node.get_input("Normal").find_source()
    if not source.data.is_output:
        return material
    node = source.node
    if node.data.type == "BUMP":
        height = evaluator.evaluate_input(node, "Height")
        scale = evaluator.evaluate_scalar(node, "Distance") * max(evaluator.evaluate_scalar(node, "Strength"), 0)
        bump = {"material": material, "height": height, "scale": -scale if node.data.invert else scale}
        return apply_normal_input(evaluator, node, {"Bump": bump})
    if node.data.type == "NORMAL_MAP" and node.data.space == "TANGENT":
        normals = evaluator.evaluate_input(node, "Color")
        if getattr(node.data, "convention", "OPENGL") == "DIRECTX":
            normals = evaluator.apply_operation(node, lambda color: color * (1, -1, 1) + (0, 1, 0), normals)
        strength = max(evaluator.evaluate_scalar(node, "Strength"), 0)
        return {"NormalMap": {"material": material, "normals": normals, "strength": strength}}
    if (node.data.type, source.data.identifier) != ("NEW_GEOMETRY", "Normal"):
        evaluator.report_node(node, "is not supported as a normal; only Bump and tangent-space Normal Map are")
    return material


def _create_surface(evaluator: Evaluator, node: Node, kind: str, **parameters: Any) -> Surface:
    return Surface(apply_normal_input(evaluator, node, {kind: parameters}))


def _evaluate_ior(evaluator: Evaluator, node: Node, key: str = "IOR") -> float:
    return float(np.clip(evaluator.evaluate_scalar(node, key), *IOR_RANGE))


def _report_ignored_input(evaluator: Evaluator, node: Node, key: str, neutral_value: float) -> None:
    if node.has_input(key) and not equals_constant(evaluator.evaluate_input(node, key), neutral_value):
        evaluator.report_node(node, f'ignores its input "{key}"')


def _has_multiple_scattering(node: Node, roughness: Value) -> bool:
    is_rough = fields.estimate_mean(roughness)[0] > MAX_SINGLE_SCATTERING_ROUGHNESS
    return bool(is_rough and node.data.distribution == "MULTI_GGX")


def _convert_microfacets(evaluator: Evaluator, node: Node, roughness: Value) -> dict[str, Any]:
    alpha = evaluator.apply_operation(node, lambda roughness: np.clip(roughness, 0, 1) ** 2, roughness)
    return {"roughness": alpha, "distribution": "Beckmann" if node.data.distribution == "BECKMANN" else "Ggx"}


def _translate_diffuse(evaluator: Evaluator, node: Node) -> Surface:
    _report_ignored_input(evaluator, node, "Roughness", 0)
    return _create_surface(evaluator, node, "Diffuse", color=evaluator.evaluate_input(node, "Color"))


def _translate_translucent(evaluator: Evaluator, node: Node) -> Surface:
    color = evaluator.evaluate_input(node, "Color")
    return _create_surface(evaluator, node, "Pbr", specular=0, diffuse_transmission=1, diffuse_transmission_color=color)


def _translate_glossy(evaluator: Evaluator, node: Node) -> Surface:
    _report_ignored_input(evaluator, node, "Anisotropy", 0)
    color = evaluator.evaluate_input(node, "Color")
    roughness = evaluator.evaluate_input(node, "Roughness")
    if _has_multiple_scattering(node, roughness):
        return _create_surface(evaluator, node, "Pbr", color=color, roughness=roughness, metallic=1)
    return _create_surface(evaluator, node, "Mirror", color=color, **_convert_microfacets(evaluator, node, roughness))


def _translate_metallic(evaluator: Evaluator, node: Node) -> Surface:
    _report_ignored_input(evaluator, node, "Anisotropy", 0)
    roughness = evaluator.evaluate_input(node, "Roughness")
    if node.data.fresnel_type == "F82":
        color = evaluator.evaluate_input(node, "Base Color")
        return _create_surface(evaluator, node, "Pbr", color=color, roughness=roughness, metallic=1)
    index = {"eta": evaluator.evaluate_color(node, "IOR"), "k": evaluator.evaluate_color(node, "Extinction")}
    microfacets = _convert_microfacets(evaluator, node, roughness)
    return _create_surface(evaluator, node, "Metal", conductor={"Complex": index}, **microfacets)


def _translate_glass(evaluator: Evaluator, node: Node) -> Surface:
    _report_ignored_input(evaluator, node, "Thin Film Thickness", 0)
    color = evaluator.evaluate_input(node, "Color")
    roughness = evaluator.evaluate_input(node, "Roughness")
    ior = _evaluate_ior(evaluator, node)
    if node.data.type == "BSDF_REFRACTION":
        evaluator.report_node(node, "reflects too, as a Glass BSDF does")
    if _has_multiple_scattering(node, roughness):
        parameters = {"color": color, "specular_color": color, "roughness": roughness, "transmission": 1}
        return _create_surface(evaluator, node, "Pbr", ior=ior, **parameters)
    microfacets = _convert_microfacets(evaluator, node, roughness)
    return _create_surface(evaluator, node, "Glass", ior=ior, color=color, reflection=color, **microfacets)


def _translate_transparent(evaluator: Evaluator, node: Node) -> Surface:
    color = evaluator.evaluate_input(node, "Color")
    return Surface(opacity=ZERO) if equals_constant(color, 1) else Surface({"ThinGlass": {"ior": 1, "color": color}})


def _translate_emission(evaluator: Evaluator, node: Node) -> Surface:
    color, strength = (evaluator.evaluate_input(node, key) for key in ("Color", "Strength"))
    return Surface(emission=multiply_values(color, strength))


def _translate_principled(evaluator: Evaluator, node: Node) -> Surface:
    def evaluate(key: str) -> Value:
        return evaluator.evaluate_input(node, key)

    for key, neutral_value in (("Subsurface Weight", 0), ("Diffuse Roughness", 0)):
        _report_ignored_input(evaluator, node, key, neutral_value)
    color = evaluate("Base Color")
    transmission = evaluate("Transmission Weight")
    if not equals_constant(transmission, 0):
        # Cycles tints light by the square root of the base colour each time that it crosses the surface.
        color = mix_values(color, evaluator.apply_operation(node, np.sqrt, color), transmission)
    specular_level = multiply_values(evaluate("Specular IOR Level"), create_constant(2))
    parameters: dict[str, Any] = {
        "color": color,
        "metallic": evaluate("Metallic"),
        "roughness": evaluate("Roughness"),
        "transmission": transmission,
        "ior": _evaluate_ior(evaluator, node),
        "specular_color": multiply_values(mix_values(specular_level, ONE, transmission), evaluate("Specular Tint")),
    }
    if (level := fields.get_constant(specular_level)) is not None and equals_constant(transmission, 0):
        amplitude = min(abs(1 - 2 / (parameters["ior"] + 1)) * math.sqrt(max(level[0], 0)), 0.8)
        parameters |= {"ior": (1 + amplitude) / (1 - amplitude), "specular_color": evaluate("Specular Tint")}
    if not equals_constant(coat := evaluate("Coat Weight"), 0):
        _report_ignored_input(evaluator, node, "Coat Tint", 1)
        _report_ignored_input(evaluator, node, "Coat IOR", 1.5)
        parameters |= {"clearcoat": coat, "clearcoat_roughness": evaluate("Coat Roughness")}
    if not equals_constant(sheen := evaluate("Sheen Weight"), 0):
        evaluator.report_node(node, "has a different sheen model")
        sheen_color = multiply_values(sheen, evaluate("Sheen Tint"))
        parameters |= {"sheen_color": sheen_color, "sheen_roughness": evaluate("Sheen Roughness")}
    if not equals_constant(anisotropy := evaluate("Anisotropic"), 0):
        evaluator.report_node(node, "has a different anisotropy model, along the UV map")
        rotation = 360 * evaluator.evaluate_scalar(node, "Anisotropic Rotation")
        parameters |= {
            "anisotropy": multiply_values(anisotropy, parameters["roughness"]),
            "anisotropy_rotation": rotation,
        }
    if not equals_constant(thickness := evaluate("Thin Film Thickness"), 0):
        film_ior = max(_evaluate_ior(evaluator, node, "Thin Film IOR"), 1)
        parameters |= {"iridescence": 1, "iridescence_thickness": thickness, "iridescence_ior": film_ior}
    opacity = evaluate("Alpha")
    emission = multiply_values(multiply_values(evaluate("Emission Color"), evaluate("Emission Strength")), opacity)
    return replace(_create_surface(evaluator, node, "Pbr", **parameters), opacity=opacity, emission=emission)


def _translate_mix(evaluator: Evaluator, node: Node) -> Surface:
    if (coated := _translate_fresnel_mix(evaluator, node)) is not None:
        return coated
    amount = evaluator.evaluate_input(node, 0)
    for index, selecting_amount in ((1, 0), (2, 1)):
        if equals_constant(amount, selecting_amount):
            return translate_surface(evaluator, node.get_input(index))
    a, b = (translate_surface(evaluator, node.get_input(index)) for index in (1, 2))
    opacity = mix_values(a.opacity, b.opacity, amount)
    emission = mix_values(a.emission, b.emission, amount)
    if equals_constant(a.opacity, 0) or equals_constant(b.opacity, 0):
        return Surface(b.material if equals_constant(a.opacity, 0) else a.material, opacity, emission)
    if not equals_constant(opacity, 1):
        amount = evaluator.apply_operation(node, np.divide, multiply_values(amount, b.opacity), opacity)
    blend: Material = {"Blend": {"a": a.material or BLACK, "b": b.material or BLACK, "amount": amount}}
    return Surface(blend if a.material or b.material else None, opacity, emission)


def _translate_fresnel_mix(evaluator: Evaluator, node: Node) -> Surface | None:
    """Recognises a Glossy BSDF that is mixed by Fresnel reflectance over a Diffuse or a Transparent BSDF."""
    factor, base, coat = (node.get_input(index).find_source() for index in range(3))
    is_fresnel = factor.node.data.type == "FRESNEL" or factor.data.identifier == "Fresnel"
    base_type = base.node.data.type
    if not (is_fresnel and coat.node.data.type == "BSDF_GLOSSY" and base_type in {"BSDF_DIFFUSE", "BSDF_TRANSPARENT"}):
        return None
    color = evaluator.evaluate_input(base.node, "Color")
    ior = float(np.clip(evaluate_fresnel_ior(evaluator, factor.node), *IOR_RANGE))
    tint = evaluator.evaluate_input(coat.node, "Color")
    if base_type == "BSDF_TRANSPARENT":
        return Surface({"ThinGlass": {"ior": ior, "color": color, "reflection": tint}})
    roughness = evaluator.evaluate_input(coat.node, "Roughness")
    return _create_surface(evaluator, coat.node, "Pbr", color=color, ior=ior, roughness=roughness, specular_color=tint)


def _translate_add(evaluator: Evaluator, node: Node) -> Surface:
    a, b = (translate_surface(evaluator, node.get_input(index)) for index in (0, 1))
    half = create_constant(0.5)
    emission = multiply_values(mix_values(a.emission, b.emission, half), create_constant(2))
    if equals_constant(a.emission, 0) or equals_constant(b.emission, 0):
        emission = b.emission if equals_constant(a.emission, 0) else a.emission
    opacity = multiply_values(a.opacity, b.opacity)
    if a.material is None or b.material is None:
        return Surface(a.material or b.material, opacity, emission)
    evaluator.report_node(node, "averages its BSDFs instead of adding them")
    return Surface({"Blend": {"a": a.material, "b": b.material, "amount": half}}, opacity, emission)


_TRANSLATORS: dict[str, Callable[[Evaluator, Node], Surface]] = {
    "ADD_SHADER": _translate_add,
    "BACKGROUND": _translate_emission,
    "BSDF_DIFFUSE": _translate_diffuse,
    "BSDF_GLASS": _translate_glass,
    "BSDF_GLOSSY": _translate_glossy,
    "BSDF_METALLIC": _translate_metallic,
    "BSDF_PRINCIPLED": _translate_principled,
    "BSDF_REFRACTION": _translate_glass,
    "BSDF_TRANSLUCENT": _translate_translucent,
    "BSDF_TRANSPARENT": _translate_transparent,
    "EMISSION": _translate_emission,
    "MIX_SHADER": _translate_mix,
}
