"""Compares Tidelight with Cycles at equal time, on a pool and on a room. Needs bpy, Pillow and TIDELIGHT_WHEEL.

Cycles renders without clamping at each of `CYCLES_SETTINGS`, and its lowest error counts. Tidelight renders the
add-on's export with `program`, at its defaults. The reference is a long Tidelight render with another seed.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "blender"))

from extension import install_extension

install_extension()

import bpy  # noqa: E402
import numpy as np  # noqa: E402
import scene_builder  # noqa: E402
import tidelight  # noqa: E402
from PIL import Image  # noqa: E402
from scene_builder import add_light, add_primitive, create_material, create_node  # noqa: E402

CYCLES_SETTINGS = {
    "plain": (False, False),
    "path guiding": (True, False),
    "shadow caustics": (False, True),
    "both": (True, True),
}
MAX_CYCLES_SAMPLES = 2**20


def build_pool() -> list[Any]:
    """Returns the objects that cast caustics, as `build_room` does."""
    return [scene_builder.build_pool()]


def build_room() -> list[Any]:
    """A closed room with a small light behind a partition, a glass ball and a glossy ball."""
    add_primitive("cube", location=(0, -1.5, 2)).scale = (4, 4.5, 2)
    orange = create_material(create_node("BsdfPrincipled", (0.7, 0.3, 0.15, 1)))
    add_primitive("cube", orange, location=(-1.8, 1.5, 1.2)).scale = (1.2, 0.05, 1.2)
    metal = create_material(create_node("BsdfPrincipled", Metallic=1, Roughness=0.3))
    add_primitive("uv_sphere", metal, is_smooth=True, location=(-1, 0, 0.51), radius=0.5)
    glass = create_material(create_node("BsdfGlass"))
    add_light("AREA", location=(-2, 2.4, 1), target=(-2, 3, 3), energy=200, size=0.3)
    add_light("AREA", location=(3, 0, 3), energy=40, size=0.15)
    return [add_primitive("uv_sphere", glass, is_smooth=True, location=(0.8, 0, 0.71), radius=0.7)]


def render_with_cycles(casters: list[Any], seconds: float, has_guiding: bool, has_shadow_caustics: bool) -> Any:
    scene = bpy.context.scene
    scene.cycles.time_limit = seconds
    scene.cycles.use_guiding = has_guiding
    for item in scene.objects:
        if item.type == "LIGHT":
            item.data.cycles.is_caustics_light = has_shadow_caustics
        item.cycles.is_caustics_caster = has_shadow_caustics and item in casters
        item.cycles.is_caustics_receiver = has_shadow_caustics and item not in casters
    return scene_builder.render_image("CYCLES", MAX_CYCLES_SAMPLES)[..., :3]


def race_scene(name: str, casters: list[Any], arguments: argparse.Namespace) -> Any:
    """Prints the errors, and returns the images of Cycles, Tidelight and the reference side by side."""
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = arguments.size
    scene_path = arguments.output_directory / f"{name}.ron"
    bpy.ops.tidelight.export_ron(filepath=str(scene_path))

    def render_with_tidelight(seconds: float, seed: int) -> Any:
        output = scene_path.with_name(f"{name}-{seed}.exr")
        options = ["--time", f"{seconds}s", "--seed", str(seed), "-o", output]
        subprocess.run([arguments.program, "render", scene_path, *options], check=True, capture_output=True)
        return tidelight.read_image(output)

    reference = render_with_tidelight(arguments.reference_seconds, seed=1)
    images = {key: render_with_cycles(casters, arguments.seconds, *flags) for key, flags in CYCLES_SETTINGS.items()}
    images["Tidelight"] = render_with_tidelight(arguments.seconds, seed=0)
    comparisons = {key: tidelight.compare(image, reference) for key, image in images.items()}
    for key, comparison in comparisons.items():
        print(f"| {name} | {key} | {comparison.relmse:.2e} | {comparison.mean_ratio - 1:+.1%} |")
    best = min(CYCLES_SETTINGS, key=lambda key: comparisons[key].relmse)
    return np.hstack([images[best], images["Tidelight"], reference])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of tidelight")
    parser.add_argument("output_directory", type=Path, help="receives cycles-race.png and the scenes")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--reference-seconds", type=float, default=400)
    parser.add_argument("--size", type=int, nargs=2, default=(256, 160), metavar=("WIDTH", "HEIGHT"))
    arguments = parser.parse_args()
    arguments.output_directory = arguments.output_directory.absolute()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    rows = []
    print("| Scene | Renderer or Cycles setting | Relative MSE | Mean brightness |")
    for name, build_scene in (("pool", build_pool), ("room", build_room)):
        scene_builder.reset_scene()
        rows.append(race_scene(name, build_scene(), arguments))
    pixels = np.clip(np.vstack(rows), 0, 1) ** (1 / 2.2)
    Image.fromarray((255 * pixels + 0.5).astype(np.uint8)).save(arguments.output_directory / "cycles-race.png")


if __name__ == "__main__":
    main()
