import runpy
import sys
from pathlib import Path

import numpy as np

EXAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples"


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(EXAMPLE_DIRECTORY / name), run_name="__main__")


def test_dataset_depth_and_matrices_locate_the_seabed(monkeypatch, tmp_path):
    width, height = 24, 16
    run_example(monkeypatch, "underwater_dataset.py", tmp_path, "--views", 2, "--size", width, height, "--samples", 1)
    view = np.load(tmp_path / "0001.npz")
    rows, columns = np.nonzero(view["object_index"] == 2)
    assert width < len(rows) < width * height
    ndc = np.stack([(columns + 0.5) / width, (rows + 0.5) / height, np.ones(len(rows))])
    intrinsics = (view["world_to_ndc"] @ np.linalg.inv(view["world_to_camera"]))[[0, 1, 3], :3]
    points = np.linalg.solve(intrinsics, ndc) * view["depth"][rows, columns]
    heights = np.linalg.solve(view["world_to_camera"], np.vstack([points, ndc[2]]))[1]
    np.testing.assert_allclose(heights, -3, atol=1e-3)


def test_error_falls_with_the_photon_count(monkeypatch, tmp_path, scene, capsys):
    scene.save(tmp_path / "scene.ron")
    options = ("--counts", 10, 3000, "--size", 24, 16, "--samples", 2)
    run_example(monkeypatch, "photon_count_error.py", tmp_path / "scene.ron", tmp_path / "error.svg", *options)
    errors = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert errors[1] < errors[0]
    assert "Relative MSE" in (tmp_path / "error.svg").read_text()
