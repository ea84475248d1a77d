"""The volume shader nodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .evaluator import Evaluator
from .fields import Array
from .graph import Node, Socket

MAX_ANISOTROPY = 0.99


@dataclass(frozen=True)
class Lobe:
    """The coefficients of one volume node."""

    absorption: Array
    scattering: Array
    anisotropy: float


def translate_volume(evaluator: Evaluator, socket: Socket) -> dict[str, Any] | None:
    """Returns the description of a homogeneous medium, or None for vacuum."""
    lobes = _collect_lobes(evaluator, socket, weight=1)
    absorption = np.maximum(np.sum([np.zeros(3), *(lobe.absorption for lobe in lobes)], axis=0), 0)
    scattering = np.maximum(np.sum([np.zeros(3), *(lobe.scattering for lobe in lobes)], axis=0), 0)
    if not (absorption.any() or scattering.any()):
        return None
    anisotropy = sum(lobe.anisotropy * lobe.scattering.sum() for lobe in lobes) / max(scattering.sum(), 1e-20)
    return {
        "absorption": absorption,
        "scattering": scattering,
        "anisotropy": np.clip(anisotropy, -MAX_ANISOTROPY, MAX_ANISOTROPY),
    }


def _collect_lobes(evaluator: Evaluator, socket: Socket, weight: float) -> list[Lobe]:
    source = socket.find_source()
    if not source.data.is_output:
        return []
    node = source.node
    if node.data.type == "ADD_SHADER":
        return [lobe for index in (0, 1) for lobe in _collect_lobes(evaluator, node.get_input(index), weight)]
    if node.data.type == "MIX_SHADER":
        amount = min(max(evaluator.evaluate_scalar(node, 0), 0), 1)
        first = _collect_lobes(evaluator, node.get_input(1), weight * (1 - amount))
        return first + _collect_lobes(evaluator, node.get_input(2), weight * amount)
    if node.data.type not in {"VOLUME_ABSORPTION", "VOLUME_SCATTER", "PRINCIPLED_VOLUME", "VOLUME_COEFFICIENTS"}:
        evaluator.report_node(node, "is not supported in a volume")
        return []
    lobe = _translate_lobe(evaluator, node)
    return [Lobe(weight * lobe.absorption, weight * lobe.scattering, lobe.anisotropy)]


def _translate_lobe(evaluator: Evaluator, node: Node) -> Lobe:
    if getattr(node.data, "phase", "HENYEY_GREENSTEIN") != "HENYEY_GREENSTEIN":
        evaluator.report_node(node, "uses the Henyey-Greenstein phase function")
    emission_keys = ("Emission Strength", "Blackbody Intensity", "Emission Coefficients")
    if any(node.has_input(key) and evaluator.evaluate_color(node, key).any() for key in emission_keys):
        evaluator.report_node(node, "does not emit light")
    anisotropy = evaluator.evaluate_scalar(node, "Anisotropy") if node.has_input("Anisotropy") else 0
    if node.data.type == "VOLUME_COEFFICIENTS":
        absorption = evaluator.evaluate_color(node, "Absorption Coefficients")
        return Lobe(absorption, evaluator.evaluate_color(node, "Scatter Coefficients"), anisotropy)
    color = evaluator.evaluate_color(node, "Color")
    density = max(evaluator.evaluate_scalar(node, "Density"), 0)
    absorption = density * np.maximum(1 - color, 0)
    if node.data.type == "VOLUME_ABSORPTION":
        return Lobe(absorption, np.zeros(3), anisotropy)
    if node.data.type == "VOLUME_SCATTER":
        return Lobe(np.zeros(3), density * color, anisotropy)
    transmittance = np.sqrt(np.clip(evaluator.evaluate_color(node, "Absorption Color"), 0, 1))
    return Lobe(absorption * (1 - transmittance), density * color, anisotropy)
