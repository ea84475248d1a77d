import pytest
import tidelight


@pytest.fixture
def description():
    """A glass ball on a floor, under a sun and a sky."""
    return {
        "camera": {"position": (0, 2, 4), "target": (0, 0.4, 0)},
        "film": {"size": (24, 16)},
        "render": {"samples": 2},
        "materials": {"floor": {"Diffuse": {"color": "#c0c0c0"}}},
        "objects": [
            {"name": "Plane", "shape": "Plane", "material": "floor"},
            {"name": "ball.001", "shape": {"Sphere": {"radius": 0.5}}, "material": "glass", "position": (0, 0.6, 0)},
        ],
        "lights": [{"Sun": {"direction": (1, 2, 0)}}, {"Sky": {"radiance": {"Kelvin": 9000}}}],
    }


@pytest.fixture
def scene(description):
    return tidelight.Scene(description)
