"""Keeps the logging of MediaPipe and Blender off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def quiet() -> Iterator[TextIO]:
    """Discard all that this process and its children print, and yield the real standard error."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
        with open(
            saved[2], "w", encoding=sys.stderr.encoding, errors="backslashreplace", closefd=False
        ) as terminal:
            yield terminal
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)
