"""A second thread for work that spends its time outside Python."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def beside(work: Callable[..., T], *arguments: Any) -> Iterator[Future[T]]:
    """Run `work` while the block runs. It has ended when the block has, even if that fails."""
    with ThreadPoolExecutor(1, "FaceRecon") as pool:
        yield pool.submit(work, *arguments)
