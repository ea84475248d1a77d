"""Measures what the Python package adds to the CPU time of rendering. Build both programs with the same profile."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tidelight

SCENE_PATH = Path(__file__).parents[2] / "scenes" / "ring.ron"
RENDER_SCRIPT = "import sys, tidelight; tidelight.load(sys.argv[1], sets=sys.argv[3:]).render().save(sys.argv[2])"
GRID_SIZE = 709
"""Vertices along each side of a grid of a million triangles."""


def measure_child_seconds(command: list[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_with_program(program: Path, samples: int, repeat_count: int) -> None:
    sets = ["film.size=160,120", f"render.samples={samples}"]
    ratios = []
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "image.exr"
        for _ in range(repeat_count):
            native = measure_child_seconds(
                [program, "render", SCENE_PATH, "-o", output, *(f"--set={item}" for item in sets)]
            )
            python = measure_child_seconds([sys.executable, "-c", RENDER_SCRIPT, SCENE_PATH, output, *sets])
            ratios.append(python / native)
            print(f"program {native:.2f} s, Python with its start-up {python:.2f} s")
    print(f"median ratio {statistics.median(ratios):.3f}")


def build_terrain_scene() -> tidelight.Scene:
    x, z = np.meshgrid(*[np.linspace(-4, 4, GRID_SIZE)] * 2)
    positions = np.stack([x, 0.3 * np.sin(3 * x) * np.cos(2 * z), z], axis=-1).reshape(-1, 3)
    corners = np.arange(GRID_SIZE**2).reshape(GRID_SIZE, GRID_SIZE)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corners + np.array([(0, GRID_SIZE, 1), (1, GRID_SIZE, GRID_SIZE + 1)])).reshape(-1, 3)
    terrain = {"shape": {"Triangles": {"positions": positions, "faces": faces}}}
    return tidelight.Scene({"film": {"size": (96, 64)}, "objects": [terrain], "lights": ["Sun", "Sky"]})


def measure_poses(pose_count: int) -> None:
    """Compares the whole loop with the time that the renderer reports for its pilot passes and batches."""
    scene = build_terrain_scene()
    start = time.perf_counter()
    scene.compile()
    compile_seconds = time.perf_counter() - start
    render_seconds = 0.0
    for angle in np.linspace(0, 2 * np.pi, pose_count):
        scene["camera.position"] = (5 * np.cos(angle), 3, 5 * np.sin(angle))
        result = scene.render(samples=4)
        assert result.image.any()
        render_seconds += result.summary["seconds"]["total"] - result.summary["seconds"]["loading"]
    total_seconds = time.perf_counter() - start
    print(f"{pose_count} poses: rendering {render_seconds:.2f} s, compiling {compile_seconds:.2f} s, ", end="")
    print(f"in all {total_seconds:.2f} s, ratio {total_seconds / render_seconds:.3f}")
    scene["lights[0].direction"] = (1, 1, 0)
    start = time.perf_counter()
    scene.compile()
    print(f"compiling after a light has changed {time.perf_counter() - start:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the native program, such as target/release/tidelight")
    parser.add_argument("--samples", type=int, default=256)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    compare_with_program(arguments.program, arguments.samples, arguments.repeats)
    measure_poses(100)


if __name__ == "__main__":
    main()
