"""baselines.py DIRECTORY SETTING SECONDS SEED OUT.npz: renders a scene with Mitsuba 3 or LuxCoreRender.

Each baseline runs in its own process. Time is CPU time divided by the core count, and excludes start-up, loading and
compilation. OUT.npz holds the image at several times, the last of which is SECONDS.
"""

import json
import os
import sys
import time
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from score import Image

CORE_COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WIDTH = 256
HEIGHT = 192
MAX_DEPTH = 64
TIME_FRACTIONS = (1 / 8, 1 / 3, 1)

Setting = dict[str, Any]
Snapshots = Iterator[tuple[float, Image]]


def get_cpu_seconds_per_core() -> float:
    return time.process_time() / CORE_COUNT


def render_mitsuba(setting: Setting, seconds: float, seed: int) -> Snapshots:
    import mitsuba as mi

    mi.set_variant(setting["variant"])
    mi.set_log_level(mi.LogLevel.Error)
    root = ET.parse("scene.xml").getroot()
    for sampler in root.iter("sampler"):
        sampler.set("type", setting["sampler"])
    scene = mi.load_string(ET.tostring(root, encoding="unicode"))

    def render(pass_index: int) -> Image:
        return np.array(mi.render(scene, spp=setting["spp"], seed=100_000 * seed + pass_index))[..., :3]

    render(99_999)  # Excludes JIT compilation from the timing.
    passes: list[Image] = []
    start = get_cpu_seconds_per_core()
    for fraction in TIME_FRACTIONS:
        while get_cpu_seconds_per_core() - start < fraction * seconds:
            passes.append(render(len(passes)))
        yield get_cpu_seconds_per_core() - start, np.mean(passes, axis=0)


def render_luxcore(setting: Setting, seconds: float, seed: int) -> Snapshots:
    import pyluxcore as lux

    def make_properties(values: Setting, prefix: str = "") -> Any:
        result = lux.Properties()
        result.SetFromString("\n".join(f"{prefix}{key} = {value}" for key, value in values.items()))
        return result

    lux.Init()
    # LuxCore's image sits one pixel lower than Mitsuba's.
    top = HEIGHT / WIDTH
    pixel = 2 / WIDTH
    window = {"camera.screenwindow": f"-1 1 {-top - pixel} {top - pixel}"}
    scene = lux.Scene()
    scene.Parse(make_properties(json.loads(Path("luxcore.json").read_text()) | window, "scene."))
    depths = ["path.maxdepth", "light.maxdepth"]
    depths += [f"path.pathdepth.{kind}" for kind in ("total", "diffuse", "glossy", "specular")]
    values = {
        "film.width": WIDTH,
        "film.height": HEIGHT,
        "film.filter.type": "NONE",
        "film.opencl.enable": 0,
        "film.hw.enable": 0,
        "native.threads.count": CORE_COUNT,
        "sampler.type": "SOBOL",
        "sampler.sobol.adaptive.strength": 0,
        "renderengine.seed": seed + 1,
    }
    config = lux.RenderConfig(make_properties(values | dict.fromkeys(depths, MAX_DEPTH) | setting["config"]), scene)
    session = lux.RenderSession(config)
    start = get_cpu_seconds_per_core()
    session.Start()
    for fraction in TIME_FRACTIONS:
        while get_cpu_seconds_per_core() - start < fraction * seconds:
            time.sleep(0.02)
        session.UpdateStats()
        elapsed = get_cpu_seconds_per_core() - start
        if fraction == TIME_FRACTIONS[-1]:
            session.Stop()
        image = np.zeros((HEIGHT, WIDTH, 3), np.float32)
        session.GetFilm().GetOutputFloat(lux.FilmOutputType.RGB, image)
        yield elapsed, image[::-1].astype(np.float64)


def main() -> None:
    directory, setting, seconds, seed, output_argument = sys.argv[1:]
    output_path = Path(output_argument).resolve()
    parsed_setting = json.loads(setting)
    os.chdir(directory)
    renderer = {"mitsuba": render_mitsuba, "luxcore": render_luxcore}[parsed_setting["peer"]]
    times, images = zip(*renderer(parsed_setting, float(seconds), int(seed)), strict=True)
    np.savez(output_path, times=times, images=images)


if __name__ == "__main__":
    main()
