"""The render panel, the export operator, and Blender's own panels that apply."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from .engine import TidelightEngine
from .passes import PASSES

SETTING_GROUPS = (
    ("samples", "time_limit"),
    ("caustic_count", "caustic_radius"),
    ("volume_count", "volume_radius"),
    ("use_denoising", "device"),
)
EEVEE_PANELS = {
    "DATA_PT_EEVEE_light",
    "EEVEE_MATERIAL_PT_context_material",
    "EEVEE_MATERIAL_PT_displacement",
    "EEVEE_MATERIAL_PT_surface",
    "EEVEE_MATERIAL_PT_volume",
    "EEVEE_WORLD_PT_surface",
    "EEVEE_WORLD_PT_volume",
    "DATA_PT_camera_dof",
    "DATA_PT_camera_dof_aperture",
}
EXCLUDED_PANELS = {"DATA_PT_light", "RENDER_PT_freestyle", "VIEWLAYER_PT_freestyle"}


class ExportOperator(bpy.types.Operator, ExportHelper):
    """Write the current frame as a Tidelight scene"""

    bl_idname = "tidelight.export_ron"
    bl_label = "Export RON"
    filename_ext = ".ron"
    filter_glob: StringProperty(default="*.ron", options={"HIDDEN"})

    def execute(self, context: Any) -> set[str]:
        render = context.scene.render
        previous_engine = render.engine
        TidelightEngine.export_path = Path(bpy.path.abspath(self.filepath))
        try:
            render.engine = TidelightEngine.bl_idname
            bpy.ops.render.render(layer=context.view_layer.name)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error).removeprefix("Error: ").strip())
            return {"CANCELLED"}
        finally:
            TidelightEngine.export_path = None
            render.engine = previous_engine
        return {"FINISHED"}


class RenderPanel(bpy.types.Panel):
    bl_idname = "RENDER_PT_tidelight"
    bl_label = "Tidelight"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.engine == TidelightEngine.bl_idname)

    def draw(self, context: Any) -> None:
        layout = self.layout
        scene = context.scene
        layout.use_property_split = True
        layout.use_property_decorate = False
        for names in SETTING_GROUPS:
            column = layout.column(align=True)
            for name in names:
                column.prop(scene.tidelight, name)
        column = layout.column(align=True)
        for name in ("film_transparent", "use_motion_blur", "motion_blur_shutter"):
            column.prop(scene.render, name)
        column = layout.column(heading="Passes", align=True)
        for item in PASSES:
            if item.view_layer_property:
                column.prop(context.view_layer, item.view_layer_property)
        column.prop(scene.tidelight, "use_light_passes")
        layout.operator(ExportOperator.bl_idname, icon="EXPORT")


def list_builtin_panels() -> list[Any]:
    """Returns Blender's panels that show only for the engines in their `COMPAT_ENGINES`, and that apply."""

    def is_applicable(panel: Any) -> bool:
        is_generic = "BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ())
        return (is_generic or panel.__name__ in EEVEE_PANELS) and panel.__name__ not in EXCLUDED_PANELS

    return list(filter(is_applicable, bpy.types.Panel.__subclasses__()))
