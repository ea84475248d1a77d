import pytest
from extension import install_extension

install_extension()

from scene_builder import reset_scene  # noqa: E402


@pytest.fixture
def scene():
    return reset_scene()
