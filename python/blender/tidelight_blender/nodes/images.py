"""Reads Blender's images."""

from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .fields import Array, Field, ImageDomain, replicate_scalar
from .operations import decode_srgb

READABLE_SUFFIXES = {".bmp", ".exr", ".hdr", ".jpeg", ".jpg", ".png", ".tga", ".webp"}
LINEAR_COLOR_SPACES = {"Linear Rec.709", "Non-Color"}
SRGB_DECODING_TABLE = decode_srgb(np.arange(256, dtype=np.float32) / 255)


def find_readable_file(image: Any) -> Path | None:
    """Returns the file of `image` if the renderer reads the same values from it as Blender does."""
    if image.source != "FILE" or image.packed_file or image.is_dirty:
        return None
    path = Path(bpy.path.abspath(image.filepath, library=image.library)).absolute()
    is_float = path.suffix.lower() in {".exr", ".hdr"}
    has_known_encoding = image.colorspace_settings.name in LINEAR_COLOR_SPACES | (set() if is_float else {"sRGB"})
    return path if has_known_encoding and path.suffix.lower() in READABLE_SUFFIXES and path.is_file() else None


def has_pixels(image: Any) -> bool:
    return find_readable_file(image) is not None or image.size[0] > 0


def create_image_field(image: Any, domain: ImageDomain, is_alpha: bool) -> Field:
    """Returns the colour or the alpha of `image`. Its pixels are read only if they are modified or in no file."""
    is_srgb = image.colorspace_settings.name not in LINEAR_COLOR_SPACES and not is_alpha

    @cache
    def read_stored_values() -> Array:
        """Returns linear floats, or the bytes of an 8-bit image."""
        width, height = image.size
        pixels = np.empty((height, width, image.channels), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        if is_alpha:
            values = replicate_scalar(pixels[..., 3] if image.channels == 4 else np.ones_like(pixels[..., 0]))
        else:
            values = pixels[..., :3] if image.channels >= 3 else replicate_scalar(pixels[..., 0])
        return values if image.is_float else (values * 255 + 0.5).astype(np.uint8)

    @cache
    def compute_values() -> Array:
        values = read_stored_values()
        if image.is_float:
            return values
        return SRGB_DECODING_TABLE[values] if is_srgb else values / np.float32(255)

    def get_image_fields() -> dict[str, Any]:
        encoding = "Srgb" if is_srgb else "Linear"
        # The renderer reads every integer environment map as sRGB.
        path = find_readable_file(image)
        if domain.is_environment and not is_srgb and not (path and path.suffix.lower() in {".exr", ".hdr"}):
            return {"file": compute_values()[::-1]}
        if path is None:
            return {"file": read_stored_values()[::-1], "encoding": encoding}
        return {"file": path, "encoding": encoding, "channel": "Alpha" if is_alpha else None}

    return Field(domain, lambda _: compute_values(), get_image_fields)
