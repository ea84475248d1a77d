"""Samples transforms and deformations over the shutter interval, which becomes scene time 0 to 1."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ..nodes.fields import Array
from .meshes import read_positions

InstanceKey: TypeAlias = tuple[Any, ...]

SAMPLE_TIMES = (0.0, 0.5, 1.0)
SHUTTER_OFFSETS = {"START": 0.0, "CENTER": -0.5, "END": -1.0}
MIN_DETERMINANT = 1e-12
MIN_SCALE = 1e-9
MIN_RELATIVE_THICKNESS = 1e-4
CAMERA_KEY: InstanceKey = ("camera",)


def create_instance_key(instance: Any) -> InstanceKey:
    """Returns a key that identifies a depsgraph instance across frames."""
    if not instance.is_instance:
        return (instance.object.original.session_uid,)
    return instance.object.original.session_uid, instance.parent.original.session_uid, *instance.persistent_id


def make_invertible(matrix: Array) -> Array | None:
    """Thickens a transform that flattens its object. Returns None if it leaves no area."""
    if abs(np.linalg.det(matrix)) > MIN_DETERMINANT:
        return matrix
    left, scales, right = np.linalg.svd(np.nan_to_num(matrix[:3, :3]))
    if scales[1] < MIN_SCALE:
        return None
    thickened = matrix.copy()
    thickened[:3, :3] = left * np.maximum(scales, MIN_RELATIVE_THICKNESS * scales[1]) @ right
    return thickened


@dataclass
class Motion:
    """The default is a scene without motion blur."""

    matrices: dict[InstanceKey, list[Array]] = field(default_factory=lambda: defaultdict(list))
    positions: dict[InstanceKey, list[Array]] = field(default_factory=lambda: defaultdict(list))

    def convert_transform(self, key: InstanceKey, matrix: Array) -> dict[str, Any]:
        """Returns the `keyframes` of an instance that moves, and otherwise its `matrix`."""
        samples = self.matrices.get(key, [])
        if len(samples) != len(SAMPLE_TIMES) or all(np.array_equal(sample, samples[0]) for sample in samples):
            return {"matrix": matrix[:3].tolist()}
        pairs = zip(SAMPLE_TIMES, samples, strict=True)
        return {"keyframes": [{"time": time, "matrix": sample[:3].tolist()} for time, sample in pairs]}

    def get_positions(self, key: InstanceKey) -> tuple[Array, Array] | None:
        samples = self.positions.get(key, [])
        return (samples[0], samples[-1]) if len(samples) == 2 else None


def sample_motion(engine: Any, depsgraph: Any) -> Motion:
    """Evaluates `depsgraph` at each of `SAMPLE_TIMES`, and then at its own frame again."""
    motion = Motion()
    scene = depsgraph.scene
    render = scene.render
    if not (render.use_motion_blur and render.motion_blur_shutter > 0):
        return motion
    frame = scene.frame_current + scene.frame_subframe
    shutter_frames = render.motion_blur_shutter
    open_frame = frame + SHUTTER_OFFSETS[render.motion_blur_position] * shutter_frames
    try:
        for time in SAMPLE_TIMES:
            _set_frame(engine, open_frame + time * shutter_frames)
            _record_sample(motion, depsgraph, has_positions=time in (0, 1))
    finally:
        _set_frame(engine, frame)
    return motion


def _set_frame(engine: Any, frame: float) -> None:
    engine.frame_set(math.floor(frame), frame % 1)


def _record_sample(motion: Motion, depsgraph: Any, has_positions: bool) -> None:
    camera = depsgraph.scene.camera.evaluated_get(depsgraph)
    motion.matrices[CAMERA_KEY].append(np.array(camera.matrix_world.normalized()))
    for instance in depsgraph.object_instances:
        item = instance.object
        settings = getattr(item.original, "cycles", None)
        if item.type != "MESH" or not getattr(settings, "use_motion_blur", True):
            continue
        key = create_instance_key(instance)
        if (matrix := make_invertible(np.array(instance.matrix_world))) is not None:
            motion.matrices[key].append(matrix)
        can_deform = not instance.is_instance and (item.original.modifiers or item.original.data.shape_keys)
        if has_positions and can_deform and getattr(settings, "use_deform_motion", True):
            motion.positions[key].append(read_positions(item.data))
