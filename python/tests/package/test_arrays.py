"""Meshes, textures and grids as NumPy arrays."""

import re
from pathlib import Path

import numpy as np
import pytest
import tidelight

POSITIONS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], np.float32)
FACES = np.array([(0, 1, 2), (0, 2, 3)])
UVS = (POSITIONS[:, :2] + 1) / 2


def build_quad_scene(emission=1, **arrays):
    """An orthographic camera whose 2x2 pixels cover an emissive square."""
    mesh = {"positions": POSITIONS, "faces": FACES, "uvs": UVS} | arrays
    return tidelight.Scene(
        {
            "camera": {"position": (0, 0, 5), "projection": {"Orthographic": {"size": 2}}},
            "film": {"size": (2, 2), "sampler": "Center", "filter": "Box"},
            "render": {"samples": 1},
            "objects": [{"shape": {"Triangles": mesh}, "material": "black", "emission": emission}],
        }
    )


@pytest.mark.parametrize(("dtype", "maximum"), [("float32", 1), (">f8", 1), ("uint8", 255), ("uint16", 65535)])
@pytest.mark.parametrize("shape", [(2, 2), (2, 2, 3), (2, 2, 4)])
def test_texture_array_is_upright(dtype, maximum, shape):
    expected = np.arange(np.prod(shape)).reshape(shape) / 15
    if shape[2:] == (4,):
        expected[..., 3] = 1
    texels = np.asfortranarray((expected * maximum).round(6).astype(dtype))
    image = build_quad_scene({"Image": {"file": texels, "encoding": "Linear", "filter": "Nearest"}}).render().image
    np.testing.assert_allclose(image, np.broadcast_to(np.atleast_3d(expected)[..., :3], image.shape), atol=1e-5)


def test_grid_axes_are_z_y_x():
    scene = build_quad_scene()
    density = np.zeros((1, 2, 2))
    density[0, 0, 1] = 100
    grid = {"file": density, "nearest": True, "transform": {"position": (-1, -1, 1), "scale": 2}}
    scene["media.ink"] = {"absorption": 1, "density": {"Grid": grid}}
    scene["fog"] = {"medium": "ink"}
    np.testing.assert_allclose(scene.render(samples=4).image[..., 0], [[1, 1], [1, 0]], atol=0.01)


def test_environment_array_lights_the_scene():
    scene = tidelight.Scene({"film": {"size": (2, 2)}, "lights": [{"Environment": {"file": np.full((4, 8, 3), 2.5)}}]})
    np.testing.assert_allclose(scene.render(samples=1).image, 2.5, rtol=1e-5)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"positions": UVS}, "positions: expected length 3 along axis 1, but found an array of shape (4, 2)"),
        (
            {"positions": POSITIONS.ravel()},
            "positions: expected length 3 along axis 1, but found an array of shape (12,)",
        ),
        ({"positions": np.zeros((4, 3, 2))}, "positions: expected an array with ndim = 2"),
        ({"positions": POSITIONS.astype(complex)}, "dtype complex128"),
        (
            {"faces": FACES.astype("f")},
            "faces: expected an integer dtype, but found an array of shape (2, 3) and dtype float32",
        ),
        ({"faces": -FACES}, "faces: -1 must not be negative"),
        ({"faces": FACES + 1}, "objects[0].shape.faces[1]: points past the 4 positions"),
        ({"motion": POSITIONS}, "objects[0].shape.motion: needs `normals`"),
        ({"emission": {"Image": {"file": np.zeros((2, 2, 5))}}}, "emission.file: expected an image of shape"),
        ({"emission": {"Image": {"file": np.zeros((2, 2), "int32")}}}, "dtype int32"),
        ({"emission": np.ones(4)}, "emission: expected length 3 along axis 0"),
    ],
)
def test_wrong_shape_or_dtype_is_named(arrays, message):
    with pytest.raises(tidelight.SceneError, match=re.escape(message)):
        build_quad_scene(**arrays)


def test_replaced_array_file_is_deleted():
    scene = build_quad_scene({"Image": {"file": np.ones((1, 1))}})
    path = Path(scene["objects[0].emission.file"])
    assert path.exists()
    assert scene.render().image.mean() == pytest.approx(1)
    scene["objects[0].emission.file"] = np.full((1, 1), 3.0)
    assert not path.exists()
    assert scene.render().image.mean() == pytest.approx(3)


def test_saved_scene_outlives_its_arrays(tmp_path):
    faces = np.concatenate([FACES, np.zeros((1000, 3), int)])
    scene = build_quad_scene({"Image": {"file": np.array([[1.0, 2], [3, 4]])}}, faces=faces)
    expected = scene.render().image
    scene.save(tmp_path / "scene.ron")
    del scene
    assert sorted(path.suffix for path in (tmp_path / "scene-assets").iterdir()) == [".pfm", ".ply"]
    np.testing.assert_array_equal(tidelight.load(tmp_path / "scene.ron").render().image, expected)
