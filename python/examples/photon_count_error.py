"""Plots a scene's error against its caustic photon count, at a fixed sample count. Needs Matplotlib."""

import argparse
from pathlib import Path

import tidelight
from matplotlib.figure import Figure

REFERENCE_SAMPLE_FACTOR = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", type=Path)
    parser.add_argument("output", type=Path, help="such as error.png")
    parser.add_argument("--counts", type=float, nargs="+", default=(1e3, 3e3, 1e4, 3e4, 1e5, 3e5))
    parser.add_argument("--size", type=int, nargs=2, default=(160, 90), metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--samples", type=int, default=8)
    arguments = parser.parse_args()

    scene = tidelight.load(arguments.scene)
    scene.update({"film.size": arguments.size, "photons.caustic.count": max(arguments.counts), "render.seed": 1})
    reference = scene.render(samples=REFERENCE_SAMPLE_FACTOR * arguments.samples)
    scene["render.seed"] = 0
    errors = []
    for count in arguments.counts:
        scene["photons.caustic.count"] = count
        errors.append(tidelight.compare(scene.render(samples=arguments.samples), reference).relmse)
        print(f"{count:.0f} photons: relative MSE {errors[-1]:.3g}")

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.loglog(arguments.counts, errors, marker="o")
    axes.set(xlabel="Photons for each sample per pixel", ylabel="Relative MSE", title=arguments.scene.name)
    figure.savefig(arguments.output)


if __name__ == "__main__":
    main()
