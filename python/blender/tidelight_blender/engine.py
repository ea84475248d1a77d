"""The render engine that Blender calls."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
import tidelight

from . import final_render, passes
from .viewport import Viewport


class TidelightEngine(bpy.types.RenderEngine):
    bl_idname = "TIDELIGHT"
    bl_label = "Tidelight"
    bl_use_eevee_viewport = True
    bl_use_shading_nodes_custom = False

    export_path: ClassVar[Path | None] = None
    """While this is set, a render writes the scene there and no image. Only a render evaluates render settings."""
    viewport: Viewport | None = None

    def render(self, depsgraph: Any) -> None:
        try:
            if TidelightEngine.export_path is None:
                final_render.render_frame(self, depsgraph)
            else:
                final_render.save_frame(self, depsgraph, TidelightEngine.export_path)
        except tidelight.Error as error:
            self.report({"ERROR"}, str(error))
            self.error_set(str(error))

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        self.register_pass(scene, renderlayer, "Combined", 4, "RGBA", "COLOR")
        for item in passes.list_enabled_passes(scene, renderlayer):
            self.register_pass(scene, renderlayer, item.name, len(item.channels), item.channels, item.socket_type)

    def view_update(self, context: Any, depsgraph: Any) -> None:
        self.viewport = self.viewport or Viewport()
        self.viewport.update_scene(self, context, depsgraph)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        if self.viewport is not None:
            self.viewport.draw_frame(self, context, depsgraph)
