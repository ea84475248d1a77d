"""Rendering, interruption, and what is done with results."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import tidelight

PROGRAM = Path(sys.executable).with_name("tidelight")
ENDLESS_SAMPLE_COUNT = 2**31


def test_image_equals_that_of_the_command(scene, tmp_path):
    scene.save(tmp_path / "scene.ron")
    subprocess.run([PROGRAM, "render", "scene.ron", "-o", "image.pfm"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(scene.render().image, tidelight.read_image(tmp_path / "image.pfm"))


def test_command_exits_with_the_message_of_the_exception(tmp_path):
    path = tmp_path / "scene.ron"
    path.write_text("(camera: (fov: 200))")
    with pytest.raises(tidelight.SceneError) as caught:
        tidelight.load(path)
    process = subprocess.run([PROGRAM, "check", path], capture_output=True, text=True)
    assert process.returncode == 2
    assert str(caught.value) in process.stderr


@pytest.mark.parametrize(
    "changes",
    [
        {"camera.position": np.array([3, 2, 1])},
        {"camera.up": (0.2, 1, 0)},
        {"film.size": (8, 8), "render.seed": np.int64(3)},
        {"lights[0].direction": (-1, 2, 0)},
        {"lights": [{"Point": {"position": (0, 3, 0)}}], "camera.fov": 30},
        {"render.time": 0.5},
        {"materials.floor.color": 0.1},
        {"objects.ball.001.position": (1, 0.6, 0)},
    ],
    ids=lambda changes: " ".join(changes),
)
def test_edited_scene_renders_as_a_new_one(scene, changes):
    scene["lights[0].keyframes"] = [{"time": 0}, {"time": 1, "rotate": (0, 90, 0)}]
    before = scene.render().image
    scene.update(changes)
    after = scene.render().image
    assert not np.array_equal(before, after)
    np.testing.assert_array_equal(after, tidelight.Scene(scene.to_dict()).render().image)


def test_camera_and_lights_change_without_reading_meshes_again(scene, tmp_path):
    path = tmp_path / "triangle.obj"
    path.write_text("v 0 0 1\nv 1 0 1\nv 0 1 1\nf 1 2 3\n")
    assert scene.add_object({"shape": {"Mesh": {"file": path}}}) == 2
    expected = scene.render().image
    path.write_text("not a mesh")
    for changes in ({"camera.fov": 20, "lights[0].angle": 5}, {"camera.fov": 45, "lights[0].angle": 0.53}):
        scene.update(changes)
        image = scene.render().image
    np.testing.assert_array_equal(image, expected)


def test_light_path_layers_sum_to_the_image(scene):
    result = scene.render(layers=True)
    assert result.layers["depth"].shape == (16, 24)
    total = sum(result.layers[name] for name in ("direct", "indirect", "caustic", "volume"))
    np.testing.assert_allclose(total, result.image, rtol=1e-3, atol=1e-5)
    assert scene.render().layers == {}


def test_result_displays_and_saves(scene, tmp_path):
    scene["film.transparent"] = True
    result = scene.render()
    assert np.asarray(result).shape == (16, 24, 4)
    result.save(tmp_path / "image.png")
    assert result._repr_png_() == (tmp_path / "image.png").read_bytes()
    with pytest.raises(tidelight.FileError, match=r"image\.txt"):
        result.save(tmp_path / "image.txt")


def test_progress_is_reported_and_does_not_change_the_image(scene):
    reports = []
    image = scene.render(samples=8, on_progress=reports.append).image
    assert len(reports) > 1
    assert (reports[-1].fraction, reports[-1].samples) == (1, 8)
    np.testing.assert_array_equal(image, scene.render(samples=8, threads=1).image)


def test_cancelled_session_continues_to_the_same_image(scene):
    session = scene.start_session(samples=8)
    reports = []
    session.run(reports.append, should_cancel=lambda: bool(reports))
    assert 0 < session.progress.samples < 8
    session.run()
    np.testing.assert_array_equal(session.resolve_image(), scene.render(samples=8).image)


def test_exception_in_a_callback_stops_the_render(scene):
    def raise_error(_):
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        scene.render(samples=ENDLESS_SAMPLE_COUNT, on_progress=raise_error)


def test_other_threads_run_and_can_interrupt_a_render(scene):
    session = scene.start_session(samples=ENDLESS_SAMPLE_COUNT)

    def interrupt_when_rendering():
        # The session is borrowed exactly while the main thread is inside the native call.
        try:
            while True:
                session.progress  # noqa: B018
        except RuntimeError:
            signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt_when_rendering)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        session.run()
    thread.join()
    assert session.render_batch()


def render_description(description):
    return tidelight.Scene(description).render().image


def test_forked_process_can_render(description):
    expected = render_description(description)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(render_description, [description]).get(timeout=300), expected)


@pytest.mark.parametrize(
    "options", [{"samples": 0}, {"samples": 1.5}, {"seconds": -1}, {"noise": np.nan}, {"device": "tpu"}]
)
def test_bad_option_is_named(scene, options):
    with pytest.raises(tidelight.ArgumentError, match=f"^{next(iter(options))} = "):
        scene.render(**options)


def test_compare_takes_results_arrays_and_files(scene, tmp_path):
    result = scene.render()
    result.save(tmp_path / "image.pfm")
    assert tidelight.compare(result, tmp_path / "image.pfm").psnr == float("inf")
    comparison = tidelight.compare(1.25 * result.image, result)
    assert comparison.mean_ratio == pytest.approx(1.25)
    assert comparison.flip_map.mean() == pytest.approx(comparison.flip, rel=1e-4)
    with pytest.raises(tidelight.ArgumentError, match=r"test: .* dtype uint8"):
        tidelight.compare(np.zeros((16, 24, 3), np.uint8), result)


def test_tuning_finds_changes_that_apply(scene, monkeypatch):
    monkeypatch.setenv("TIDELIGHT_SIMULATED_CLOCK", "1")
    scene["photons.caustic.count"] = 1
    tuning = scene.tune(seconds=1, sweeps={"photons.caustic.count": [2000]})
    assert [trial.changes for trial in tuning.trials] == [{}, {"photons.caustic.count": 2000}]
    assert "caustic.count=2000" in str(tuning)
    scene.update(tuning.changes)
    assert scene["photons.caustic.count"] == (2000 if tuning.winner else 1)


def test_denoising_lowers_the_error(scene):
    scene.update({"film.size": (48, 32), "objects[1].material": "grey", "lights": ["Sky"]})
    reference = scene.render(samples=128)
    noisy_error = tidelight.compare(scene.render(samples=4), reference).relmse
    scene["film.denoise"] = "Builtin"
    assert tidelight.compare(scene.render(samples=4), reference).relmse < 0.5 * noisy_error
