"""Writes the gallery's terrain and skies beside this file. Needs NumPy and Pillow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

OUTPUT_DIRECTORY = Path(__file__).parent
# These match the `Sun` in scenes/aircraft.ron and scenes/temple.ron.
SUN = (-0.8, 0.33, 0.3)
MOON = (0.33, 0.3, -1)

Field = NDArray[np.floating]


def evaluate_noise(x: Field, y: Field, seed: int) -> Field:
    """Smooth gradient noise, roughly from -1 to 1."""
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, (256, 256)).astype(np.float32)
    gradient_x, gradient_y = np.cos(angles), np.sin(angles)
    column, row = np.floor(x), np.floor(y)
    u, v, column, row = x - column, y - row, column.astype(int), row.astype(int)

    def evaluate_corner(i: int, j: int) -> Field:
        index = (row + j) & 255, (column + i) & 255
        height: Field = gradient_x[index] * (u - i) + gradient_y[index] * (v - j)
        return height

    s, t = smoothstep(u, 0, 1), smoothstep(v, 0, 1)
    return 1.6 * (
        (evaluate_corner(0, 0) * (1 - s) + evaluate_corner(1, 0) * s) * (1 - t)
        + (evaluate_corner(0, 1) * (1 - s) + evaluate_corner(1, 1) * s) * t
    )


def evaluate_fbm(x: Field, y: Field, seed: int, octaves: int, shape: Callable[[Field], Field] = np.positive) -> Field:
    layers = (shape(evaluate_noise(x * 2**k, y * 2**k, seed + k)) / 2**k for k in range(octaves))
    return sum(layers, np.zeros_like(x))


def smoothstep(value: Field, start: float, end: float) -> Field:
    t: Field = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def to_float32(values: ArrayLike) -> Field:
    return np.asarray(values, np.float32)


def mix(a: ArrayLike, b: ArrayLike, amount: Field) -> Field:
    return to_float32(a) + (to_float32(b) - to_float32(a)) * amount[..., None]


def save_image(name: str, display: Field, **options: int) -> None:
    levels = (np.clip(display, 0, 255) + 0.5).astype(np.uint8)
    Image.fromarray(levels).save(OUTPUT_DIRECTORY / name, format=None, optimize=True, **options)


def compute_texel_directions(width: int) -> tuple[Field, ...]:
    """Returns the x, y and z of the direction of each texel of a latitude-longitude map."""
    phi = to_float32((np.arange(width) + 0.5) * 2 * np.pi / width)[None, :]
    theta = to_float32((np.arange(width // 2) + 0.5) * 2 * np.pi / width)[:, None]
    return np.broadcast_arrays(np.sin(theta) * np.sin(phi), np.cos(theta), -np.sin(theta) * np.cos(phi))


def compute_degrees_to(direction: tuple[float, float, float], x: Field, y: Field, z: Field) -> Field:
    a, b, c = to_float32(np.array(direction) / np.linalg.norm(direction))
    cosine: Field = np.clip(a * x + b * y + c * z, -1, 1)
    return np.degrees(np.arccos(cosine))


def write_island() -> None:
    """Ridged mountains that sink towards the edges, coloured by height and slope."""
    size = 1024
    x, y = np.meshgrid(*[np.linspace(-1, 1, size, dtype=np.float32)] * 2)
    u, v = x + 0.1 * evaluate_noise(3 * x, 3 * y, 1), y + 0.1 * evaluate_noise(3 * x, 3 * y, 2)
    ridges, weight = np.zeros_like(x), np.ones_like(x)
    for octave in range(7):
        layer = (
            1 - np.abs(evaluate_noise(1.9 * 2**octave * u + 7.3, 1.9 * 2**octave * v + 3.6, 30 + octave))
        ) ** 2 * weight
        ridges, weight = ridges + layer / 2.05**octave, np.clip(1.4 * layer, 0.15, 1)
    height = (0.25 + ridges) * smoothstep(np.hypot(u, v), 1, 0) ** 1.15
    height /= height.max()
    # Twelve bits are enough, and compress far better than sixteen.
    Image.fromarray((height[::2, ::2] * 4095).astype(np.uint16) * 16).save(
        OUTPUT_DIRECTORY / "island-height.png", optimize=True
    )

    steepness = np.hypot(*np.gradient(height)) * size / 2
    patches = evaluate_fbm(14 * x, 14 * y, 50, 5)
    level = height + 0.05 * patches
    color = mix((48, 82, 42), (122, 138, 62), smoothstep(patches - 4 * height, -1.2, 0.3))
    rock = mix((92, 82, 76), (150, 134, 116), smoothstep(patches, -0.8, 0.8))
    color = mix(color, rock, smoothstep(level + 0.09 * steepness, 0.42, 0.56))
    color = mix(color, (244, 246, 250), smoothstep(level - 0.05 * steepness, 0.44, 0.5))
    save_image("island-color.jpg", mix((232, 214, 170), color, smoothstep(height, 0.066, 0.08)), quality=80)


def write_clouds() -> None:
    """An afternoon sky over a deck of cloud."""
    x, y, z = compute_texel_directions(3072)
    sun_falloff = np.exp(-compute_degrees_to(SUN, x, y, z) / 35)
    horizon_color = mix((214, 218, 228), (255, 232, 196), sun_falloff)
    image = mix(horizon_color, mix((44, 96, 178), (250, 240, 224), sun_falloff**2), 1 - np.exp(-5 * np.abs(y)))

    below = slice(len(y) // 2, None)
    x, drop, z = x[below], -y[below], z[below]
    u, v = 2.4 * x / (drop + 0.16), 2.4 * z / (drop + 0.16)
    puffs, sunward = (evaluate_fbm(u + step * SUN[0], v + step * SUN[2], 70, 6, np.abs) for step in (0, 0.07))
    cloud = mix((146, 160, 192), (255, 246, 232), smoothstep(puffs - sunward + 0.3 * puffs, -0.08, 0.42))
    deck = mix((48, 84, 128), cloud, smoothstep(puffs + 0.5 * evaluate_noise(0.45 * u, 0.45 * v, 9), 0.1, 0.55))
    image[below] = mix(horizon_color[below], deck, 1 - np.exp(-7 * drop))
    save_image("clouds.jpg", image, quality=82)


def write_night() -> None:
    """Stars and a large moon."""
    x, y, z = compute_texel_directions(4096)
    from_moon = compute_degrees_to(MOON, x, y, z)
    image = mix((40, 62, 104), (8, 13, 36), 1 - np.exp(-3.5 * np.abs(y)))
    image = mix(image, (130, 156, 204), 0.7 * np.exp(-from_moon / 4.5))
    rng = np.random.default_rng(5)
    # Texels shrink towards the poles, so fewer of them hold a star there.
    stars = (rng.random(y.shape, np.float32) < 0.003 * np.sqrt(1 - y * y)) & (y > 0.03)
    count = int(stars.sum())
    tint = mix((190, 210, 255), (255, 230, 200), rng.random(count))
    image[stars] += tint * (0.1 + rng.random(count) ** 5)[:, None]
    moon = from_moon < 2.2
    maria = smoothstep(evaluate_fbm(45 * x[moon], 45 * y[moon], 11, 4), -0.2, 0.6)
    image[moon] = mix(image[moon], mix((255, 253, 244), (196, 203, 214), maria), smoothstep(from_moon[moon], 2.2, 2.08))
    save_image("night.png", image)


if __name__ == "__main__":
    for write in write_island, write_clouds, write_night:
        write()
