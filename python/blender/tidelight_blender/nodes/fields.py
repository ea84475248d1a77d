"""The value of a socket over a surface.

A `Field` is an array of RGB values over a domain, such as the texels of an image or the two colours of a checker. A
colour or math node is a NumPy function of such arrays, so it costs nothing while rendering. Scalars are grey colours.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Operation: TypeAlias = Callable[..., Array]

LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], np.float32)
NOISE_LEVELS = np.linspace(0, 1, 65, dtype=np.float32)
NOISE_STANDARD_DEVIATION = 0.1
_noise_density = np.exp(-0.5 * ((NOISE_LEVELS - 0.5) / NOISE_STANDARD_DEVIATION) ** 2)
NOISE_PROBABILITIES = _noise_density / _noise_density.sum()


class VertexSource(Protocol):
    """The per-vertex data of a mesh, or the directions of the world's texels."""

    def read_coordinates(self, space: str) -> Array:
        """Returns the coordinates in `space`, of shape (N, 3)."""

    def read_attribute(self, name: str) -> Array:
        """Returns the RGBA values of an attribute, of shape (N, 4). The default colour attribute's `name` is empty."""


@dataclass(frozen=True)
class Coordinates:
    """An affine map of "generated", "object" or "world" positions, or of the texture coordinates "uv:NAME"."""

    space: str
    rows: tuple[tuple[float, ...], ...] = tuple(map(tuple, np.identity(4).tolist()))

    @property
    def matrix(self) -> Array:
        return np.array(self.rows)

    @property
    def is_uv(self) -> bool:
        return self.space.startswith("uv:")

    def apply_matrix(self, matrix: Array) -> "Coordinates":
        return replace(self, rows=tuple(map(tuple, (matrix @ self.matrix).tolist())))


@dataclass(frozen=True)
class ImageDomain:
    """Values of shape (H, W, 3), bottom row first."""

    coordinates: Coordinates
    wrap: str = "Repeat"
    filter: str = "Bilinear"
    is_environment: bool = False


@dataclass(frozen=True)
class CheckerDomain:
    """Values of shape (2, 3): the cells whose indices have an even sum, and the others."""

    coordinates: Coordinates


@dataclass(frozen=True)
class NoiseDomain:
    """One value for each of `NOISE_LEVELS`."""

    coordinates: Coordinates
    octave_count: int


@dataclass(frozen=True)
class VertexDomain:
    """One value for each vertex of a `VertexSource`."""


@dataclass(frozen=True, eq=False)
class SkyDomain:
    """A factor of shape (3,) on the radiance of a Sky Texture."""

    node: Any


Domain: TypeAlias = ImageDomain | CheckerDomain | NoiseDomain | VertexDomain | SkyDomain


@dataclass(frozen=True, eq=False)
class Field:
    domain: Domain | None
    """None for a constant, whose values have shape (3,)."""
    compute_values: Callable[[VertexSource | None], Array]
    """Only a `VertexDomain` needs the argument."""
    get_image_fields: Callable[[], dict[str, Any]] | None = None
    """For an unmodified image: returns its `file`, `encoding` and `channel`."""
    is_luminance: bool = False
    """Whether the values are the luminance of that image, and not its colours."""
    coordinates: Coordinates | None = None
    """Set if the values are these coordinates."""
    uses_coordinates: bool = False
    """Whether the values of a `VertexDomain` depend on coordinates, and not only on attributes."""


@dataclass(frozen=True, eq=False)
class Mix:
    """A blend of values whose domains differ, which the renderer evaluates."""

    a: "Value"
    b: "Value"
    amount: "Value"


@dataclass(frozen=True, eq=False)
class Product:
    """A product of values whose domains differ, which the renderer evaluates."""

    a: "Value"
    b: "Value"


Value: TypeAlias = Field | Mix | Product


class DomainMismatchError(Exception):
    """The operands of an operation have no common domain."""


def create_constant(value: float | Iterable[float]) -> Field:
    channels = np.asarray(value if isinstance(value, int | float) else list(value), np.float32).ravel()[:3]
    values = np.broadcast_to(channels, (3,))
    return Field(None, lambda _: values)


def create_coordinate_field(coordinates: Coordinates) -> Field:
    def compute_values(source: VertexSource | None) -> Array:
        if source is None:
            return np.full(3, 0.5, np.float32)
        return transform_points(coordinates.matrix, source.read_coordinates(coordinates.space))

    return Field(VertexDomain(), compute_values, coordinates=coordinates, uses_coordinates=True)


def transform_points(matrix: Array, points: Array) -> Array:
    transformed: Array = points @ matrix[:3, :3].T.astype(np.float32) + matrix[:3, 3].astype(np.float32)
    return transformed


def get_constant(value: Value) -> Array | None:
    return value.compute_values(None) if isinstance(value, Field) and value.domain is None else None


def equals_constant(value: Value, expected: float) -> bool:
    constant = get_constant(value)
    return constant is not None and bool(np.all(constant == expected))


def estimate_mean(value: Value) -> Array:
    """Returns the mean colour. That of a vertex field is its value for a typical vertex."""
    if isinstance(value, Mix):
        return interpolate_colors(estimate_mean(value.a), estimate_mean(value.b), estimate_mean(value.amount))
    if isinstance(value, Product):
        return np.asarray(estimate_mean(value.a) * estimate_mean(value.b))
    weights = NOISE_PROBABILITIES if isinstance(value.domain, NoiseDomain) else None
    return np.asarray(np.average(value.compute_values(None).reshape(-1, 3).astype(float), axis=0, weights=weights))


def interpolate_colors(a: Array, b: Array, amount: Array) -> Array:
    return np.asarray(a + (b - a) * amount)


def replicate_scalar(scalars: Array) -> Array:
    """Returns grey colours."""
    return np.broadcast_to(scalars[..., np.newaxis], (*scalars.shape, 3))


def apply_operation(operation: Operation, *operands: Value) -> Field:
    """Applies `operation` to the operands' arrays. Raises `DomainMismatchError` unless they have a common domain."""
    fields = [operand for operand in operands if isinstance(operand, Field)]
    domains = {operand.domain for operand in fields} - {None}
    if len(fields) < len(operands) or len(domains) > 1:
        raise DomainMismatchError
    domain = domains.pop() if domains else None

    def compute_values(source: VertexSource | None) -> Array:
        arrays = [operand.compute_values(source) for operand in fields]
        if isinstance(domain, ImageDomain):
            arrays = _resample_to_common_size(arrays)
        with np.errstate(all="ignore"):
            result = np.asarray(operation(*np.broadcast_arrays(*arrays)), np.float32)
        return result if np.isfinite(result).all() else np.nan_to_num(result, nan=0, posinf=0, neginf=0)

    # A node's result may be read by many others, which without a cache takes exponential time.
    cached_function: Callable[..., Array] = lru_cache(maxsize=1)(compute_values)
    return Field(domain, cached_function, uses_coordinates=any(operand.uses_coordinates for operand in fields))


def _resample_to_common_size(arrays: list[Array]) -> list[Array]:
    size = np.max([array.shape[:2] for array in arrays if array.ndim == 3], axis=0)

    def resample_image(image: Array) -> Array:
        rows, columns = (np.arange(new) * old // new for old, new in zip(image.shape[:2], size, strict=True))
        return np.asarray(image[np.ix_(rows, columns)])

    return [resample_image(array) if array.ndim == 3 and any(size != array.shape[:2]) else array for array in arrays]


def mix_values(a: Value, b: Value, amount: Value) -> Value:
    """Interpolates from `a` to `b` by `amount`, clamped to [0, 1]."""
    if equals_constant(amount, 0):
        return a
    if equals_constant(amount, 1):
        return b
    constants = get_constant(a), get_constant(b)
    if constants[0] is not None and constants[1] is not None and np.array_equal(constants[0], constants[1]):
        return a
    try:
        return apply_operation(lambda a, b, amount: interpolate_colors(a, b, np.clip(amount, 0, 1)), a, b, amount)
    except DomainMismatchError:
        return Mix(a, b, amount)


def multiply_values(a: Value, b: Value) -> Value:
    if equals_constant(a, 1) or equals_constant(b, 0):
        return b
    if equals_constant(b, 1) or equals_constant(a, 0):
        return a
    is_unmodified_image = any(isinstance(value, Field) and value.get_image_fields for value in (a, b))
    try:
        return Product(a, b) if is_unmodified_image and _is_attenuation(a, b) else apply_operation(np.multiply, a, b)
    except DomainMismatchError:
        return Product(a, b)


def _is_attenuation(a: Value, b: Value) -> bool:
    """Returns whether one factor is a constant that a `Product` texture can hold, so that no image need be copied."""
    return any(constant is not None and constant.min() >= 0 for constant in map(get_constant, (a, b)))


def flatten_value(value: Value) -> Value:
    """Returns `value` as one `Field` if its parts have a common domain, and otherwise unchanged."""
    try:
        if isinstance(value, Product):
            return apply_operation(np.multiply, flatten_value(value.a), flatten_value(value.b))
    except DomainMismatchError:
        return value
    return mix_values(*map(flatten_value, (value.a, value.b, value.amount))) if isinstance(value, Mix) else value


ZERO = create_constant(0)
ONE = create_constant(1)
