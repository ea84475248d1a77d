"""Building, loading, editing and saving scenes."""

import re
from pathlib import Path

import numpy as np
import pytest
import tidelight

SCENE_DIRECTORY = Path(__file__).parents[3] / "scenes"
SCENE_RON = """(
    camera: (position: (0, 2, 4), target: (0, 0.4, 0)), film: (size: (24, 16)), render: (samples: 2),
    materials: {"floor": Diffuse(color: "#c0c0c0")},
    objects: [
        (name: "Plane", shape: Plane, material: "floor"),
        (name: "ball.001", shape: Sphere(radius: 0.5), material: "glass", position: (0, 0.6, 0)),
    ],
    lights: [Sun(direction: (1, 2, 0)), Sky(radiance: Kelvin(9000))],
)"""


def test_dict_equals_ron(scene):
    assert scene.to_dict() == tidelight.Scene.from_ron(SCENE_RON).to_dict()


@pytest.mark.filterwarnings("ignore::tidelight.SceneWarning")
def test_every_bundled_scene_round_trips_through_a_dict():
    paths = sorted(SCENE_DIRECTORY.rglob("*.ron"))
    assert paths
    for path in paths:
        description = tidelight.load(path).to_dict()
        assert tidelight.Scene(description).to_dict() == description, path


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("camera.fov", 30.1),
        ("camera.position[1]", 3),
        ("film.crop.min", [0.5, 0.25]),
        ("film.tone_map", "Filmic"),
        ("photons.caustic.count", 1e4),
        ("lights[0].irradiance", [1, 2, 3]),
        ("lights[2]", {"Sky": {"radiance": [1, 2, 3]}}),
        ("objects.ball.001.shape.radius", 0.25),
        ("objects[1].material", "Gold"),
        ("materials.floor.color", "VertexColor"),
        ("media.ink", {"scale": 2}),
    ],
)
def test_assigned_field_reads_back(scene, path, value):
    scene[path] = value
    assert scene[path] == (scene[path] | value if path == "media.ink" else value)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("camera.postion", (0, 0, 1), "camera: unknown field `postion`; did you mean `position`?"),
        ("camera.position", (0, 1), "camera.position: expected 3 values, but found 2"),
        ("camera.fov", "wide", 'camera.fov: expected a number, but found string "wide"'),
        ("render.samples", -1, "render.samples: must not be negative"),
        ("objects[1].shape", "Spher", "objects[1].shape: unknown kind `Spher`; did you mean `Sphere`?"),
        ("objects[5].scale", 2, "objects: index 5 is out of range for 2 items"),
        ("materials.flor.color", 1, "materials: unknown name `flor`; did you mean `floor`?"),
        ("lights[0]", {"Sun": {"angle": object()}}, "lights[0].angle: a scene cannot contain a `object`"),
    ],
)
def test_bad_assignment_is_named_and_changes_nothing(scene, path, value, message):
    before = scene.to_dict()
    with pytest.raises(tidelight.SceneError, match=re.escape(message)):
        scene[path] = value
    assert scene.to_dict() == before


def test_self_containing_dict_is_refused():
    group = {"shape": {"Group": {"objects": []}}}
    group["shape"]["Group"]["objects"].append(group)
    with pytest.raises(tidelight.SceneError, match="levels deep"):
        tidelight.Scene({"objects": [group]})


def test_invalid_value_is_refused_by_the_next_render(scene):
    scene.render()
    scene["camera.fov"] = float("nan")
    with pytest.raises(tidelight.SceneError, match=r"camera\.fov"):
        scene.render()


def test_file_errors_have_positions_and_types(tmp_path):
    path = tmp_path / "scene.ron"
    with pytest.raises(tidelight.FileError, match=r"scene\.ron"):
        tidelight.load(path)
    path.write_text("(\n  camera: (fov: 200),\n)")
    with pytest.raises(tidelight.SceneError, match=r"scene\.ron:2:17: camera\.fov"):
        tidelight.load(path)


def test_missing_texture_is_an_error(scene):
    scene["materials.floor.color"] = {"Image": {"file": Path("missing.png")}}
    with pytest.raises(tidelight.FileError, match=r"missing\.png does not exist"):
        scene.render()


def test_load_applies_overrides_and_warns(tmp_path):
    path = tmp_path / "triangle.obj"
    path.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(tidelight.SceneWarning) as caught:
        scene = tidelight.load(path, sets=["film.size=8,6"])
    assert caught[0].filename == __file__
    assert scene.render(samples=1).image.shape == (6, 8, 3)


def test_color_notations_convert_to_linear_rgb():
    assert tidelight.convert_color("#ff8000") == pytest.approx([1, 0.2159, 0], abs=1e-4)
    assert np.all(np.diff(tidelight.convert_color({"Kelvin": 3000})) < 0)
    with pytest.raises(tidelight.SceneError, match="color"):
        tidelight.convert_color({"Kelvin": 0})
