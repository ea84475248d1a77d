"""Installs the extension, built from the wheel in TIDELIGHT_WHEEL, into a temporary Blender profile."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROFILE_DIRECTORY = tempfile.TemporaryDirectory(prefix="tidelight-blender-")


def install_extension():
    """Call this before importing bpy, which reads BLENDER_USER_RESOURCES."""
    os.environ["BLENDER_USER_RESOURCES"] = PROFILE_DIRECTORY.name
    import bpy

    archive = Path(PROFILE_DIRECTORY.name) / "tidelight.zip"
    script = Path(__file__).parents[2] / "blender" / "build_extension.py"
    subprocess.run([sys.executable, script, os.environ["TIDELIGHT_WHEEL"], "--output", archive], check=True)
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
