"""One head for each photo in a folder, and one for each subfolder."""

import multiprocessing
import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import cv2
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..core import assets
from ..core.errors import FaceReconError
from ..core.photo_files import SUFFIXES
from ..core.settings import ExportOptions, Settings
from .make import make_head

Outcome = tuple[bool, tuple[str, ...]]  # whether a head was made, and what to tell the user


@dataclass(frozen=True)
class Task:
    photos: list[Path]
    target: Path
    settings: Settings
    options: ExportOptions


def plan(folder: Path, out: Path, suffix: str, settings: Settings, options: ExportOptions) -> list[Task]:
    """Heads are named by the photo's stem or the subfolder, and by more where those collide."""
    if out.resolve() == folder.resolve():
        raise FaceReconError(f"The heads need a folder of their own, not {folder} itself.")
    try:
        sources = {path: [path] for path in _photos_in(folder)}
        for path in sorted(folder.iterdir()):
            is_person = path.is_dir() and path.resolve() != out.resolve() and not path.name.startswith(".")
            if is_person and (photos := _photos_in(path)):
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


def _photos_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )


def run(tasks: list[Task], jobs: int | None, terminal: TextIO) -> int:
    """Make every head that can be made, and return how many could not."""
    for name in assets.NEEDED_FOR_A_HEAD:
        assets.asset_path(name)
    failures = 0
    outcomes = _outcomes(tasks, min(jobs or os.cpu_count() or 1, len(tasks)))
    bar = tqdm(outcomes, total=len(tasks), unit="head", file=terminal, disable=None)
    for task, (made, sentences) in zip(tasks, bar, strict=True):
        failures += not made
        for sentence in sentences:
            tqdm.write(f"facerecon: {task.target.stem}: {sentence}", file=terminal)
    return failures


def _outcomes(tasks: list[Task], jobs: int) -> Iterator[Outcome]:
    if jobs == 1:
        yield from map(_attempt, tasks)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), use_one_core)
    try:
        yield from pool.map(_attempt, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def use_one_core() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _attempt(task: Task) -> Outcome:
    try:
        return True, make_head(task.photos, task.target, task.settings, task.options)
    except FaceReconError as error:
        return False, (str(error),)
