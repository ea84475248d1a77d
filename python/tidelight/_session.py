"""A render in progress."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._result import Result


@dataclass(frozen=True)
class Progress:
    """The progress of a render: `fraction` from 0 to 1, `samples` per pixel, and elapsed `seconds`."""

    fraction: float
    samples: int
    seconds: float


class Session:
    """A render that advances one batch at a time. Later changes to its scene do not affect it.

    An interrupted batch is discarded, so a session that continues after Ctrl-C gives the same image.
    """

    def __init__(self, session: _native.Session) -> None:
        self._session = session

    @property
    def progress(self) -> Progress:
        return Progress(*self._session.get_progress())

    @property
    def is_done(self) -> bool:
        """Whether the sample count, the time or the noise level is reached."""
        return self.progress.fraction >= 1

    def render_batch(self, should_cancel: Callable[[], bool] | None = None) -> bool:
        """Renders one batch. Returns False if `should_cancel`, which is polled 20 times a second, stopped it."""
        return self._session.render_batches(False, should_cancel)

    def run(
        self,
        on_progress: Callable[[Progress], object] | None = None,
        should_cancel: Callable[[], bool] | None = None,
    ) -> None:
        """Renders until `is_done` or `should_cancel()`, and calls `on_progress` after each batch."""
        if on_progress is None and should_cancel is None:
            self._session.render_batches(True, None)
            return
        while not self.is_done and not (should_cancel and should_cancel()) and self.render_batch(should_cancel):
            if on_progress is not None:
                on_progress(self.progress)

    def resolve_image(self) -> NDArray[np.float32]:
        """Returns the current image, in the layout of `Result.image` and without denoising."""
        return self._session.resolve_image()

    def resolve_result(self) -> Result:
        """Returns the current image with its layers and statistics."""
        return Result(self._session.resolve_result())
