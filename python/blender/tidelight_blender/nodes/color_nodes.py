"""The colour and converter nodes."""

from typing import Any

import numpy as np
import tidelight

from . import fields, operations
from .evaluator import Evaluator, Translator, UnsupportedNodeError
from .fields import Array, Operation, Value, replicate_scalar
from .graph import Node

TEMPERATURE_RANGE = (1000, 12000)
TABLE_POSITIONS = np.linspace(0, 1, 257)


def _evaluate_inputs(evaluator: Evaluator, node: Node) -> list[Value]:
    """Returns the values of the inputs that the node's settings use."""
    return [evaluator.evaluate_input(node, index) for index, socket in enumerate(node.data.inputs) if socket.enabled]


def _apply_to_inputs(evaluator: Evaluator, node: Node, operation: Operation) -> Value:
    return evaluator.apply_operation(node, operation, *_evaluate_inputs(evaluator, node))


def _create_translator(operation: Operation) -> Translator:
    return lambda evaluator, node, _: _apply_to_inputs(evaluator, node, operation)


def _clamp_to_unit(evaluator: Evaluator, node: Node, value: Value) -> Value:
    return evaluator.apply_operation(node, lambda color: np.clip(color, 0, 1), value)


def translate_mix(evaluator: Evaluator, node: Node, _: str) -> Value:
    factor, a, b = _evaluate_inputs(evaluator, node)
    settings = node.data
    is_color = settings.type == "MIX_RGB" or settings.data_type == "RGBA"
    mode = settings.blend_type if is_color else "MIX"
    clamps_factor = settings.type == "MIX_RGB" or settings.clamp_factor
    is_per_channel = not is_color and settings.data_type == "VECTOR" and settings.factor_mode == "NON_UNIFORM"
    if mode in {"MIX", "MULTIPLY"} and clamps_factor and not is_per_channel:
        result = fields.mix_values(a, b if mode == "MIX" else fields.multiply_values(a, b), factor)
    else:
        factor = _clamp_to_unit(evaluator, node, factor) if clamps_factor else factor
        result = evaluator.apply_operation(node, operations.BLEND_MODES[mode], a, b, factor)
    clamps_result = settings.use_clamp if settings.type == "MIX_RGB" else is_color and settings.clamp_result
    return _clamp_to_unit(evaluator, node, result) if clamps_result else result


def translate_math(evaluator: Evaluator, node: Node, _: str) -> Value:
    name = node.data.operation
    if name not in operations.MATH_FUNCTIONS:
        raise UnsupportedNodeError(f"the operation {name}")
    operands = _evaluate_inputs(evaluator, node)
    if name in {"ADD", "SUBTRACT", "MULTIPLY", "SCALE"} and (result := _map_coordinates(name, *operands)):
        return result
    if name == "MULTIPLY":
        value = fields.multiply_values(*operands)
    else:
        value = evaluator.apply_operation(node, operations.MATH_FUNCTIONS[name], *operands)
    return _clamp_to_unit(evaluator, node, value) if getattr(node.data, "use_clamp", False) else value


def _map_coordinates(name: str, a: Value, b: Value) -> Value | None:
    """Returns the coordinates `a` translated or scaled by the constant `b`, or None for other operands."""
    constant = fields.get_constant(b)
    if not isinstance(a, fields.Field) or a.coordinates is None or constant is None:
        return None
    matrix = np.identity(4)
    if name in {"ADD", "SUBTRACT"}:
        matrix[:3, 3] = constant if name == "ADD" else -constant
    else:
        matrix[:3, :3] = np.diag(constant)
    return fields.create_coordinate_field(a.coordinates.apply_matrix(matrix))


def translate_clamp(evaluator: Evaluator, node: Node, _: str) -> Value:
    if node.data.clamp_type == "RANGE":
        return _apply_to_inputs(evaluator, node, _clamp_between)
    return _apply_to_inputs(evaluator, node, np.clip)


def _clamp_between(value: Array, first: Array, second: Array) -> Array:
    return np.asarray(np.clip(value, np.minimum(first, second), np.maximum(first, second)))


def translate_map_range(evaluator: Evaluator, node: Node, _: str) -> Value:
    interpolate = operations.RANGE_INTERPOLATIONS[node.data.interpolation_type]
    is_clamped = node.data.clamp

    def map_range(value: Array, start: Array, end: Array, low: Array, high: Array, steps: Array | None = None) -> Array:
        amount = interpolate(operations.divide_safely(value - start, end - start), steps)
        result = fields.interpolate_colors(low, high, amount)
        return _clamp_between(result, low, high) if is_clamped else result

    return _apply_to_inputs(evaluator, node, map_range)


def translate_color_ramp(evaluator: Evaluator, node: Node, output: str) -> Value:
    table = np.array([node.data.color_ramp.evaluate(position) for position in TABLE_POSITIONS])
    table = replicate_scalar(table[:, 3]) if output == "Alpha" else table[:, :3]
    return _apply_to_inputs(evaluator, node, lambda factor: operations.look_up_table(table, factor))


def translate_curves(evaluator: Evaluator, node: Node, _: str) -> Value:
    mapping = node.data.mapping
    mapping.initialize()
    curves = list(mapping.curves)

    def evaluate_channel(channel: int, position: float) -> Any:
        # The fourth curve of an RGB Curves node applies to every channel, before that channel's own.
        position = mapping.evaluate(curves[3], position) if len(curves) == 4 else position
        return mapping.evaluate(curves[channel % len(curves)], position)

    table = np.array([[evaluate_channel(channel, position) for channel in range(3)] for position in TABLE_POSITIONS])

    def apply_curves(factor: Array, color: Array) -> Array:
        # Values above 1 keep the ratio at 1.
        mapped = operations.look_up_table(table, color) * np.maximum(color, 1)
        return fields.interpolate_colors(color, mapped, factor)

    return _apply_to_inputs(evaluator, node, apply_curves)


def _is_hsv(node: Node) -> bool:
    mode = getattr(node.data, "mode", "RGB")
    if mode not in {"RGB", "HSV"}:
        raise UnsupportedNodeError(f"the mode {mode}")
    return mode == "HSV"


def translate_separate(evaluator: Evaluator, node: Node, output: str) -> Value:
    channel = [socket.identifier for socket in node.data.outputs].index(output)
    convert: Operation = operations.convert_rgb_to_hsv if _is_hsv(node) else np.asarray
    return _apply_to_inputs(evaluator, node, lambda color: replicate_scalar(convert(color)[..., channel]))


def translate_combine(evaluator: Evaluator, node: Node, _: str) -> Value:
    convert: Operation = operations.convert_hsv_to_rgb if _is_hsv(node) else np.asarray
    return _apply_to_inputs(evaluator, node, lambda *greys: convert(np.stack([grey[..., 0] for grey in greys], -1)))


def translate_blackbody(evaluator: Evaluator, node: Node, _: str) -> Value:
    kelvin = float(np.clip(evaluator.evaluate_scalar(node, "Temperature"), *TEMPERATURE_RANGE))
    return fields.create_constant(tidelight.convert_color({"Kelvin": kelvin}))


COLOR_TRANSLATORS: dict[str, Translator] = {
    "BLACKBODY": translate_blackbody,
    "BRIGHTCONTRAST": _create_translator(operations.adjust_contrast),
    "CLAMP": translate_clamp,
    "COMBINE_COLOR": translate_combine,
    "COMBXYZ": translate_combine,
    "CURVE_FLOAT": translate_curves,
    "CURVE_RGB": translate_curves,
    "GAMMA": _create_translator(operations.apply_gamma),
    "HUE_SAT": _create_translator(operations.adjust_hsv),
    "INVERT": _create_translator(operations.invert_color),
    "MAP_RANGE": translate_map_range,
    "MATH": translate_math,
    "MIX": translate_mix,
    "MIX_RGB": translate_mix,
    "RGBTOBW": _create_translator(operations.compute_luminance),
    "SEPARATE_COLOR": translate_separate,
    "SEPXYZ": translate_separate,
    "VALTORGB": translate_color_ramp,
    "VECT_MATH": translate_math,
}
