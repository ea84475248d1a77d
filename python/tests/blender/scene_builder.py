"""Builds Blender scenes in code, and renders them."""

import importlib
import math
import tempfile
from pathlib import Path

import bpy
import numpy as np

# isort: split
# Importing bpy makes these available.
import bmesh
from mathutils import Vector

IMAGE_SIZE = (48, 32)


def import_addon_module(name):
    return importlib.import_module(f"bl_ext.user_default.tidelight.{name}")


def reset_scene():
    """Returns a scene with only a camera and a black world, in which Cycles is unbiased."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = IMAGE_SIZE
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.world = bpy.data.worlds.new("World")
    set_world(create_node("Background", Color=(0, 0, 0, 1)))
    scene.camera = add_object(bpy.data.cameras.new("Camera"), (1.5, -5, 3.5), target=(0, 0, 0.5))
    cycles = scene.cycles
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.sample_clamp_indirect = cycles.blur_glossy = cycles.light_sampling_threshold = 0
    for kind in ("max", "diffuse", "glossy", "transmission", "volume", "transparent_max"):
        setattr(cycles, f"{kind}_bounces", 64)
    scene.tidelight.use_denoising = False
    return scene


def add_object(data, location=(0, 0, 0), target=None):
    item = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(item)
    item.location = location
    if target is not None:
        item.rotation_euler = (Vector(target) - item.location).to_track_quat("-Z", "Y").to_euler()
    return item


def add_light(kind, location=(2, -1, 4), target=(0, 0, 0), **settings):
    light = bpy.data.lights.new(kind, kind)
    for name, value in settings.items():
        setattr(light, name, value)
    return add_object(light, location, target)


def add_primitive(kind, material=None, is_smooth=False, **parameters):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**parameters)
    item = bpy.context.object
    if is_smooth:
        item.data.shade_smooth()
    item.data.materials.append(material or create_material(create_node("BsdfDiffuse", Color=(0.6, 0.6, 0.6, 1))))
    return item


def add_floor(material=None):
    return add_primitive("plane", material, size=40)


def add_sphere(material=None):
    return add_primitive("uv_sphere", material, is_smooth=True, location=(0, 0, 1.01), segments=48, ring_count=24)


def create_node(kind, *inputs, output=0, settings=None, configure=None, **named_inputs):
    """Returns a function that adds the node to a tree, and returns its `output`.

    Each input is a value or another such function. `inputs` are in the order of the enabled sockets, and an underscore
    in a name stands for a space.
    """

    def add_to_tree(tree):
        node = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in (settings or {}).items():
            setattr(node, name, value)
        if configure:
            configure(node)
        sockets = [socket for socket in node.inputs if socket.enabled][: len(inputs)]
        sockets += [node.inputs[name.replace("_", " ")] for name in named_inputs]
        for socket, value in zip(sockets, [*inputs, *named_inputs.values()], strict=True):
            if callable(value):
                tree.links.new(value(tree), socket)
            else:
                socket.default_value = value
        return (
            [socket for socket in node.outputs if socket.enabled][output]
            if isinstance(output, int)
            else node.outputs[output]
        )

    return add_to_tree


def _fill_tree(owner, output_kind, **inputs):
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    tree = owner.node_tree
    tree.nodes.clear()
    output = tree.nodes.new(output_kind)
    for name, add_to_tree in inputs.items():
        if add_to_tree:
            tree.links.new(add_to_tree(tree), output.inputs[name])
    return owner


def create_material(surface, volume=None, displacement=None, name="Material"):
    material = bpy.data.materials.new(name)
    return _fill_tree(material, "ShaderNodeOutputMaterial", Surface=surface, Volume=volume, Displacement=displacement)


def set_world(surface, volume=None):
    _fill_tree(bpy.context.scene.world, "ShaderNodeOutputWorld", Surface=surface, Volume=volume)


def create_image(compute_rgba, size=(256, 256), is_float=False, is_data=False):
    """`compute_rgba` maps arrays of u and v to four channels."""
    image = bpy.data.images.new("Image", *size, alpha=True, float_buffer=is_float, is_data=is_data)
    u, v = np.meshgrid(*((np.arange(length) + 0.5) / length for length in size))
    image.pixels.foreach_set(np.stack(np.broadcast_arrays(*compute_rgba(u, v)), -1).astype(np.float32).ravel())
    return image


def compute_test_pattern(u, v):
    return 0.2 + 0.7 * u, 0.3 + 0.6 * v, 0.55 + 0.35 * np.sin(2 * math.pi * (u + v)), 1


def build_pool(resolution=16):
    """A 4 m pool whose water is an Ocean modifier with the Principled BSDF, under a sun and a blue world."""
    set_world(create_node("Background", Color=(0.15, 0.25, 0.4, 1)))
    add_light("SUN", location=(1, 0.5, 3), energy=4)
    tiles = create_node("TexChecker", Color1=(0.45, 0.65, 0.7, 1), Color2=(0.4, 0.6, 0.68, 1), Scale=13)
    basin = add_primitive("cube", create_material(create_node("BsdfPrincipled", tiles)), location=(0, 0, -0.4))
    basin.scale = (1.9, 1.9, 0.7)
    editor = bmesh.new()
    editor.from_mesh(basin.data)
    editor.faces.remove(max(editor.faces, key=lambda face: face.normal.z))
    editor.to_mesh(basin.data)
    surface = create_node("BsdfPrincipled", (1, 1, 1, 1), Transmission_Weight=1, Roughness=0, IOR=1.33)
    water = add_primitive("plane", create_material(surface, name="Water"))
    ocean = water.modifiers.new("Ocean", "OCEAN")
    ocean.spatial_size = 4
    ocean.resolution = resolution
    ocean.wind_velocity = 1
    ocean.wave_scale = 0.12
    ocean.wave_scale_min = 0.03
    ocean.choppiness = 0.3
    bpy.context.scene.camera.location = (0.8, -3.2, 3.2)
    bpy.context.scene.camera.rotation_euler = (0.72, 0, 0.24)
    return water


def render_image(engine, samples=64):
    """Returns RGBA, top row first."""
    scene = bpy.context.scene
    scene.render.engine = engine
    scene.cycles.samples = scene.tidelight.samples = samples
    with tempfile.TemporaryDirectory() as directory:
        scene.render.filepath = str(Path(directory) / "image.exr")
        bpy.ops.render.render(write_still=True)
        return read_image(scene.render.filepath)


def read_image(path):
    image = bpy.data.images.load(str(path))
    pixels = np.array(image.pixels, np.float32).reshape(image.size[1], image.size[0], 4)[::-1]
    bpy.data.images.remove(image)
    return pixels
