"""Measures Tidelight's equal-error speedup over the best-tuned baseline renderer."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

import figures
from measurement import RenderError, SceneResult, measure_scene

ROOT = Path(__file__).resolve().parents[2]
SCENES = {scene.parent.name: scene.parent for scene in sorted(ROOT.glob("references/race/*/scene.xml"))}
HELD_OUT_SCENES = {scene.parent.name: scene.parent for scene in sorted(ROOT.glob("references/unseen/*/scene.xml"))}
HEADER = """\
| Scene | Baseline | Its error | Tidelight's | Speedup | Error ratio | Convergence | Mean | Worst block | Detail |
|---|---|---|---|---|---|---|---|---|---|"""


def format_row(result: SceneResult) -> str:
    fidelity = result.fidelity
    return (
        f"| {result.name} | {result.best_baseline.name} "
        f"| {result.best_baseline.errors[-1]:.2e} | {result.tidelight.errors[-1]:.2e} "
        f"| {result.speedup:.1f}x | {result.error_ratio:.1f}x | {result.tidelight.convergence_factor:.1f}x "
        f"| {fidelity.mean:+.1%} | {fidelity.block:.1%} | {fidelity.detail:.0%} |"
    )


def parse_arguments() -> argparse.Namespace:
    scene_names = [*SCENES, *HELD_OUT_SCENES]
    parser = argparse.ArgumentParser(prog="benches/race/run", description=__doc__)
    parser.add_argument(
        "scenes", nargs="*", default=[*SCENES], metavar="SCENE", help=f"some of: {', '.join(scene_names)}"
    )
    parser.add_argument("--binary", type=Path, default=ROOT / "target" / "release" / "tidelight")
    parser.add_argument("--seconds", type=float, default=20, help="the baseline's time (default: 20)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--figures", type=Path, metavar="DIRECTORY", help="write race-error.png and race-crops.png there"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.scenes if name not in scene_names]:
        parser.error(f"unknown scene {unknown[0]}; expected one of {', '.join(scene_names)}")
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist: run `cargo build --release`, or pass --binary")
    if not 0.01 <= arguments.seconds <= 1e6 or not 0 <= arguments.seed < 40_000:
        parser.error("--seconds must be from 0.01 to 1e6, and --seed from 0 to 39999")
    return arguments


def main() -> int:
    """Returns 1 if one of Tidelight's images is biased or blurred."""
    arguments = parse_arguments()
    if arguments.figures:
        arguments.figures.mkdir(parents=True, exist_ok=True)
    print(HEADER, flush=True)
    results = []
    for name in arguments.scenes:
        directory = (SCENES | HELD_OUT_SCENES)[name]
        results.append(measure_scene(arguments.binary.resolve(), directory, arguments.seconds, arguments.seed))
        print(format_row(results[-1]), flush=True)
    speedup = geometric_mean(result.speedup for result in results)
    error_ratio = geometric_mean(result.error_ratio for result in results)
    print(f"\nGeometric mean: speedup {speedup:.1f}x, error ratio {error_ratio:.1f}x, at {arguments.seconds:g} s.")
    if arguments.figures:
        figures.plot_errors(results, arguments.figures / "race-error.png")
        figures.plot_crops(results, arguments.figures / "race-crops.png")
    if failed_scenes := [result.name for result in results if not result.fidelity.is_within_tolerance()]:
        print(f"Invalid result: the image is biased or blurred on {', '.join(failed_scenes)}.")
    return int(bool(failed_scenes))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RenderError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
