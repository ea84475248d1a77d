"""Runs every renderer on one scene, and derives the comparison metrics."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from baselines import Setting
from score import Fidelity, Image, Reference, read_exr

RENDERER_NAMES = {"mitsuba": "Mitsuba 3", "luxcore": "LuxCoreRender"}
TIME_FRACTIONS = (1 / 128, 1 / 32, 1 / 8, 1 / 3, 1)
"""Tidelight's time limits, as fractions of the baseline's."""


class RenderError(Exception):
    pass


@dataclass(frozen=True)
class ErrorCurve:
    """A renderer's relative MSE at several times in seconds, and its last image."""

    name: str
    times: list[float]
    errors: list[float]
    image: Image

    @property
    def convergence_factor(self) -> float:
        """error(t / 10) / error(t) for the last time t, interpolated in log-log space."""
        errors = np.maximum(self.errors, 1e-9)
        return float(np.exp(np.interp(np.log(self.times[-1] / 10), np.log(self.times), np.log(errors))) / errors[-1])

    def estimate_time_to_reach(self, target: float) -> float:
        """Interpolates in log-log space. Clamps to the first run; after the last, assumes MSE ~ t^(-2/3)."""
        above = [index for index, error in enumerate(self.errors) if error > target]
        if not above:
            return self.times[0]
        last = above[-1]
        if last == len(self.errors) - 1:
            return float(self.times[-1] * (self.errors[-1] / target) ** 1.5)
        errors = [max(self.errors[last + 1], 1e-9), self.errors[last]]
        times = [self.times[last + 1], self.times[last]]
        return float(np.exp(np.interp(np.log(target), np.log(errors), np.log(times))))


@dataclass(frozen=True)
class SceneResult:
    name: str
    seconds: float
    reference: Reference
    tidelight: ErrorCurve
    baselines: list[ErrorCurve]

    @property
    def best_baseline(self) -> ErrorCurve:
        return min(self.baselines, key=lambda curve: curve.errors[-1])

    @property
    def speedup(self) -> float:
        """The best baseline's time divided by Tidelight's time to reach the same error."""
        return self.seconds / self.tidelight.estimate_time_to_reach(self.best_baseline.errors[-1])

    @property
    def error_ratio(self) -> float:
        """The best baseline's error divided by Tidelight's, reduced in proportion to any time overrun."""
        return (
            self.best_baseline.errors[-1]
            / max(self.tidelight.errors[-1], 1e-6)
            * min(1, self.seconds / self.tidelight.times[-1])
        )

    @property
    def fidelity(self) -> Fidelity:
        return self.reference.compute_fidelity(self.tidelight.image)


def run_command(command: Sequence[object], seconds: float) -> None:
    arguments = [str(word) for word in command]
    try:
        result = subprocess.run(arguments, capture_output=True, text=True, timeout=10 * seconds + 120, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RenderError(str(error)) from error
    if result.returncode:
        raise RenderError(f"{' '.join(arguments[:3])} exited with code {result.returncode}:\n{result.stderr[-1000:]}")


def run_tidelight(binary: Path, directory: Path, reference: Reference, seconds: float, seed: int) -> ErrorCurve:
    """Renders with default settings, and measures the wall-clock time of the whole process."""
    times = []
    images = []
    with tempfile.TemporaryDirectory() as temp_directory:
        for fraction in TIME_FRACTIONS:
            output_path = Path(temp_directory, "out.exr")
            start = time.perf_counter()
            options = ["--time", f"{fraction * seconds:f}s", "--seed", seed, "-o", output_path]
            run_command([binary, "render", directory / "scene.xml", *options], seconds)
            times.append(time.perf_counter() - start)
            images.append(read_exr(output_path))
    return ErrorCurve("Tidelight", times, [reference.compute_error(image) for image in images], images[-1])


def run_baseline(setting: Setting, directory: Path, reference: Reference, seconds: float, seed: int) -> ErrorCurve:
    with tempfile.TemporaryDirectory() as temp_directory:
        output_path = Path(temp_directory, "baseline.npz")
        script = Path(__file__).with_name("baselines.py")
        run_command([sys.executable, script, directory, json.dumps(setting), seconds, seed, output_path], seconds)
        with np.load(output_path) as saved:
            # A baseline that is still building its cache returns a black image.
            snapshots = [
                snapshot for snapshot in zip(saved["times"], saved["images"], strict=True) if snapshot[1].any()
            ]
    if not snapshots:
        raise RenderError(
            f"{RENDERER_NAMES[setting['peer']]} produced no image of {directory.name} after {seconds:g} s"
        )
    images = [reference.scale_to_best_brightness(image) for _, image in snapshots]
    errors = [reference.compute_error(image) for image in images]
    return ErrorCurve(RENDERER_NAMES[setting["peer"]], [float(elapsed) for elapsed, _ in snapshots], errors, images[-1])


def measure_scene(binary: Path, directory: Path, seconds: float, seed: int) -> SceneResult:
    reference = Reference(directory)
    tidelight = run_tidelight(binary, directory, reference, seconds, seed)
    settings = json.loads((directory / "peers.json").read_text())
    baselines = [run_baseline(setting, directory, reference, seconds, seed) for setting in settings]
    return SceneResult(directory.name, seconds, reference, tidelight, baselines)
