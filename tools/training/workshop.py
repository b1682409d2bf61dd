"""Where training keeps what its steps hand to each other, and how it spreads work over cores."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from facerecon_addon.cli.workers import start_worker

T = TypeVar("T")
FOLDER = Path(__file__).resolve().parents[2] / "build" / "training"
SKINS, RENDERS, GLANCES = FOLDER / "skins", FOLDER / "renders", FOLDER / "glances"


def spread(work: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), start_worker) as pool:
        return list(tqdm(pool.map(work, items), work.__name__, len(items), mininterval=10))
