"""Writes the gallery's meshes beside this file."""

import colorsys
import random
import struct
from collections.abc import Iterable, Iterator, Sequence
from math import cos, dist, pi, radians, sin, tan, tau
from pathlib import Path

OUTPUT_DIRECTORY = Path(__file__).parent

Point = Sequence[float]
Face = Sequence[int]
Cell = tuple[int, ...]


def write_obj(name: str, points: Iterable[Point], faces: Iterable[Face]) -> None:
    lines = [f"v {x:.5g} {y:.5g} {z:.5g}" for x, y, z in (tuple(round(c, 6) for c in point) for point in points)]
    lines += ["f " + " ".join(str(vertex_index + 1) for vertex_index in face) for face in faces]
    (OUTPUT_DIRECTORY / name).write_text("\n".join(lines) + "\n")


def to_cartesian(radius: float, angle: float, y: float) -> Point:
    """Converts cylindrical coordinates about the Y axis. `angle` increases anticlockwise seen from above."""
    return radius * cos(angle), y, -radius * sin(angle)


def generate_ring_quads(rings: int, sides: int, closed: bool = False) -> Iterator[Face]:
    """The quads that join each ring of `sides` points to the next."""
    for ring in range(rings if closed else rings - 1):
        low, high = ring * sides, (ring + 1) % rings * sides
        for side in range(sides):
            after = (side + 1) % sides
            yield low + side, low + after, high + after, high + side


def write_brilliant() -> None:
    """A round brilliant of radius 1 with its girdle at y = 0: 57 facets, crown at 34.5° and pavilion at 40.8°."""
    crown = tan(radians(34.5))
    pavilion = -tan(radians(40.8))
    girdle = 0.03
    step = tau / 16
    points = [to_cartesian(1, k * step, y) for y in (0, girdle) for k in range(16)]
    points += [to_cartesian(0.56, 2 * k * step, girdle + 0.44 * crown) for k in range(8)]
    # The tips of the star and lower facets lie in the planes of the main facets on either side.
    for radius, slope, base in (0.76, crown, girdle), (0.25, pavilion, 0):
        points += [to_cartesian(radius, (2 * k + 1) * step, base + slope * (1 - radius * cos(step))) for k in range(8)]
    points.append((0, pavilion, 0))
    upper, table, star, lower, culet = 16, 32, 40, 48, 56
    faces = [*generate_ring_quads(2, 16), range(table, table + 8)]
    for k in range(8):
        before, after = (k - 1) % 8, (k + 1) % 8
        faces += [(upper + 2 * k, star + k, table + k, star + before), (table + k, star + k, table + after)]
        faces += [(2 * k, lower + before, culet, lower + k)]
        for first, second in (2 * k, 2 * k + 1), (2 * k + 1, 2 * after):
            faces += [(upper + first, upper + second, star + k), (second, first, lower + k)]
    write_obj("brilliant.obj", points, faces)


def write_ice() -> None:
    """A half-melted cube, from -1 to 1."""
    cells = 12
    points: dict[Cell, int] = {}
    faces: list[Face] = []

    def get_vertex_index(cell: Cell) -> int:
        return points.setdefault(cell, len(points))

    def compute_position(cell: Cell) -> Point:
        x, y, z = (sin(pi * (c / cells - 0.5)) for c in cell)
        ripple = 1 + 0.025 * sin(3 * x + 2 * y) * cos(2.5 * z - y) + 0.015 * sin(5 * z + 4 * x)
        return [c * ripple / (x**8 + y**8 + z**8) ** 0.125 for c in (x, y, z)]

    for axis in range(3):
        for level, winding in (0, -1), (cells, 1):
            for u in range(cells):
                for v in range(cells):
                    quad = [(level, u, v), (level, u + 1, v), (level, u + 1, v + 1), (level, u, v + 1)]
                    faces.append([get_vertex_index(cell[axis:] + cell[:axis]) for cell in quad[::winding]])
    write_obj("ice.obj", map(compute_position, points), faces)


def write_shaft() -> None:
    """The fluted shaft of a column, of radius 1 and height 1."""
    flutes = 16
    steps = 4
    sides = flutes * steps
    points = [
        to_cartesian(width * (1 - 0.1 * sin(pi * (k % steps) / steps)), tau * k / sides, y)
        for y, width in ((0, 1), (0.4, 0.97), (1, 0.82))
        for k in range(sides)
    ]
    write_obj("shaft.obj", points, generate_ring_quads(3, sides))


def write_pine() -> None:
    """A conifer of height 1, made of stacked cones with randomised rims."""
    rng = random.Random(3)
    tiers = 13
    sides = 18
    points: list[Point] = []
    faces: list[Face] = []
    for tier in range(tiers):
        height_fraction = tier / tiers
        tip = len(points)
        phase = rng.uniform(0, tau)
        tier_radius = 0.2 * (1 - height_fraction) ** 0.9 + 0.008
        points.append((0, min(1, 0.26 + 0.82 * height_fraction), 0))
        for k in range(sides):
            radius_scale = rng.uniform(0.8, 1.15) if k % 2 else 0.5
            points.append(
                to_cartesian(
                    tier_radius * radius_scale,
                    phase + tau * k / sides,
                    0.12 + 0.85 * height_fraction - 0.4 * tier_radius * radius_scale,
                )
            )
            faces.append((tip, tip + 1 + k, tip + 1 + (k + 1) % sides))
    write_obj("pine.obj", points, faces)


def write_knot() -> None:
    """A trefoil tube in the XY plane, with a hue at each vertex, as binary PLY."""
    rings = 150
    sides = 12
    thickness = 0.085

    def evaluate_curve(t: float) -> Point:
        radius = 0.62 + 0.3 * cos(3 * t)
        return radius * sin(2 * t), radius * cos(2 * t), 0.28 * sin(3 * t)

    def normalize(vector: Point) -> Point:
        return [c / dist(vector, (0, 0, 0)) for c in vector]

    body = b""
    for ring in range(rings):
        t = tau * ring / rings
        x, y, z = normalize([b - a for a, b in zip(evaluate_curve(t - 0.001), evaluate_curve(t + 0.001), strict=True)])
        normal, binormal = normalize((-y, x, 0)), normalize((-x * z, -y * z, x * x + y * y))
        color = [round(255 * c) for c in colorsys.hsv_to_rgb(ring / rings, 0.8, 1)]
        for angle in (tau * side / sides for side in range(sides)):
            offset = [thickness * (cos(angle) * a + sin(angle) * o) for a, o in zip(normal, binormal, strict=True)]
            body += struct.pack("<3f3B", *map(sum, zip(evaluate_curve(t), offset, strict=True)), *color)
    body += b"".join(struct.pack("<B4H", 4, *quad) for quad in generate_ring_quads(rings, sides, closed=True))
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {rings * sides}"]
    header += [f"property float {axis}" for axis in "xyz"] + [f"property uchar {c}" for c in ("red", "green", "blue")]
    header += [f"element face {rings * sides}", "property list uchar ushort vertex_indices", "end_header\n"]
    (OUTPUT_DIRECTORY / "knot.ply").write_bytes("\n".join(header).encode() + body)


def write_coral() -> None:
    """A colony of staghorn coral about 1 high, made of tapering branches that fork at random."""
    rng = random.Random(5)
    sides = 5
    points: list[Point] = []
    faces: list[Face] = []

    def grow_branch(start: Point, heading: float, tilt: float, radius: float, fork_count: int) -> None:
        length = rng.uniform(0.16, 0.3)
        step = to_cartesian(length * sin(tilt), heading, length * cos(tilt))
        end = [a + b for a, b in zip(start, step, strict=True)]
        across = to_cartesian(1, heading + pi / 2, 0)
        outward = to_cartesian(cos(tilt), heading, -sin(tilt))
        first = len(points)
        for center, width in (start, radius), (end, radius * (0.85 if fork_count else 0.35)):
            for angle in (tau * side / sides for side in range(sides)):
                offsets = (cos(angle) * o + sin(angle) * a for o, a in zip(outward, across, strict=True))
                points.append([round(c + width * offset, 3) for c, offset in zip(center, offsets, strict=True)])
        faces.extend([first + index for index in quad] for quad in generate_ring_quads(2, sides))
        for _ in range(rng.choice((2, 2, 3)) if fork_count else 0):
            new_tilt = 0.75 * tilt + rng.uniform(-0.55, 0.6)
            grow_branch(end, heading + rng.uniform(-0.9, 0.9), new_tilt, 0.85 * radius, fork_count - 1)

    for stem in range(12):
        grow_branch((0, 0, 0), 2.4 * stem, 0.3 + 0.1 * stem, 0.032, 3)
    write_obj("coral.obj", points, faces)


def write_fish() -> None:
    """A school of fish, each about 0.2 long, that swims along +X."""
    rng = random.Random(8)
    sides = 6
    # The position along the body, half its height and half its width, from the tail fin to the snout.
    profile = [(-0.55, 0.16, 0.002), (-0.37, 0.03, 0.01), (-0.1, 0.15, 0.05), (0.22, 0.16, 0.06), (0.45, 0.02, 0.01)]
    points: list[Point] = []
    faces: list[Face] = []
    for _ in range(70):
        center = rng.gauss(0, 1.1), rng.gauss(0, 0.35), rng.gauss(0, 0.6)
        heading = rng.gauss(0.3 * center[0], 0.25)
        pitch = rng.gauss(0.12, 0.12)
        size = rng.uniform(0.16, 0.24)
        first = len(points)
        for x, half_height, half_width in profile:
            for angle in (tau * side / sides for side in range(sides)):
                along = to_cartesian(x, heading, pitch * x + half_height * cos(angle))
                across = to_cartesian(half_width * sin(angle), heading - pi / 2, 0)
                points.append([round(c + size * (a + b), 3) for c, a, b in zip(center, along, across, strict=True)])
        faces.extend([first + index for index in quad] for quad in generate_ring_quads(len(profile), sides))
    write_obj("fish.obj", points, faces)


if __name__ == "__main__":
    for write in write_brilliant, write_ice, write_shaft, write_pine, write_knot, write_coral, write_fish:
        write()
