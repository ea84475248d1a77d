"""Translates cameras and viewport projections."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..nodes.fields import Array
from .motion import CAMERA_KEY, Motion

BLENDER_FROM_TIDELIGHT_CAMERA = np.diag([-1.0, 1.0, -1.0, 1.0])
"""Blender's camera looks along -Z with +X to the right. Tidelight's looks along +Z with +X to the left."""


def convert_projection(projection: Array, world_from_camera: Array, near: float, far: float) -> dict[str, Any]:
    """Returns the camera with the OpenGL matrix `projection`. An orthographic `near` may be negative."""
    matrix = world_from_camera @ BLENDER_FROM_TIDELIGHT_CAMERA
    if projection[3, 3] == 0:
        fov = math.degrees(2 * math.atan(1 / projection[0, 0]))
        lens = {"fov": fov, "shift": (projection[0, 2] / 2, -projection[1, 2] / 2)}
    else:
        size = 2 / projection[0, 0]
        lens = {"projection": {"Orthographic": {"size": size}}, "shift": (-projection[0, 3] / 2, projection[1, 3] / 2)}
    offset = min(near, 0)
    matrix[:3, 3] += offset * matrix[:3, 2]
    return {"matrix": matrix[:3].tolist(), "near": near - offset, "far": far - offset, **lens}


def convert_depth_of_field(camera: Any) -> dict[str, Any]:
    settings = camera.data.dof
    if not settings.use_dof or camera.data.type != "PERSP":
        return {}
    distance = settings.focus_distance
    if (target := settings.focus_object) is not None:
        bone = target.pose.bones.get(settings.focus_subtarget) if target.pose else None
        position = target.matrix_world @ bone.head if bone else target.matrix_world.translation
        distance = abs((camera.matrix_world.normalized().inverted() @ position).z)
    focal_length = camera.data.lens / 1000
    return {
        "aperture": focal_length / (2 * max(settings.aperture_fstop, 1e-5)),
        "focus_distance": max(distance, 1e-5),
        "blades": settings.aperture_blades if settings.aperture_blades >= 3 else None,
        # Without rotation, Cycles has the middle of an edge to the right, and Tidelight a corner at the top.
        "blade_rotation": math.degrees(settings.aperture_rotation) + 180 / max(settings.aperture_blades, 3) - 90,
    }


def export_camera(depsgraph: Any, size: tuple[int, int], report: Callable[[str], None]) -> dict[str, Any]:
    """Returns the scene's camera, without motion."""
    scene = depsgraph.scene
    camera = scene.camera.evaluated_get(depsgraph)
    data = camera.data
    projection = np.array(camera.calc_matrix_camera(depsgraph, x=size[0], y=size[1]))
    world_from_camera = np.array(camera.matrix_world.normalized())
    description = convert_projection(projection, world_from_camera, data.clip_start, data.clip_end)
    if data.type == "PANO" and data.panorama_type == "FISHEYE_EQUIDISTANT":
        description |= {"projection": "Fisheye", "fov": min(math.degrees(data.fisheye_fov), 360)}
    elif data.type not in {"PERSP", "ORTHO"}:
        report(f'Camera "{camera.name}": its type is not supported, and is rendered as perspective')
    if data.dof.use_dof and data.dof.aperture_ratio != 1:
        report(f'Camera "{camera.name}": the aperture ratio is ignored')
    if scene.render.pixel_aspect_x != scene.render.pixel_aspect_y:
        report("The pixel aspect ratio is ignored")
    return description | convert_depth_of_field(camera)


def apply_camera_motion(camera: dict[str, Any], motion: Motion) -> dict[str, Any]:
    if not motion.matrices:
        return camera
    camera = camera | {"shutter": {"open": 0, "close": 1}}
    transform = motion.convert_transform(CAMERA_KEY, np.identity(4))
    return camera | transform | {"matrix": BLENDER_FROM_TIDELIGHT_CAMERA[:3]} if "keyframes" in transform else camera


def intersects_frustum(camera: dict[str, Any], aspect_ratio: float, points: Array) -> bool:
    """Tests conservatively whether the convex hull of the homogeneous `points`, of shape (N, 4), is in view."""
    x, y, z, w = np.linalg.inv(np.vstack([camera["matrix"], (0, 0, 0, 1)])) @ points.T
    projection = camera.get("projection")
    if projection == "Fisheye":
        return True
    width = projection["Orthographic"]["size"] * w if projection else 2 * math.tan(math.radians(camera["fov"]) / 2) * z
    height = width / aspect_ratio
    right = -x - camera["shift"][0] * width
    down = -y - camera["shift"][1] * height
    distances = (z, width / 2 - right, width / 2 + right, height / 2 - down, height / 2 + down)
    return all(bool((distance > 0).any()) for distance in distances)
