"""Sends warnings to Blender's report."""

from collections.abc import Callable
from functools import cache
from typing import Any


def create_reporter(engine: Any) -> Callable[[str], None]:
    """Returns a function that reports each distinct message once."""

    @cache
    def report_warning(message: str) -> None:
        engine.report({"WARNING"}, message)

    return report_warning
