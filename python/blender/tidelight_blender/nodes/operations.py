"""Blender's colour and math functions, on arrays whose last axis is RGB."""

import numpy as np

from .fields import LUMINANCE_WEIGHTS, Array, Operation, interpolate_colors, replicate_scalar


def compute_luminance(color: Array) -> Array:
    return replicate_scalar(color @ LUMINANCE_WEIGHTS)


def divide_safely(a: Array, b: Array) -> Array:
    return np.where(b != 0, a / b, 0)


def convert_rgb_to_hsv(color: Array) -> Array:
    red, green, blue = np.moveaxis(color, -1, 0)
    value = color.max(axis=-1)
    chroma = value - color.min(axis=-1)
    differences = np.where(value == red, green - blue, np.where(value == green, blue - red, red - green))
    sector = divide_safely(differences, chroma) + np.where(value == red, 0, np.where(value == green, 2, 4))
    return np.stack([sector / 6 % 1, divide_safely(chroma, value), value], axis=-1)


def convert_hsv_to_rgb(hsv: Array) -> Array:
    sector = (hsv[..., :1] * 6 + np.array([5, 3, 1], np.float32)) % 6
    return np.asarray(hsv[..., 2:] * (1 - hsv[..., 1:2] * np.clip(np.minimum(sector, 4 - sector), 0, 1)))


def adjust_hsv(hue: Array, saturation: Array, value: Array, factor: Array, color: Array) -> Array:
    hsv = convert_rgb_to_hsv(color)
    channels = [
        (hsv[..., 0] + hue[..., 0] + 0.5) % 1,
        np.clip(hsv[..., 1] * saturation[..., 0], 0, 1),
        hsv[..., 2] * value[..., 0],
    ]
    return np.asarray(np.maximum(interpolate_colors(color, convert_hsv_to_rgb(np.stack(channels, axis=-1)), factor), 0))


def adjust_contrast(color: Array, brightness: Array, contrast: Array) -> Array:
    return np.asarray(np.maximum((1 + contrast) * color + brightness - contrast / 2, 0))


def apply_gamma(color: Array, gamma: Array) -> Array:
    return np.where(gamma == 0, 1, np.where(color > 0, color**gamma, color))


def invert_color(factor: Array, color: Array) -> Array:
    return interpolate_colors(color, 1 - color, factor)


def decode_srgb(color: Array) -> Array:
    return np.where(color <= 0.04045, color / 12.92, ((np.maximum(color, 0) + 0.055) / 1.055) ** 2.4)


def apply_smoothstep(amount: Array) -> Array:
    clamped = np.clip(amount, 0, 1)
    return np.asarray(clamped * clamped * (3 - 2 * clamped))


def look_up_table(table: Array, positions: Array) -> Array:
    """Interpolates each channel of `table`, whose rows span [0, 1], at that channel of `positions`."""
    grid = np.linspace(0, 1, len(table))
    return np.stack([np.interp(positions[..., channel], grid, table[:, channel]) for channel in range(3)], axis=-1)


def _replace_hsv_channels(a: Array, b: Array, channels: tuple[bool, bool, bool]) -> Array:
    """Returns `a` with the selected HSV channels of `b`. A grey has no hue to give or to saturate."""
    hsv_a = convert_rgb_to_hsv(a)
    hsv_b = convert_rgb_to_hsv(b)
    saturation = (hsv_b if channels[0] else hsv_a)[..., 1:2]
    return np.where((saturation == 0) & (not channels[2]), a, convert_hsv_to_rgb(np.where(channels, hsv_b, hsv_a)))


def _blend_towards(function: Operation) -> Operation:
    return lambda a, b, factor: interpolate_colors(a, function(a, b), factor)


BLEND_MODES: dict[str, Operation] = {
    "MIX": interpolate_colors,
    "ADD": _blend_towards(np.add),
    "SUBTRACT": _blend_towards(np.subtract),
    "MULTIPLY": _blend_towards(np.multiply),
    "DIVIDE": _blend_towards(lambda a, b: np.where(b != 0, a / b, a)),
    "DARKEN": _blend_towards(np.minimum),
    "LIGHTEN": _blend_towards(np.maximum),
    "SCREEN": _blend_towards(lambda a, b: a + b - a * b),
    "OVERLAY": _blend_towards(lambda a, b: np.where(a < 0.5, 2 * a * b, 1 - 2 * (1 - a) * (1 - b))),
    "DIFFERENCE": _blend_towards(lambda a, b: abs(a - b)),
    "EXCLUSION": _blend_towards(lambda a, b: np.maximum(a + b - 2 * a * b, 0)),
    "SOFT_LIGHT": _blend_towards(lambda a, b: a * (a + 2 * b * (1 - a))),
    "LINEAR_LIGHT": _blend_towards(lambda a, b: a + 2 * b - 1),
    "DODGE": lambda a, b, factor: np.where(a == 0, 0, np.minimum(a / np.maximum(1 - factor * b, 1e-20), 1)),
    "BURN": lambda a, b, factor: np.clip(1 - (1 - a) / np.maximum(1 - factor * (1 - b), 1e-20), 0, 1),
    "HUE": _blend_towards(lambda a, b: _replace_hsv_channels(a, b, (True, False, False))),
    "SATURATION": _blend_towards(lambda a, b: _replace_hsv_channels(a, b, (False, True, False))),
    "COLOR": _blend_towards(lambda a, b: _replace_hsv_channels(a, b, (True, True, False))),
    "VALUE": _blend_towards(lambda a, b: _replace_hsv_channels(a, b, (False, False, True))),
}

MATH_FUNCTIONS: dict[str, Operation] = {
    "ADD": lambda a, b: a + b,
    "SUBTRACT": lambda a, b: a - b,
    "MULTIPLY": lambda a, b: a * b,
    "DIVIDE": divide_safely,
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": lambda a, b: a**b,
    "LOGARITHM": lambda a, b: np.log(a) / np.log(b),
    "SQRT": np.sqrt,
    "INVERSE_SQRT": lambda a: a**-0.5,
    "ABSOLUTE": np.abs,
    "EXPONENT": np.exp,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": np.less,
    "GREATER_THAN": np.greater,
    "SIGN": np.sign,
    "COMPARE": lambda a, b, c: abs(a - b) <= np.maximum(c, 1e-5),
    "ROUND": lambda a: np.floor(a + 0.5),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "FRACT": lambda a: a % 1,
    "FRACTION": lambda a: a % 1,
    "MODULO": np.fmod,
    "FLOORED_MODULO": np.mod,
    "WRAP": lambda a, high, low: np.where(high != low, low + (a - low) % (high - low), low),
    "SNAP": lambda a, b: np.floor(a / b) * b,
    "PINGPONG": lambda a, b: abs((a - b) % (2 * b) - b),
    "SINE": np.sin,
    "COSINE": np.cos,
    "TANGENT": np.tan,
    "ARCSINE": lambda a: np.arcsin(np.clip(a, -1, 1)),
    "ARCCOSINE": lambda a: np.arccos(np.clip(a, -1, 1)),
    "ARCTANGENT": np.arctan,
    "ARCTAN2": np.arctan2,
    "SINH": np.sinh,
    "COSH": np.cosh,
    "TANH": np.tanh,
    "RADIANS": np.radians,
    "DEGREES": np.degrees,
    # The Vector Math node has these too.
    "SCALE": lambda a, b: a * b,
    "CROSS_PRODUCT": np.cross,
    "DOT_PRODUCT": lambda a, b: replicate_scalar((a * b).sum(axis=-1)),
    "LENGTH": lambda a: replicate_scalar(np.linalg.norm(a, axis=-1)),
    "DISTANCE": lambda a, b: replicate_scalar(np.linalg.norm(a - b, axis=-1)),
    "NORMALIZE": lambda a: a / np.linalg.norm(a, axis=-1, keepdims=True),
}

RANGE_INTERPOLATIONS: dict[str, Operation] = {
    "LINEAR": lambda amount, _: amount,
    "STEPPED": lambda amount, steps: divide_safely(np.floor(amount * (steps + 1)), steps),
    "SMOOTHSTEP": lambda amount, _: apply_smoothstep(amount),
    "SMOOTHERSTEP": lambda amount, _: np.polyval([6, -15, 10, 0, 0, 0], np.clip(amount, 0, 1)),
}

GRADIENTS: dict[str, Operation] = {
    "LINEAR": lambda x, y, z: x,
    "QUADRATIC": lambda x, y, z: np.maximum(x, 0) ** 2,
    "EASING": lambda x, y, z: apply_smoothstep(x),
    "DIAGONAL": lambda x, y, z: (x + y) / 2,
    "RADIAL": lambda x, y, z: np.arctan2(y, x) / (2 * np.pi) + 0.5,
    "SPHERICAL": lambda x, y, z: 1 - np.sqrt(x * x + y * y + z * z),
    "QUADRATIC_SPHERE": lambda x, y, z: np.maximum(1 - np.sqrt(x * x + y * y + z * z), 0) ** 2,
}
