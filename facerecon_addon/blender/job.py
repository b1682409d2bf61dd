"""Runs the core on a worker thread, which never touches bpy."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from ..core.errors import Cancelled
from ..core.settings import Progress, Settings

Work = Callable[[Progress], Any]


@cache
def _worker() -> ThreadPoolExecutor:
    """One thread: the networks must not run twice at once, even after a job was abandoned."""
    return ThreadPoolExecutor(1, "FaceRecon")


class Job:
    """Work that is handed a progress callback."""

    running: "Job | None" = None  # the one whose progress the panel shows
    rehearsal: "Job | None" = None

    def __init__(self, work: Work) -> None:
        if Job.rehearsal:
            Job.rehearsal.abandon()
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
def rehearse(texture_size: int) -> None:
    """Make a head unseen while the artist looks at the photo, so that theirs waits for nothing to load.

    It gives way to any other job. A failure shows when a real head meets it.
    """

    def work(progress: Progress) -> None:
        from ..core.assets import asset_path
        from ..core.pipeline import reconstruct
        from ..core.rigging.expressions import adapt_expressions
        from ..core.rigging.features import feature_offsets
        from ..core.rigging.regions import regions_of

        head = reconstruct([asset_path("sample")], Settings(texture_size), progress)
        feature_offsets(head.model)
        regions_of(head.model)
        adapt_expressions(head.model, head.neutral)

    if not Job.running:
        Job.rehearsal = Job(work)


def shut_down() -> None:
    for job in filter(None, (Job.running, Job.rehearsal)):
        job.abandon()
    _worker().shutdown()
    _worker.cache_clear()
    if masks := sys.modules.get(f"{__package__.rpartition('.')[0]}.core.landmarks.masks"):
        masks.release()
