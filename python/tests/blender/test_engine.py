"""The engine's behaviour in Blender: passes, cancellation, animation, reports, export and the viewport."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy
import numpy as np
import OpenEXR
import pytest
from mathutils import Matrix
from scene_builder import (
    add_floor,
    add_light,
    add_primitive,
    add_sphere,
    build_pool,
    compute_test_pattern,
    create_image,
    create_material,
    import_addon_module,
    read_image,
    render_image,
    set_world,
)
from scene_builder import create_node as node

WORKER_TIMEOUT_SECONDS = 300


@pytest.fixture
def lit_scene(scene):
    add_floor()
    add_sphere().pass_index = 7
    add_light("SUN", energy=3)
    return scene


def render_passes(engine, samples, directory):
    """Returns each pass by name, with its channels in alphabetical order."""
    scene = bpy.context.scene
    scene.render.engine = engine
    scene.cycles.samples = scene.tidelight.samples = samples
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "MULTI_LAYER_IMAGE"
    settings.file_format = "OPEN_EXR_MULTILAYER"
    scene.render.filepath = str(directory / f"{engine}.exr")
    bpy.ops.render.render(write_still=True)
    channels = {}
    for part in OpenEXR.File(scene.render.filepath, separate_channels=True).parts:
        for name, channel in sorted(part.channels.items()):
            channels.setdefault(name.split(".")[-2], []).append(channel.pixels)
    return {name: np.stack(arrays, axis=-1) for name, arrays in channels.items()}


@pytest.mark.parametrize("has_default_glass", [False, True])
def test_ocean_pool_has_caustics_at_default_settings(scene, tmp_path, has_default_glass):
    water = build_pool(resolution=10)
    if has_default_glass:
        water.data.materials[0] = create_material(node("BsdfGlass"))
    scene.property_unset("tidelight")
    scene.tidelight.use_light_passes = True
    scene.camera.data.lens = 200
    passes = render_passes("TIDELIGHT", 4, tmp_path)
    caustic = passes["Caustic"].mean(axis=-1)
    assert caustic.mean() > 0.5 * passes["Combined"][..., 1:].mean()
    assert np.percentile(caustic, 95) > 2 * np.percentile(caustic, 25)


def test_data_passes_match_cycles(lit_scene, tmp_path):
    layer = lit_scene.view_layers[0]
    layer.use_pass_z = layer.use_pass_normal = layer.use_pass_position = layer.use_pass_object_index = True
    lit_scene.camera.data.clip_end = 10
    expected, actual = (render_passes(engine, 16, tmp_path) for engine in ("CYCLES", "TIDELIGHT"))
    assert len(actual) == 5
    for name in actual.keys() - {"Combined"}:
        # The renderers sample silhouettes differently.
        is_close = np.isclose(actual[name], expected[name], rtol=0.02, atol=0.1).all(axis=-1)
        assert is_close.mean() > 0.8, name
    index_name = import_addon_module("passes").PASSES[3].name
    assert set(np.unique(actual[index_name])) == {0, 7}


def test_image_refines_until_escape_cancels(lit_scene, monkeypatch):
    final_render = import_addon_module("final_render")
    render_frame = final_render.render_frame
    displayed_means = []

    class ObservedEngine:
        def __init__(self, engine):
            self.engine = engine

        def __getattr__(self, name):
            return getattr(self.engine, name)

        def update_result(self, result):
            displayed_means.append(np.mean(result.layers[0].passes["Combined"].rect))

        def test_break(self):
            return len(displayed_means) >= 3

    monkeypatch.setattr(final_render, "MIN_DISPLAY_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(final_render, "render_frame", lambda engine, graph: render_frame(ObservedEngine(engine), graph))
    image = render_image("TIDELIGHT", samples=2**24)
    assert len(set(displayed_means)) == 3
    assert image.mean() == pytest.approx(displayed_means[-1])


def test_animation_renders_each_frame(lit_scene, tmp_path):
    light = bpy.data.lights["SUN"]
    for frame in (1, 2):
        light.energy = frame
        light.keyframe_insert("energy", frame=frame)
    lit_scene.frame_end = 2
    lit_scene.render.engine = "TIDELIGHT"
    lit_scene.tidelight.samples = 2
    lit_scene.render.filepath = str(tmp_path / "#")
    bpy.ops.render.render(animation=True)
    first, second = (read_image(tmp_path / f"{frame}.exr")[..., :3].mean() for frame in (1, 2))
    assert second / first == pytest.approx(2, rel=0.02)


def test_unsupported_node_is_reported_with_its_material(lit_scene, capfd):
    add_primitive("cube", create_material(node("BsdfDiffuse", node("TexVoronoi", output="Color")), name="Stone"))
    render_image("TIDELIGHT", samples=1)
    assert 'Material "Stone": the Voronoi Texture node "Voronoi Texture" is not supported' in "".join(
        capfd.readouterr()
    )


def test_every_shader_node_renders_at_its_defaults(lit_scene):
    probe = create_material(None).node_tree
    rendered_kinds = []
    for name in (name for name in dir(bpy.types) if name.startswith("ShaderNode")):
        try:
            outputs = [socket for socket in probe.nodes.new(name).outputs if socket.enabled]
        except RuntimeError:
            continue
        for index, socket in enumerate(outputs):
            source = node(name.removeprefix("ShaderNode"), output=index)
            surface = source if socket.type == "SHADER" else node("BsdfPrincipled", source, source, IOR=source)
            item = bpy.data.objects.new(name, bpy.data.meshes["Plane"].copy())
            item.data.materials[0] = create_material(surface, volume=source if socket.type == "SHADER" else None)
            item.location.z = -1 - len(lit_scene.objects)
            lit_scene.collection.objects.link(item)
        rendered_kinds.append(name)
    assert len(rendered_kinds) > 80
    assert render_image("TIDELIGHT", samples=1)[..., :3].mean() > 0.1


def test_sky_texture_lights_the_ground_as_in_cycles(scene):
    add_floor()
    set_world(node("Background", node("TexSky", settings={"sun_elevation": 0.7, "sun_rotation": 2}), 0.05))
    add_sphere()
    expected, actual = (render_image(engine, 16)[..., :3] for engine in ("CYCLES", "TIDELIGHT"))
    np.testing.assert_allclose(actual.mean((0, 1)), expected.mean((0, 1)), rtol=0.04)
    assert np.corrcoef(actual[..., 0].ravel(), expected[..., 0].ravel())[0, 1] > 0.95


@pytest.mark.parametrize("is_packed", [False, True])
def test_exported_scene_renders_the_same_image(lit_scene, tmp_path, is_packed):
    import tidelight

    path = tmp_path / "texture é.png"
    create_image(compute_test_pattern).save(filepath=str(path))
    image = bpy.data.images.load(str(path))
    if is_packed:
        image.pack()
    add_primitive("cube", create_material(node("BsdfDiffuse", node("TexImage", settings={"image": image}))))
    assert bpy.ops.tidelight.export_ron(filepath=str(tmp_path / "scene.ron")) == {"FINISHED"}
    assert lit_scene.render.engine != "TIDELIGHT"
    assert tidelight.load(tmp_path / "scene.ron")["up"] == "Z"
    assert (path.name in (tmp_path / "scene.ron").read_text()) != is_packed
    actual = tidelight.load(tmp_path / "scene.ron").render(samples=4).image
    np.testing.assert_allclose(actual, render_image("TIDELIGHT", 4)[..., :3], atol=1e-3)


def test_export_to_a_missing_directory_is_an_error(lit_scene, tmp_path):
    with pytest.raises(RuntimeError, match=r"cannot write .*scene\.ron"):
        bpy.ops.tidelight.export_ron(filepath=str(tmp_path / "missing" / "scene.ron"))


def test_viewport_follows_the_view_and_the_scene(lit_scene):
    lit_scene.tidelight.samples = 16
    camera = lit_scene.camera
    depsgraph = bpy.context.evaluated_depsgraph_get()
    space = next(area.spaces[0] for area in bpy.data.screens["Layout"].areas if area.type == "VIEW_3D")
    region_data = SimpleNamespace(
        view_perspective="PERSP",
        is_perspective=True,
        view_matrix=camera.matrix_world.inverted(),
        window_matrix=camera.calc_matrix_camera(depsgraph, x=48, y=32),
    )
    region = SimpleNamespace(width=48, height=32)
    context = SimpleNamespace(
        region=region, region_data=region_data, space_data=space, preferences=bpy.context.preferences
    )
    module = import_addon_module("viewport")
    viewport = module.Viewport()

    def render_viewport():
        viewport.update_scene(MagicMock(), context, bpy.context.evaluated_depsgraph_get())
        viewport.worker.set_view(module.read_view(context, depsgraph))
        assert viewport.worker.wait_until_final(WORKER_TIMEOUT_SECONDS)
        return viewport.worker.frame.image

    first = render_viewport()
    assert render_viewport() is first
    bpy.data.objects["Sphere"].hide_viewport = True
    assert render_viewport().min() > 0.3 > first.min()
    view_matrix = region_data.view_matrix
    region_data.view_matrix = Matrix.Rotation(np.pi, 4, "Y") @ view_matrix
    assert render_viewport().max() == 0
    bpy.data.objects["Sphere"].hide_viewport = False
    assert abs(first - render_image("TIDELIGHT", 16)[..., :3]).mean() < 0.01


def test_panel_draws_only_existing_properties(scene):
    layout = MagicMock()
    layout.column.return_value = layout
    import_addon_module("ui").RenderPanel.draw(SimpleNamespace(layout=layout), bpy.context)
    drawn = [call.args for call in layout.prop.call_args_list]
    assert all(name in owner.bl_rna.properties for owner, name in drawn)
    assert {name for _, name in drawn} >= set(type(scene.tidelight).__annotations__)
    assert "TIDELIGHT" in bpy.types.EEVEE_MATERIAL_PT_surface.COMPAT_ENGINES


def test_degenerate_objects_do_not_stop_the_render(scene, capfd):
    add_floor(create_material(node("Emission", (1, 1, 1, 1)))).scale.z = 0
    add_primitive("cube").data.vertices[0].co.x = float("nan")
    growing = add_primitive("cube", location=(0, 0, -5))
    for frame in (0, 1):
        growing.scale = (frame, frame, frame)
        growing.keyframe_insert("scale", frame=frame)
    scene.render.use_motion_blur = True
    scene.render.motion_blur_shutter = 2
    np.testing.assert_allclose(render_image("TIDELIGHT", samples=1), 1, rtol=1e-4)
    assert 'Object "Cube": it is omitted' in "".join(capfd.readouterr())
