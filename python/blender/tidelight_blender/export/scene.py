"""Translates a whole depsgraph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .camera import apply_camera_motion
from .lights import EMITTER_MATERIAL, EMITTER_MATERIAL_NAME, LightExporter
from .materials import MaterialExporter
from .motion import Motion
from .objects import ObjectExporter
from .world import export_world_lights, export_world_medium


@dataclass(frozen=True)
class ExportedScene:
    description: dict[str, Any]
    pass_indices: list[int]
    """Blender's pass index of the first items of `objects`. The others are lights and prototypes."""


def export_scene(
    depsgraph: Any,
    camera: dict[str, Any] | None,
    size: tuple[int, int],
    motion: Motion,
    report: Callable[[str], None],
    viewport: Any = None,
) -> ExportedScene:
    """`camera` is None for `viewport`, the 3D view whose visibility settings then apply."""
    scene = depsgraph.scene
    materials = MaterialExporter(report, materials={EMITTER_MATERIAL_NAME: EMITTER_MATERIAL})
    objects = ObjectExporter(materials, motion, report, depsgraph.view_layer_eval.material_override)
    lights = LightExporter(camera, size[0] / size[1], report)
    for instance in depsgraph.object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        if viewport is not None and not owner.visible_in_viewport_get(viewport):
            continue
        if instance.object.type == "LIGHT":
            lights.add_light(instance.object, np.array(instance.matrix_world))
        else:
            objects.add_instance(instance)
    if materials.has_smooth_surface:
        lights.show_suns()
    world = depsgraph.view_layer_eval.world_override or depsgraph.scene_eval.world
    fog = export_world_medium(world, report)
    denoiser = "Builtin" if scene.tidelight.use_denoising else None
    description = {
        "camera": apply_camera_motion(camera, motion) if camera else {},
        "film": {"size": size, "transparent": scene.render.film_transparent, "denoise": denoiser},
        "up": "Z",
        "fog": {"medium": materials.add_medium("World", fog)} if fog else None,
        "materials": materials.materials,
        "media": materials.media,
        "objects": objects.objects + lights.emitters + objects.prototypes,
        "lights": lights.lights + export_world_lights(world, report),
        **_export_settings(scene.tidelight),
    }
    return ExportedScene(description, objects.pass_indices)


def _export_settings(settings: Any) -> dict[str, Any]:
    return {
        "render": {"samples": settings.samples},
        "photons": {
            "caustic": {"count": settings.caustic_count or None, "radius": settings.caustic_radius or None},
            "volume": {"count": settings.volume_count or None, "radius": settings.volume_radius or None},
        },
    }
