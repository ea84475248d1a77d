"""Tidelight as a render engine for Blender."""

import bpy

from .engine import TidelightEngine
from .settings import TidelightSettings
from .ui import ExportOperator, RenderPanel, list_builtin_panels

CLASSES = (TidelightSettings, TidelightEngine, ExportOperator, RenderPanel)


def register() -> None:
    for item in CLASSES:
        bpy.utils.register_class(item)
    bpy.types.Scene.tidelight = bpy.props.PointerProperty(type=TidelightSettings)
    for panel in list_builtin_panels():
        panel.COMPAT_ENGINES.add(TidelightEngine.bl_idname)


def unregister() -> None:
    for panel in list_builtin_panels():
        panel.COMPAT_ENGINES.discard(TidelightEngine.bl_idname)
    del bpy.types.Scene.tidelight
    for item in reversed(CLASSES):
        bpy.utils.unregister_class(item)
