"""Creates evaluators that have every translator."""

from collections.abc import Callable
from typing import Any

from .color_nodes import COLOR_TRANSLATORS
from .evaluator import Evaluator
from .input_nodes import INPUT_TRANSLATORS


def create_evaluator(owner: Any, report: Callable[[str], None]) -> Evaluator:
    return Evaluator(owner, COLOR_TRANSLATORS | INPUT_TRANSLATORS, report)
