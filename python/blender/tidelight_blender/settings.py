"""The properties in `Scene.tidelight`."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty

DEVICES = [("cpu", "CPU", "Render on the CPU"), ("cuda", "CUDA", "Render on an NVIDIA GPU (experimental)")]


def _create_count_property(name: str) -> Any:
    return IntProperty(name=name, description="Photons emitted for each sample per pixel; 0 is automatic", min=0)


def _create_radius_property(name: str) -> Any:
    description = "The gather radius of the first batch; 0 is automatic"
    return FloatProperty(name=name, description=description, min=0, precision=4, step=0.1, subtype="DISTANCE")


def _update_passes(_: Any, context: Any) -> None:
    for view_layer in context.scene.view_layers:
        view_layer.update_render_passes()


class TidelightSettings(bpy.types.PropertyGroup):
    samples: IntProperty(name="Samples", description="Camera samples per pixel", default=64, min=1)
    time_limit: FloatProperty(
        name="Time Limit", description="Stop each frame after this time; 0 is no limit", min=0, unit="TIME_ABSOLUTE"
    )
    caustic_count: _create_count_property("Caustic Photons")
    caustic_radius: _create_radius_property("Radius")
    volume_count: _create_count_property("Volume Photons")
    volume_radius: _create_radius_property("Radius")
    use_denoising: BoolProperty(name="Denoise", description="Denoise the image after its last sample", default=True)
    use_light_passes: BoolProperty(
        name="Light Passes",
        description="Add the Direct, Indirect, Caustic, Volume and Albedo passes",
        update=_update_passes,
    )
    device: EnumProperty(name="Device", items=DEVICES)
