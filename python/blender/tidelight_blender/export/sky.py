"""Approximates the Sky Texture by a `Daylight`."""

import math
from typing import Any

import numpy as np

from ..nodes.fields import Array

# These are fitted to the irradiance of a horizontal plane in Cycles, for sun elevations from 15 to 80 degrees.
MULTIPLE_SCATTERING_IRRADIANCE = np.array([185.0, 168.0, 153.0])
SINGLE_SCATTERING_IRRADIANCE = np.array([172.0, 147.0, 124.0])
ANALYTIC_IRRADIANCES = {"HOSEK_WILKIE": 1.6, "PREETHAM": 11.4}
TURBIDITY_PER_AEROSOL_DENSITY = 0.3


def convert_sky(node: Any, gain: Array) -> dict[str, Any]:
    if node.sky_type in ANALYTIC_IRRADIANCES:
        return {
            "direction": list(node.sun_direction),
            "up": (0, 0, 1),
            "model": "HosekWilkie",
            "irradiance": gain * ANALYTIC_IRRADIANCES[node.sky_type],
            "turbidity": min(max(node.turbidity, 1), 10),
            "ground": node.ground_albedo,
            "sun_scale": 0,
        }
    has_multiple_scattering = node.sky_type == "MULTIPLE_SCATTERING"
    irradiance = MULTIPLE_SCATTERING_IRRADIANCE if has_multiple_scattering else SINGLE_SCATTERING_IRRADIANCE
    radius = math.cos(node.sun_elevation)
    # Blender 4.5 calls it dust.
    aerosol_density = node.aerosol_density if hasattr(node, "aerosol_density") else node.dust_density
    return {
        "direction": (
            radius * math.sin(node.sun_rotation),
            radius * math.cos(node.sun_rotation),
            math.sin(node.sun_elevation),
        ),
        "up": (0, 0, 1),
        "irradiance": gain * irradiance,
        "angle": math.degrees(node.sun_size),
        "turbidity": min(1 + TURBIDITY_PER_AEROSOL_DENSITY * aerosol_density, 30),
        "sun_scale": node.sun_intensity if node.sun_disc else 0,
    }
