"""Tidelight, a physically based renderer for caustics and water."""

from ._compare import Comparison, compare, read_image
from ._errors import ArgumentError, DeviceError, Error, FileError, InternalError, SceneError, SceneWarning
from ._native import VERSION as _VERSION
from ._native import convert_color
from ._result import Result
from ._scene import Scene, load
from ._session import Progress, Session
from ._tuning import Trial, Tuning

__version__ = _VERSION
__all__ = [
    "ArgumentError",
    "Comparison",
    "DeviceError",
    "Error",
    "FileError",
    "InternalError",
    "Progress",
    "Result",
    "Scene",
    "SceneError",
    "SceneWarning",
    "Session",
    "Trial",
    "Tuning",
    "compare",
    "convert_color",
    "load",
    "read_image",
]
