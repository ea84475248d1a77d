"""Evaluates the colour, scalar and vector sockets of a node tree."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from . import fields
from .fields import Array, DomainMismatchError, Operation, Value
from .graph import Node, Socket
from .operations import compute_luminance


class UnsupportedNodeError(Exception):
    """A node cannot be translated. The optional message names the setting that is the cause."""


@dataclass(frozen=True)
class ObjectInfo:
    """What the Object Info node reads."""

    location: tuple[float, ...] = (0, 0, 0)
    color: tuple[float, ...] = (1, 1, 1, 1)
    pass_index: int = 0
    random: float = 0


Translator = Callable[["Evaluator", Node, str], Value]
"""Returns the value of the node's output that has the given identifier."""


@dataclass
class Evaluator:
    owner: Any
    """The material, world or light."""
    translators: dict[str, Translator]
    report: Callable[[str], None]
    object_info: ObjectInfo = field(default_factory=ObjectInfo)
    is_camera_ray: bool = True
    used_object_info: set[str] = field(default_factory=set)
    """The names of the fields of `object_info` that a node has read."""
    uses_ray_type: bool = False
    _values: dict[Socket, Value] = field(default_factory=dict)

    @property
    def is_world(self) -> bool:
        return bool(self.owner.id_type == "WORLD")

    def report_node(self, node: Node, problem: str) -> None:
        kind = self.owner.id_type.capitalize()
        self.report(f'{kind} "{self.owner.name}": the {node.data.bl_label} node "{node.data.name}" {problem}')

    def report_unsupported(self, node: Node, error: UnsupportedNodeError) -> None:
        self.report_node(node, f"is not supported with {error}" if error.args else "is not supported")

    def evaluate_input(self, node: Node, key: str | int) -> Value:
        socket = node.get_input(key)
        source = socket.find_source()
        if source.data.is_output:
            if source not in self._values:
                self._values[source] = self._evaluate_output(source, socket)
            value = self._values[source]
        else:
            value = _read_default(source)
        is_scalar = socket.data.type in {"VALUE", "INT"}
        if is_scalar and source.data.type == "RGBA":
            return _convert_to_luminance(value)
        if is_scalar and source.data.type == "VECTOR":
            return _map_linearly(lambda vector: fields.replicate_scalar(vector.mean(axis=-1)), value)
        return value

    def _evaluate_output(self, source: Socket, target: Socket) -> Value:
        try:
            if source.node.data.type not in self.translators:
                raise UnsupportedNodeError
            return self.translators[source.node.data.type](self, source.node, source.data.identifier)
        except UnsupportedNodeError as error:
            self.report_unsupported(source.node, error)
            is_texture = source.node.data.type.startswith("TEX_")
            return fields.create_constant(0.5) if is_texture else _read_default(target)

    def evaluate_color(self, node: Node, key: str | int) -> Array:
        """Returns an input that must be constant. One that varies is reported, and replaced by its mean."""
        value = self.evaluate_input(node, key)
        constant = fields.get_constant(value)
        if constant is None:
            self.report_node(node, f'uses the mean of its varying input "{node.get_input(key).data.name}"')
        return fields.estimate_mean(value) if constant is None else constant

    def evaluate_scalar(self, node: Node, key: str | int) -> float:
        """Like `evaluate_color`."""
        return float(self.evaluate_color(node, key)[0])

    def apply_operation(self, node: Node, operation: Operation, *operands: Value) -> Value:
        """Like `fields.apply_operation`, but approximates and reports operands that have no common domain."""
        operands = tuple(map(fields.flatten_value, operands))
        try:
            return fields.apply_operation(operation, *operands)
        except DomainMismatchError:
            self.report_node(node, "is approximated, because it combines textures with different coordinates")
        varying = next(operand for operand in operands if fields.get_constant(operand) is None)
        means = [fields.create_constant(fields.estimate_mean(operand)) for operand in operands]

        def apply_to_part(part: Value) -> Value:
            if isinstance(part, fields.Mix):
                return fields.Mix(apply_to_part(part.a), apply_to_part(part.b), part.amount)
            if isinstance(part, fields.Product):
                mean = fields.create_constant(fields.estimate_mean(part.b))
                return apply_to_part(_map_linearly(lambda color: color * mean.compute_values(None), part.a))
            arguments = (part if operand is varying else mean for operand, mean in zip(operands, means, strict=True))
            return fields.apply_operation(operation, *arguments)

        return apply_to_part(varying)


def _read_default(socket: Socket) -> Value:
    return fields.create_constant(getattr(socket.data, "default_value", 0))


def _convert_to_luminance(value: Value) -> Value:
    luminance = _map_linearly(compute_luminance, value)
    if isinstance(value, fields.Field) and isinstance(luminance, fields.Field) and value.get_image_fields:
        # The renderer takes the luminance of a scalar texture itself, so the image need not be copied.
        return replace(luminance, get_image_fields=value.get_image_fields, is_luminance=True)
    return luminance


def _map_linearly(operation: Operation, value: Value) -> Value:
    """Applies a linear `operation`. For a product it is exact if one factor is grey."""
    value = fields.flatten_value(value)
    if isinstance(value, fields.Mix):
        return fields.Mix(_map_linearly(operation, value.a), _map_linearly(operation, value.b), value.amount)
    if isinstance(value, fields.Product):
        return fields.Product(_map_linearly(operation, value.a), value.b)
    return fields.apply_operation(operation, value)
