"""Loads, builds, edits and renders scenes."""

import numbers
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias, TypedDict, Unpack

from . import _native
from ._compare import ImageSource, convert_image_source
from ._errors import ArgumentError, SceneWarning
from ._result import Result
from ._session import Progress, Session
from ._tuning import Trial, Tuning

PathLike: TypeAlias = str | os.PathLike[str]


class RenderOptions(TypedDict, total=False):
    """The keyword arguments of `Scene.start_session`."""

    samples: int | None
    seconds: float | None
    noise: float | None
    layers: bool
    device: str
    threads: int | None
    memory: int | None


class Scene:
    """A scene, built from a dict with the field names of a RON file. Relative paths start at `directory`.

    `scene[path]` reads a copy of any field, and `scene[path] = value` changes it; paths are those of `--set`.
    Each render compiles only what has changed since the previous one.
    """

    def __init__(self, description: Mapping[str, Any] | None = None, *, directory: PathLike = ".") -> None:
        self._scene = _native.Scene({} if description is None else description, Path(directory).absolute())

    @classmethod
    def from_ron(cls, text: str, *, directory: PathLike = ".") -> Self:
        """Parses the text of a RON file."""
        return cls._from_native(_native.Scene.parse_ron(text, Path(directory).absolute()))

    @classmethod
    def _from_native(cls, native_scene: _native.Scene) -> Self:
        scene = cls.__new__(cls)
        scene._scene = native_scene
        _emit_warnings(native_scene.get_load_warnings(), caller_depth=2)
        return scene

    def __getitem__(self, path: str) -> Any:
        return self._scene.get_field(path)

    def __setitem__(self, path: str, value: Any) -> None:
        self._scene.set_field(path, value)

    def update(self, changes: Mapping[str, Any]) -> None:
        """Assigns each value of `changes` to its path, in order."""
        for path, value in changes.items():
            self[path] = value

    def add_object(self, description: Mapping[str, Any]) -> int:
        """Appends to `objects`, and returns the new object's index."""
        index = self._scene.get_object_count()
        self[f"objects[{index}]"] = description
        return index

    def to_dict(self) -> dict[str, Any]:
        """Returns every field. An image or grid array appears as a temporary file that this scene owns."""
        description: dict[str, Any] = self[""]
        return description

    def save(self, path: PathLike) -> None:
        """Writes a RON file. Arrays go to the directory `NAME-assets` beside it."""
        self._scene.save(path)

    def compile(self, *, threads: int | None = None) -> None:
        """Reads the scene's files and builds its BVHs now, and not during the next render."""
        _emit_warnings(self._scene.compile(_check_count("threads", threads)), caller_depth=1)

    def start_session(
        self,
        *,
        samples: int | None = None,
        seconds: float | None = None,
        noise: float | None = None,
        layers: bool = False,
        device: str = "auto",
        threads: int | None = None,
        memory: int | None = None,
    ) -> Session:
        """Starts a render that ends at the first of `samples`, `seconds` and `noise`, or else at `render.samples`.

        `noise` is a relative RMSE, `device` is "auto", "cpu" or "cuda", and `memory` limits the bytes of one batch's
        photons.
        """
        options = {
            "samples": _check_count("samples", samples),
            "seconds": seconds,
            "noise": noise,
            "layers": bool(layers),
            "device": device,
            "threads": _check_count("threads", threads),
            "memory": _check_count("memory", memory, maximum=2**64 - 1),
        }
        return Session(_native.Session(self._scene, options))

    def render(
        self,
        *,
        on_progress: Callable[[Progress], object] | None = None,
        should_cancel: Callable[[], bool] | None = None,
        **options: Unpack[RenderOptions],
    ) -> Result:
        """Renders with the `options` of `start_session` and the callbacks of `Session.run`, without the GIL."""
        session = self.start_session(**options)
        session.run(on_progress, should_cancel)
        result = session.resolve_result()
        _emit_warnings(result.warnings, caller_depth=1)
        return result

    def tune(
        self,
        *,
        seconds: float = 60,
        render_seconds: float | None = None,
        reference: ImageSource | None = None,
        sweeps: Mapping[str, Iterable[object]] | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> Tuning:
        """Searches for `seconds` for the photon settings that minimize the error of a render of `render_seconds`.

        `sweeps` replaces the search with every combination of its values, which are numbers, tuples or RON text.
        """
        options = {
            "seconds": seconds,
            "render_seconds": render_seconds,
            "reference": None if reference is None else convert_image_source(reference),
            "sweeps": [(path, [_format_ron(value) for value in values]) for path, values in (sweeps or {}).items()],
            "device": device,
            "threads": _check_count("threads", threads),
        }
        result = _native.tune_scene(self._scene, options)
        trials = [Trial(*values) for values in result["trials"]]
        return Tuning(trials, None if result["winner"] is None else trials[result["winner"]], result["report"])


def load(
    path: PathLike,
    *,
    sets: Iterable[str] = (),
    defines: Mapping[str, object] | None = None,
    camera: str | int | None = None,
) -> Scene:
    """Loads a RON, Mitsuba XML, glTF, GLB, OBJ, PLY or STL file. The options are `--set`, `-D` and `--camera`."""
    assignments = [sets] if isinstance(sets, str) else list(sets)
    definitions = [f"{name}={value}" for name, value in (defines or {}).items()]
    return Scene._from_native(
        _native.Scene.load(path, assignments, definitions, None if camera is None else str(camera))
    )


def _check_count(name: str, value: object, maximum: int = 2**32 - 1) -> int | None:
    if value is None:
        return None
    if not (isinstance(value, numbers.Real) and 1 <= float(value) <= maximum and float(value).is_integer()):
        raise ArgumentError(f"{name} = {value!r}, expected an integer from 1 to {maximum}")
    return int(float(value))


def _format_ron(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _emit_warnings(messages: Iterable[str], caller_depth: int) -> None:
    """`caller_depth` is the number of the package's functions between the user's code and this one."""
    for message in messages:
        warnings.warn(message, SceneWarning, stacklevel=caller_depth + 2)
