"""Times the export of a million triangles from Blender, up to a `tidelight.Scene`. Needs bpy and TIDELIGHT_WHEEL."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "blender"))

from extension import install_extension

install_extension()

import bpy  # noqa: E402
import scene_builder  # noqa: E402
import tidelight  # noqa: E402

GRID_SIZE = 708


def measure_export(is_smooth: bool, is_textured: bool) -> float:
    scene_builder.reset_scene()
    image = bpy.data.images.new("Image", 4, 4)
    texture = scene_builder.create_node("TexImage", settings={"image": image})
    material = scene_builder.create_material(scene_builder.create_node("BsdfDiffuse", texture)) if is_textured else None
    scene_builder.add_primitive("grid", material, is_smooth, x_subdivisions=GRID_SIZE, y_subdivisions=GRID_SIZE)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    exporter = scene_builder.import_addon_module("export.scene")
    start = time.process_time()
    tidelight.Scene(exporter.export_scene(depsgraph, None, (1, 1), exporter.Motion(), print).description)
    return time.process_time() - start


def main() -> None:
    for is_smooth, is_textured in ((False, False), (True, False), (True, True)):
        print(
            f"is_smooth = {is_smooth}, is_textured = {is_textured}: {measure_export(is_smooth, is_textured):.2f} CPU s"
        )


if __name__ == "__main__":
    main()
