"""One head for each photo in a folder, and one for each subfolder."""

import multiprocessing
import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TextIO

import cv2
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..core import assets
from ..core.brought import reconstruct_any
from ..core.errors import FaceReconError
from ..core.files.atomic import staged
from ..core.files.reading import files_in
from ..core.linear import one_thread_pool
from ..core.parallel import beside
from ..core.photo_files import SUFFIXES
from ..core.settings import ExportOptions, Settings
from .make import write_head
from .report import Outcome, Task, earlier_outcome, note_done, picture_of


def plan(folder: Path, out: Path, suffix: str, settings: Settings, options: ExportOptions) -> list[Task]:
    """Heads are named by the photo's stem or the subfolder, and by more where those collide."""
    if out.resolve() == folder.resolve():
        raise FaceReconError(f"The heads need a folder of their own, not {folder} itself.")
    try:
        sources = {path: [path] for path in files_in(folder, SUFFIXES)}
        for path in sorted(folder.iterdir()):
            is_person = path.is_dir() and path.resolve() != out.resolve() and not path.name.startswith(".")
            if is_person and (photos := files_in(path, SUFFIXES)):
                sources[path] = photos
    except OSError as error:
        raise FaceReconError(f"Cannot read {error.filename}: {error.strerror}.") from error
    if not sources:
        raise FaceReconError(f"There are no photos in {folder}.")
    stems = {path: path.name if path.is_dir() else path.stem for path in sources}
    uses = Counter(stem.casefold() for stem in stems.values())
    taken, tasks = set(uses), []
    for path, stem in stems.items():
        if uses[stem.casefold()] > 1:
            stem += "_folder" if path.is_dir() else f"_{path.suffix[1:]}"
            while stem.casefold() in taken:
                stem += "_"
            taken.add(stem.casefold())
        tasks.append(Task(sources[path], out / f"{stem}{suffix}", settings, options))
    return tasks


def run(tasks: list[Task], jobs: int | None, resume: bool, terminal: TextIO) -> list[Outcome]:
    """Make every head that can be made."""
    with staged(tasks[0].note):  # a folder that takes no files fails once, and at once
        pass
    outcomes = {task.target: earlier for task in tasks if resume and (earlier := earlier_outcome(task))}
    todo = [task for task in tasks if task.target not in outcomes]
    for name in assets.NEEDED_FOR_A_HEAD:
        assets.asset_path(name)
    if model := tasks[0].settings.model:
        from ..core.model.bring import bring_model

        bring_model(model)  # a wrong one is refused once
    results = _outcomes(todo, min(jobs or os.cpu_count() or 1, len(todo)))
    bar = tqdm(results, total=len(tasks), initial=len(outcomes), unit="head", file=terminal, disable=None)
    for task, outcome in zip(todo, bar, strict=True):
        outcomes[task.target] = outcome
        for sentence in outcome.messages:
            tqdm.write(" ".join(f"facerecon: {task.target.stem}: {sentence}".splitlines()), file=terminal)
    return [outcomes[task.target] for task in tasks]


def _outcomes(tasks: list[Task], jobs: int) -> Iterator[Outcome]:
    if jobs <= 1:
        yield from map(_attempt, tasks)
        return
    done, alone = 0, False
    while done < len(tasks):
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), use_one_core)
        try:
            for outcome in pool.map(_attempt, tasks[done : done + 1 if alone else None]):
                done += 1
                yield outcome
            alone = False
        except BrokenProcessPool:  # the next head is tried alone, to see whether it was the cause
            if alone:
                done += 1
                yield Outcome("failed", ("Its process was killed, perhaps for lack of memory.",))
            alone = not alone
        finally:
            pool.shutdown(cancel_futures=True)


def use_one_core() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


@one_thread_pool()
def _attempt(task: Task) -> Outcome:
    try:
        fingerprint = task.fingerprint()
        head = reconstruct_any(task.photos, task.settings)
        with beside(picture_of, head) as picture:
            write_head(head, task.target, task.options)
        return note_done(task, head, fingerprint, picture.result())
    except FaceReconError as error:
        return Outcome("failed", (str(error),))
    except Exception as error:  # noqa: BLE001 - one head must not stop the rest
        return Outcome("failed", (f"{type(error).__name__}: {error}",))
