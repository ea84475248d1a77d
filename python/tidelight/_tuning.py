"""The result of tuning."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Trial:
    """One setting that was tried: its `changes` by path, and its relative MSE, which is `noise` plus `blur`."""

    changes: dict[str, Any]
    error: float
    noise: float
    blur: float


@dataclass(frozen=True)
class Tuning:
    """Every trial, starting with the scene's own settings, and the `report` that `tidelight tune` prints."""

    trials: list[Trial]
    winner: Trial | None
    """The trial that is significantly better than the scene's own settings, if any."""
    report: str

    @property
    def changes(self) -> dict[str, Any]:
        """The winner's changes, for `Scene.update`."""
        return dict(self.winner.changes) if self.winner else {}

    def __str__(self) -> str:
        return self.report
