"""Renders one view layer of one frame."""

from pathlib import Path
from typing import Any

import numpy as np
import tidelight

from . import passes
from .export.camera import export_camera
from .export.motion import sample_motion
from .export.scene import ExportedScene, export_scene
from .reports import create_reporter

MIN_DISPLAY_INTERVAL_SECONDS = 0.25


def _compute_size(render: Any) -> tuple[int, int]:
    percentage = render.resolution_percentage
    return max(render.resolution_x * percentage // 100, 1), max(render.resolution_y * percentage // 100, 1)


def _compute_border(render: Any) -> tuple[int, int, int, int]:
    """Returns the left, bottom, right and top pixel edges of the render region."""
    width, height = _compute_size(render)
    if not render.use_border:
        return 0, 0, width, height
    fractions = np.array([render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y], "f")
    left, bottom, right, top = (fractions * np.array([width, height] * 2, "f")).astype(int).tolist()
    return left, bottom, right, top


def export_frame(engine: Any, depsgraph: Any) -> ExportedScene:
    scene = depsgraph.scene
    report = create_reporter(engine)
    width, height = size = _compute_size(scene.render)
    motion = sample_motion(engine, depsgraph)
    exported = export_scene(depsgraph, export_camera(depsgraph, size, report), size, motion, report)
    if scene.render.use_border:
        left, bottom, right, top = _compute_border(scene.render)
        crop = {"min": (left / width, 1 - top / height), "max": (right / width, 1 - bottom / height)}
        exported.description["film"]["crop"] = crop
    return exported


def save_frame(engine: Any, depsgraph: Any, path: Path) -> None:
    tidelight.Scene(export_frame(engine, depsgraph).description).save(path)


def render_frame(engine: Any, depsgraph: Any) -> None:
    settings = depsgraph.scene.tidelight
    engine.update_stats("", "Exporting")
    exported = export_frame(engine, depsgraph)
    scene = tidelight.Scene(exported.description)
    exported.description.clear()
    if engine.test_break():
        return
    engine.update_stats("", "Compiling")
    layer_name = depsgraph.view_layer.name
    enabled_passes = passes.list_enabled_passes(depsgraph.scene, depsgraph.view_layer)
    for item in enabled_passes:
        engine.add_pass(item.name, len(item.channels), item.channels, layer=layer_name)
    render = depsgraph.scene.render
    session = scene.start_session(
        samples=settings.samples,
        seconds=settings.time_limit or None,
        layers=bool(enabled_passes),
        device=settings.device,
        threads=render.threads if render.threads_mode == "FIXED" else None,
    )

    left, bottom, right, top = _compute_border(render)
    render_result = engine.begin_result(0, 0, right - left, top - bottom, layer=layer_name)
    blender_passes = render_result.layers[0].passes
    next_display_seconds = 0.0

    def display_progress(progress: tidelight.Progress) -> None:
        nonlocal next_display_seconds
        engine.update_progress(progress.fraction)
        engine.update_stats("", f"Sample {progress.samples}/{settings.samples}")
        if progress.seconds >= next_display_seconds:
            passes.write_pass(blender_passes["Combined"], passes.convert_to_rgba(session.resolve_image()))
            engine.update_result(render_result)
            next_display_seconds = progress.seconds + MIN_DISPLAY_INTERVAL_SECONDS

    try:
        display_progress(session.progress)
        session.run(display_progress, engine.test_break)
        result = session.resolve_result()
        passes.write_pass(blender_passes["Combined"], passes.convert_to_rgba(result.image))
        for item in enabled_passes:
            values = passes.convert_layer(item.layer, result.layers[item.layer], exported.pass_indices)
            passes.write_pass(blender_passes[item.name], values)
        for warning in result.warnings:
            engine.report({"WARNING"}, warning)
    finally:
        engine.end_result(render_result)
