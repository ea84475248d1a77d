"""The rendered viewport: exports changes, and draws the worker's latest image."""

import contextlib
from typing import Any

import bpy
import numpy as np

from .export.camera import convert_depth_of_field, convert_projection
from .export.motion import Motion
from .export.scene import export_scene
from .passes import convert_to_rgba
from .reports import create_reporter
from .viewport_worker import View, ViewportWorker

REDRAW_INTERVAL_SECONDS = 0.05
RENDERED_ID_TYPES = {"OBJECT", "MESH", "MATERIAL", "LIGHT", "WORLD", "IMAGE", "NODETREE", "COLLECTION"}


def read_view(context: Any, depsgraph: Any) -> View:
    region = context.region
    region_data = context.region_data
    space = context.space_data
    scene = depsgraph.scene
    camera = space.camera if region_data.view_perspective == "CAMERA" else None
    camera = camera.evaluated_get(depsgraph) if camera and camera.type == "CAMERA" else None
    clipping = camera.data if camera else space
    near = clipping.clip_start if camera or region_data.is_perspective else -clipping.clip_end / 2
    world_from_view = np.array(region_data.view_matrix.inverted_safe())
    description = convert_projection(np.array(region_data.window_matrix), world_from_view, near, clipping.clip_end)
    pixel_size = scene.render.preview_pixel_size
    divisor = max(round(context.preferences.system.pixel_size), 1) if pixel_size == "AUTO" else int(pixel_size)
    size = max(region.width // divisor, 1), max(region.height // divisor, 1)
    lens = convert_depth_of_field(camera) if camera else {}
    return View(description | lens, size, scene.tidelight.samples, scene.tidelight.device)


class Viewport:
    def __init__(self) -> None:
        self.worker = ViewportWorker()
        self._scene_state: object = None
        self._image: object = None
        self._texture: Any = None
        self._is_redraw_scheduled = False

    def __del__(self) -> None:
        self.worker.stop()

    def update_scene(self, engine: Any, context: Any, depsgraph: Any) -> None:
        """Exports the scene again, unless the update cannot change the image, as a new selection cannot."""
        scene = depsgraph.scene
        space = context.space_data
        settings = [getattr(scene.tidelight, name) for name in type(scene.tidelight).__annotations__]
        visible_ids = [item.session_uid for item in scene.objects if item.visible_get(viewport=space)]
        state = settings, visible_ids, scene.render.film_transparent, scene.frame_current, scene.world
        changed = (update.id for update in depsgraph.updates if getattr(update.id, "type", None) != "CAMERA")
        if state != self._scene_state or any(item.id_type in RENDERED_ID_TYPES for item in changed):
            self._scene_state = state
            exported = export_scene(depsgraph, None, (1, 1), Motion(), create_reporter(engine), space)
            self.worker.set_scene(exported.description)

    def draw_frame(self, engine: Any, context: Any, depsgraph: Any) -> None:
        self.worker.set_view(read_view(context, depsgraph))
        frame = self.worker.frame
        engine.update_stats("Tidelight", frame.status)
        if frame.image is not None:
            self._draw_image(engine, context.region, depsgraph.scene, frame.image)
        if not frame.is_final:
            self._schedule_redraw(engine)

    def _draw_image(self, engine: Any, region: Any, scene: Any, image: Any) -> None:
        # These need a graphics context.
        import gpu
        from gpu_extras.presets import draw_texture_2d

        if image is not self._image:
            pixels = np.ascontiguousarray(convert_to_rgba(image)[::-1]).ravel()
            buffer = gpu.types.Buffer("FLOAT", pixels.size, pixels)
            self._texture = gpu.types.GPUTexture(image.shape[1::-1], format="RGBA16F", data=buffer)
            self._image = image
        gpu.state.blend_set("ALPHA_PREMULT")
        engine.bind_display_space_shader(scene)
        draw_texture_2d(self._texture, (0, 0), region.width, region.height)
        engine.unbind_display_space_shader()
        gpu.state.blend_set("NONE")

    def _schedule_redraw(self, engine: Any) -> None:
        """Only the main thread may call Blender, so a timer polls the worker."""
        if self._is_redraw_scheduled:
            return
        self._is_redraw_scheduled = True

        def request_redraw() -> None:
            self._is_redraw_scheduled = False
            # The engine is freed when the viewport leaves rendered mode.
            with contextlib.suppress(ReferenceError):
                engine.tag_redraw()

        bpy.app.timers.register(request_redraw, first_interval=REDRAW_INTERVAL_SECONDS)
