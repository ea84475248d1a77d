"""Each light and node renders as in Cycles: within 2% in the mean and 8% in every block, for each channel."""

import math

import bpy
import numpy as np
import pytest
from scene_builder import (
    IMAGE_SIZE,
    add_floor,
    add_light,
    add_object,
    add_primitive,
    add_sphere,
    compute_test_pattern,
    create_image,
    create_material,
    render_image,
    set_world,
)
from scene_builder import create_node as node

MAX_MEAN_ERROR = 0.02
MAX_BLOCK_ERROR = 0.08
BLOCK_SIZE = 8
ORANGE = (0.8, 0.45, 0.2, 1)
BLUE = (0.2, 0.4, 0.8, 1)
WHITE = (1, 1, 1, 1)


def assert_matches_cycles(samples=48):
    expected, actual = (render_image(engine, samples)[..., :3] for engine in ("CYCLES", "TIDELIGHT"))
    height, width, _ = expected.shape
    shape = (height // BLOCK_SIZE, BLOCK_SIZE, width // BLOCK_SIZE, BLOCK_SIZE, 3)
    mean_error = abs(actual.mean((0, 1)) / expected.mean((0, 1)) - 1).max()
    block_error = abs(actual.reshape(shape).mean((1, 3)) / expected.reshape(shape).mean((1, 3)) - 1).max()
    print(f"mean_error = {mean_error:.4f}, block_error = {block_error:.4f}")
    assert mean_error < MAX_MEAN_ERROR
    assert block_error < MAX_BLOCK_ERROR


def add_soft_lighting():
    """Large lights, whose caustics Cycles can sample too."""
    set_world(node("Background", Color=(0.4, 0.45, 0.5, 1)))
    add_light("AREA", location=(4, -1, 5), energy=300, size=5)


def create_image_node(*inputs, output=0, **settings):
    def add_to_tree(tree):
        image = create_image(compute_test_pattern)
        return node("TexImage", *inputs, output=output, settings={"image": image, **settings})(tree)

    return add_to_tree


def create_coordinates(name):
    return node("TexCoord", output=name)


LIGHTS = {
    "point": ("POINT", {"energy": 300, "color": (1, 0.7, 0.5)}),
    "point_with_radius": ("POINT", {"energy": 300, "shadow_soft_size": 0.6, "use_soft_falloff": False}),
    "point_with_soft_falloff": ("POINT", {"energy": 300, "shadow_soft_size": 0.25}),
    "spot": ("SPOT", {"energy": 300, "spot_size": 1.0, "spot_blend": 0.4}),
    "spot_with_radius": ("SPOT", {"energy": 300, "spot_size": 1.6, "shadow_soft_size": 0.2}),
    "sun": ("SUN", {"energy": 2}),
    "wide_sun": ("SUN", {"energy": 2, "angle": 0.6}),
    "rectangle": ("AREA", {"energy": 100, "shape": "RECTANGLE", "size": 3, "size_y": 0.5}),
    "ellipse": ("AREA", {"energy": 100, "shape": "ELLIPSE", "size": 1, "size_y": 2}),
    "temperature": ("AREA", {"energy": 10, "use_temperature": True, "exposure": 1.5, "normalize": False, "size": 2}),
    "unnormalized_point": ("POINT", {"energy": 200, "normalize": False, "shadow_soft_size": 0.3}),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_light(scene, name):
    set_world(node("Background", Color=(0.05, 0.05, 0.05, 1)))
    add_floor()
    add_sphere()
    kind, settings = LIGHTS[name]
    add_light(kind, **settings)
    assert_matches_cycles()


def test_lights_in_view_are_hidden_and_cast_no_shadow(scene):
    add_floor()
    add_light("SUN", energy=1)
    add_light("AREA", location=(-1, 0, 1), target=(0, -3, 0), energy=20, size=1)
    add_light("POINT", location=(1, 0, 1), energy=20, shadow_soft_size=0.2)
    add_light("SPOT", location=(0, 1, 1), target=(0, 3, 0), energy=40, spot_size=1.6, shadow_soft_size=0.2)
    add_light("SPOT", location=(0, -1, 1), target=(0.5, -3, 1), energy=40, spot_size=2.5, shadow_soft_size=0.1)
    assert_matches_cycles()


def create_environment_node(*inputs):
    def add_to_tree(tree):
        image = create_image(lambda u, v: (0.1 + 2 * u * v, 0.1 + v, 1.1 + np.sin(2 * math.pi * u), 1), (128, 64), True)
        return node("TexEnvironment", *inputs, settings={"image": image})(tree)

    return add_to_tree


WORLDS = {
    "color": node("Background", ORANGE, 2),
    "image": node("Background", create_environment_node(), 0.7),
    "rotated_image": node(
        "Background", create_environment_node(node("Mapping", create_coordinates("Generated"), Rotation=(0.5, 0, 1)))
    ),
    "gradient": node("Background", node("MixRGB", node("SeparateXYZ", create_coordinates("Generated")), ORANGE, BLUE)),
    "backdrop": node("MixShader", node("LightPath"), node("Background", ORANGE), node("Background", BLUE)),
}


@pytest.mark.parametrize("name", WORLDS)
def test_world(scene, name):
    set_world(WORLDS[name])
    add_sphere()
    assert_matches_cycles()


def create_normal_map_node(tree):
    def compute_normals(u, v):
        normals = np.stack([0.3 * np.sin(4 * math.pi * u), 0.3 * np.cos(2 * math.pi * v), np.ones_like(u)])
        return *(0.5 + 0.5 * normals / np.linalg.norm(normals, axis=0)), 1

    image = create_image(compute_normals, is_data=True)
    return node("NormalMap", Color=node("TexImage", settings={"image": image}))(tree)


def create_height_node(tree):
    image = create_image(lambda u, v: (*[0.5 + 0.5 * np.sin(4 * math.pi * u + 6 * v)] * 3, 1), (256, 128), True, True)
    return node("TexImage", settings={"image": image})(tree)


SURFACES = {
    "principled": node("BsdfPrincipled", Base_Color=ORANGE),
    "principled_specular": node("BsdfPrincipled", Base_Color=BLUE, Roughness=0.2, Specular_IOR_Level=1),
    "principled_metal": node("BsdfPrincipled", Base_Color=ORANGE, Metallic=1, Roughness=0.4),
    "principled_glass": node("BsdfPrincipled", Base_Color=(0.9, 0.6, 0.5, 1), Transmission_Weight=1, Roughness=0),
    "principled_coat": node("BsdfPrincipled", Base_Color=BLUE, Coat_Weight=1),
    "principled_alpha": node("BsdfPrincipled", Alpha=0.4, Emission_Color=ORANGE, Emission_Strength=1),
    "diffuse": node("BsdfDiffuse", Color=ORANGE),
    "translucent": node("BsdfTranslucent", Color=ORANGE),
    "glass": node("BsdfGlass", Color=(0.9, 0.8, 0.7, 1), IOR=1.33),
    "rough_glass": node("BsdfGlass", Color=WHITE, Roughness=0.4),
    "glossy": node("BsdfAnisotropic", Color=ORANGE, Roughness=0.1),
    "rough_glossy": node("BsdfAnisotropic", Color=ORANGE, Roughness=0.5),
    "metallic": node("BsdfMetallic", Base_Color=ORANGE, Edge_Tint=WHITE, Roughness=0.3),
    "transparent": node("BsdfTransparent", Color=ORANGE),
    "emission": node("Emission", ORANGE, 2),
    "mix": node("MixShader", 0.3, node("BsdfDiffuse", Color=BLUE), node("BsdfAnisotropic", Roughness=0.2)),
    "mix_transparent": node("MixShader", create_image_node(), node("BsdfTransparent"), node("BsdfDiffuse", Color=BLUE)),
    "add": node("AddShader", node("BsdfDiffuse", Color=BLUE), node("Emission", ORANGE, 0.5)),
    "normal_map": node("BsdfDiffuse", Normal=create_normal_map_node),
    "bump": node("BsdfDiffuse", Normal=node("Bump", Distance=0.2, Height=create_height_node)),
}


@pytest.mark.parametrize("name", SURFACES)
def test_surface(scene, name):
    add_soft_lighting()
    add_floor()
    add_sphere(create_material(SURFACES[name]))
    assert_matches_cycles(samples=96)


VOLUMES = {
    "absorption": (None, node("VolumeAbsorption", Color=ORANGE, Density=1)),
    "scatter": (None, node("VolumeScatter", Color=ORANGE, Density=1.5, Anisotropy=0.4)),
    "principled": (None, node("VolumePrincipled", Color=BLUE, Density=2, Absorption_Color=ORANGE)),
    "in_glass": (node("BsdfGlass", IOR=1.2), node("VolumeAbsorption", Color=BLUE, Density=1)),
}


@pytest.mark.parametrize("name", VOLUMES)
def test_volume(scene, name):
    add_soft_lighting()
    add_floor()
    add_sphere(create_material(*VOLUMES[name]))
    assert_matches_cycles(samples=96)


def edit_ramp(ramp_node):
    elements = ramp_node.color_ramp.elements
    elements[0].color = BLUE
    elements.new(0.6).color = ORANGE


def edit_curves(curves_node):
    curves_node.mapping.curves[0].points.new(0.4, 0.7)
    curves_node.mapping.curves[3].points.new(0.5, 0.35)
    curves_node.mapping.update()


def create_group_node(tree):
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    for direction in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Color", in_out=direction, socket_type="NodeSocketColor")
    reroute = group.nodes.new("NodeReroute")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], reroute.inputs[0])
    muted = node("Gamma", lambda _: reroute.outputs[0], 5, settings={"mute": True})
    group.links.new(node("Invert", 0.8, muted)(group), group.nodes.new("NodeGroupOutput").inputs[0])
    return node("Group", create_image_node(), settings={"node_tree": group})(tree)


def create_mapping(space, kind="POINT"):
    inputs = (create_coordinates(space), (0.2, 0.1, 0.3), (0.2, 0.3, 0.5), (1.5, 0.7, 1))
    return node("Mapping", *inputs, settings={"vector_type": kind})


def create_blend(mode):
    return node(
        "Mix", 0.7, create_image_node(), (0.6, 0.35, 0.3, 1), settings={"data_type": "RGBA", "blend_type": mode}
    )


COLORS = {
    "image": create_image_node(),
    "mapping": create_image_node(create_mapping("UV"), extension="MIRROR"),
    "texture_mapping": create_image_node(create_mapping("Generated", "TEXTURE")),
    "checker": node("TexChecker", Color1=ORANGE, Color2=BLUE, Scale=3),
    "world_checker": node("TexChecker", node("NewGeometry"), create_image_node(), BLUE, 0.7),
    "object_checker": node("TexChecker", create_mapping("Object"), ORANGE, BLUE, 1.3),
    "gradient": node("MixRGB", node("TexGradient"), ORANGE, BLUE),
    "ramp": node("ValToRGB", create_image_node(), configure=edit_ramp),
    "curves": node("RGBCurve", 1, create_image_node(), configure=edit_curves),
    "hue_saturation": node("HueSaturation", 0.7, 0.8, 1.3, 0.9, create_image_node()),
    "contrast_and_gamma": node("Gamma", node("BrightContrast", create_image_node(), 0.3, 0.4), 0.7),
    "group": create_group_node,
    "channels": node(
        "CombineColor",
        node("Math", node("SeparateColor", create_image_node(), output=1), 0.5, settings={"operation": "POWER"}),
        node("MapRange", node("RGBToBW", create_image_node()), 0.1, 0.5, 0.9, 0.3),
        node("Clamp", create_image_node(), 0.2, 0.4),
    ),
    "blackbody": node("Blackbody", 4000),
    "object_color": node("ObjectInfo", output="Color"),
    "color_attribute": node("VertexColor"),
    "named_attribute": node("Attribute", settings={"attribute_name": "weight"}, output=2),
} | {mode.lower(): create_blend(mode) for mode in ("MULTIPLY", "OVERLAY", "SOFT_LIGHT", "DODGE", "HUE", "SATURATION")}


@pytest.mark.parametrize("name", COLORS)
def test_color_node(scene, name):
    set_world(node("Background", Color=(0.1, 0.1, 0.1, 1)))
    material = create_material(node("Emission", COLORS[name]))
    cube = add_primitive("cube", material, location=(0, 0, 0.3), rotation=(0, 0, 0.9), size=2.5)
    cube.color = BLUE
    generator = np.random.default_rng(1)
    colors = cube.data.color_attributes.new("Paint", "BYTE_COLOR", "CORNER")
    colors.data.foreach_set("color", generator.uniform(0.1, 1, 4 * len(colors.data)))
    cube.data.color_attributes.default_color_name = "Paint"
    cube.data.attributes.new("weight", "FLOAT", "POINT").data.foreach_set("value", generator.uniform(0.1, 1, 8))
    assert_matches_cycles(samples=32)


def add_checkered_objects():
    set_world(node("Background", Color=(0.2, 0.2, 0.2, 1)))
    add_floor(create_material(node("Emission", node("TexChecker", Color1=ORANGE, Color2=BLUE, Scale=40))))
    return add_primitive("cube", create_material(node("Emission", (0.3, 1, 0.3, 1))), location=(0, 0, 0.6), size=1)


CAMERAS = {
    "shift": {"shift_x": 0.2, "shift_y": -0.1, "lens": 30},
    "vertical_fit": {"sensor_fit": "VERTICAL", "sensor_height": 30, "shift_y": 0.15},
    "orthographic": {"type": "ORTHO", "ortho_scale": 5, "shift_x": -0.1, "shift_y": 0.1},
    "clipping": {"clip_start": 5.2, "clip_end": 8},
}


@pytest.mark.parametrize("name", CAMERAS)
def test_camera(scene, name):
    add_checkered_objects()
    for key, value in CAMERAS[name].items():
        setattr(scene.camera.data, key, value)
    assert_matches_cycles()


def test_depth_of_field(scene):
    cube = add_checkered_objects()
    cube.location = (0.8, -2, 2)
    settings = scene.camera.data.dof
    settings.use_dof = True
    settings.focus_object = cube
    settings.aperture_fstop = 0.04
    assert_matches_cycles(samples=96)


def test_render_region(scene):
    add_checkered_objects()
    render = scene.render
    render.use_border = render.use_crop_to_border = True
    render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y = 0.35, 0.85, 0.27, 1
    assert_matches_cycles()


def animate_property(owner, name, start, end):
    for frame, value in ((0, start), (2, end)):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


@pytest.mark.parametrize("subject", ["object", "camera", "deformation"])
def test_motion_blur(scene, subject):
    cube = add_checkered_objects()
    scene.render.use_motion_blur = True
    scene.render.motion_blur_shutter = 0.8
    if subject == "object":
        animate_property(cube, "location", (-2, 0, 0.6), (2, 0, 0.6))
    elif subject == "camera":
        animate_property(scene.camera, "location", (0, -5, 3.5), (3, -5, 3.5))
    else:
        cube.shape_key_add()
        key = cube.shape_key_add()
        for point in key.data:
            point.co.x += 4 * (point.co.x > 0)
        animate_property(key, "value", 0, 1)
    scene.frame_set(1)
    assert_matches_cycles(samples=96)


def test_modifiers_instances_and_material_slots(scene):
    add_soft_lighting()
    add_floor()
    cube = add_primitive("cube", create_material(node("BsdfDiffuse", Color=ORANGE)), location=(-1.5, 0, 0.5), size=1)
    cube.data.materials.append(create_material(node("BsdfDiffuse", Color=BLUE)))
    cube.data.polygons[5].material_index = 1
    subdivision = cube.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels = 0
    cube.modifiers.new("Array", "ARRAY")
    collection = bpy.data.collections.new("Prototype")
    collection.objects.link(cube)
    instancer = bpy.data.objects.new("Instancer", None)
    scene.collection.objects.link(instancer)
    instancer.instance_type = "COLLECTION"
    instancer.instance_collection = collection
    instancer.location = (0, 1.5, 0)
    instancer.scale = (-1, 1, 2)
    text = add_object(bpy.data.curves.new("Text", "FONT"), (0, -1.5, 0.2))
    text.data.body = "BB"
    text.data.materials.append(create_material(node("BsdfTransparent", Color=ORANGE)))
    add_primitive("cube", location=(1, -2, 1), size=1).hide_render = True
    add_primitive("cube", location=(2, 0, 2), size=1).visible_camera = False
    assert_matches_cycles()


def test_geometry_node_instances(scene):
    add_soft_lighting()
    add_floor()
    add_object(bpy.data.meshes.new("Empty"))
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeMeshGrid", "GeometryNodeMeshCube", "GeometryNodeSetMaterial", "GeometryNodeInstanceOnPoints")
    grid, cube, paint, scatter = map(tree.nodes.new, kinds)
    grid.inputs[0].default_value = grid.inputs[1].default_value = 3
    tree.links.new(cube.outputs[0], paint.inputs[0])
    tree.links.new(grid.outputs[0], scatter.inputs["Points"])
    tree.links.new(paint.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    owner = add_primitive("plane", location=(0, 0, 0.6))
    owner.modifiers.new("Scatter", "NODES").node_group = tree
    paint.inputs["Material"].default_value = create_material(
        node("BsdfDiffuse", node("TexChecker", Color1=ORANGE, Scale=1.9))
    )
    assert_matches_cycles()


@pytest.mark.parametrize("is_in_world", [False, True])
def test_light_and_transparent_sheet_inside_a_volume(scene, is_in_world):
    volume = node("VolumeAbsorption", Color=ORANGE, Density=0.2)
    if is_in_world:
        set_world(None, volume)
    else:
        add_primitive("cube", create_material(None, volume), size=14)
    add_floor()
    add_light("AREA", location=(0, 0, 4), energy=300, size=3)
    add_primitive("plane", create_material(node("BsdfTransparent")), location=(0, 0, 2), size=3)
    assert_matches_cycles()


@pytest.mark.parametrize("blade_count", [3, 4])
def test_polygonal_aperture(scene, blade_count):
    set_world(node("Background", Color=(0.3, 0.3, 0.3, 1)))
    add_primitive("cube", create_material(node("Emission", WHITE, 3)), location=(0, 0, 0.5), size=0.7)
    settings = scene.camera.data.dof
    settings.use_dof = True
    settings.focus_distance = 2
    settings.aperture_fstop = 0.04
    settings.aperture_blades = blade_count
    settings.aperture_rotation = 0.4
    assert_matches_cycles(samples=256)


def test_startup_file():
    bpy.ops.wm.read_homefile()
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = IMAGE_SIZE
    render.image_settings.file_format = "OPEN_EXR"
    bpy.context.scene.cycles.use_denoising = False
    assert_matches_cycles()
