"""Renders a seabed from random poses, with the depth, the object index and the camera matrices of each view."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import tidelight

SEABED_HEIGHT = -3.0
SHAPES = ("Sphere", "Box", "Torus", "Cone")


def build_scene(generator: np.random.Generator, size: tuple[int, int]) -> tidelight.Scene:
    objects: list[dict[str, Any]] = [
        {"shape": {"Water": {"size": (24, 24), "wind": {"wavelengths": (0.6, 2)}, "speed": 0}}, "material": "sea"},
        {"shape": "Plane", "material": "sand", "position": (0, SEABED_HEIGHT, 0)},
    ]
    materials: dict[str, Any] = {
        "sea": {"Glass": {"ior": 1.333, "medium": "deep_sea"}},
        "sand": {"Diffuse": {"color": {"Noise": {"a": "#a08c64", "b": "#d8c8a0"}}}},
    }
    for index in range(12):
        x, z = generator.uniform(-2, 2, 2)
        materials[f"paint {index}"] = {"Diffuse": {"color": generator.uniform(0.05, 0.8, 3)}}
        objects.append(
            {
                "shape": SHAPES[index % len(SHAPES)],
                "material": f"paint {index}",
                "position": (x, SEABED_HEIGHT + 0.15, z),
                "rotate": generator.uniform(-40, 40, 3),
                "scale": generator.uniform(0.15, 0.35),
            }
        )
    lights = [{"Sun": {"direction": (0.3, 1, 0.2), "irradiance": 6}}, {"Sky": {"radiance": (0.2, 0.35, 0.6)}}]
    film = {"size": size, "denoise": "Builtin", "tone_map": "Filmic"}
    return tidelight.Scene({"film": film, "materials": materials, "objects": objects, "lights": lights})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--views", type=int, default=10)
    parser.add_argument("--size", type=int, nargs=2, default=(320, 240), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--samples", type=int, default=16)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)

    generator = np.random.default_rng(0)
    scene = build_scene(generator, arguments.size)
    scene["camera.target"] = (0, SEABED_HEIGHT, 0)
    for view in range(arguments.views):
        azimuth = generator.uniform(0, 2 * np.pi)
        scene["camera.position"] = (4 * np.cos(azimuth), generator.uniform(-1.8, -0.6), 4 * np.sin(azimuth))
        result = scene.render(samples=arguments.samples, layers=True)
        result.save(arguments.output_directory / f"{view:04}.png")
        np.savez_compressed(
            arguments.output_directory / f"{view:04}.npz",
            image=result.image,
            depth=result.layers["depth"],
            object_index=result.layers["object_index"].astype(np.int32),
            world_to_camera=result.world_to_camera,
            world_to_ndc=np.asarray(result.world_to_ndc),
        )


if __name__ == "__main__":
    main()
