"""Renders the viewport on a thread that never calls Blender."""

import threading
from dataclasses import dataclass
from typing import Any

import tidelight

from .nodes.fields import Array


@dataclass(frozen=True)
class View:
    camera: dict[str, Any]
    size: tuple[int, int]
    samples: int
    device: str


@dataclass(frozen=True, eq=False)
class Frame:
    image: Array | None
    status: str
    is_final: bool


class ViewportWorker:
    """Always renders the latest scene from the latest view. `frame` is the latest image."""

    PREVIEW_WIDTH = 160
    """After each change, one sample at about this width is shown first. It is never cancelled by a change."""

    def __init__(self) -> None:
        self.frame = Frame(None, "Compiling", is_final=False)
        self._condition = threading.Condition()
        self._description: dict[str, Any] | None = None
        self._view: View | None = None
        self._has_request = False
        self._is_stopped = False
        self._scene: tidelight.Scene | None = None
        self._thread = threading.Thread(target=self._process_requests, name="Tidelight viewport", daemon=True)
        self._thread.start()

    def set_scene(self, description: dict[str, Any]) -> None:
        with self._condition:
            self._description = description
            self._submit_request()

    def set_view(self, view: View) -> None:
        with self._condition:
            if view != self._view:
                self._view = view
                self._submit_request()

    def stop(self) -> None:
        with self._condition:
            self._is_stopped = True
            self._submit_request()

    def wait_until_final(self, timeout: float) -> bool:
        with self._condition:
            return self._condition.wait_for(lambda: self.frame.is_final, timeout)

    def _submit_request(self) -> None:
        self._has_request = True
        self.frame = Frame(self.frame.image, self.frame.status, is_final=False)
        self._condition.notify_all()

    def _publish_frame(self, image: Array | None, status: str, is_final: bool) -> None:
        with self._condition:
            self.frame = Frame(image, status, is_final and not self._has_request)
            self._condition.notify_all()

    def _process_requests(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._is_stopped or (self._has_request and self._view is not None))
                if self._is_stopped or self._view is None:
                    return
                description = self._description
                view = self._view
                self._description = None
                self._has_request = False
            try:
                if description is not None:
                    self._scene = tidelight.Scene(description)
                if self._scene is not None:
                    self._render_view(self._scene, view)
            except tidelight.Error as error:
                self._publish_frame(None, str(error), is_final=True)

    def _render_view(self, scene: tidelight.Scene, view: View) -> None:
        scene["camera"] = view.camera
        divisor = max(view.size[0] // self.PREVIEW_WIDTH, 1)
        scene["film.size"] = [max(length // divisor, 1) for length in view.size]
        preview = scene.start_session(samples=1, device=view.device)
        preview.run()
        self._publish_frame(preview.resolve_image(), "Preview", is_final=False)
        if self._has_request:
            return
        scene["film.size"] = view.size
        session = scene.start_session(samples=view.samples, device=view.device)

        def publish_progress(progress: tidelight.Progress) -> None:
            status = f"Sample {progress.samples}/{view.samples}"
            is_final = progress.fraction >= 1
            self._publish_frame(
                session.resolve_result().image if is_final else session.resolve_image(), status, is_final
            )

        session.run(publish_progress, lambda: self._has_request)
