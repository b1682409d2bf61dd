"""Runs the core on a worker thread, which never touches bpy."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from ..core.errors import Cancelled
from ..core.settings import Progress

Work = Callable[[Progress], Any]


@cache
def _worker() -> ThreadPoolExecutor:
    """One thread: the networks must not run twice at once, even after a job was abandoned."""
    return ThreadPoolExecutor(1, "FaceRecon")


class Job:
    """Work that is handed a progress callback."""

    running: "Job | None" = None  # the one whose progress the panel shows

    def __init__(self, work: Work) -> None:
        self.share, self.stage, self.cancelled = 0.0, "Starting", False
        self.future: Future[Any] = _worker().submit(work, self._progress)

    def _progress(self, share: float, stage: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.share, self.stage = share, stage

    def abandon(self) -> None:
        """Stop at the next stage, without waiting."""
        self.cancelled = True
        if Job.running is self:
            Job.running = None


@cache
def warm_up(texture_size: int) -> None:
    """Load the models while the artist looks at the photo. A failure shows when they are needed."""

    def work(progress: Progress) -> None:
        from ..core.warm_up import load_everything

        load_everything(texture_size)

    Job(work)


def shut_down() -> None:
    if Job.running:
        Job.running.abandon()
    _worker().shutdown()
    _worker.cache_clear()
    if masks := sys.modules.get(f"{__package__.rpartition('.')[0]}.core.landmarks.masks"):
        masks.release()
