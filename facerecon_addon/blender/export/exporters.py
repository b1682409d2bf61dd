"""Runs Blender's own writers, so that what goes wrong in them is one sentence and no file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

USD_AXES: dict[str, Any] = {
    "convert_orientation": True,
    "export_global_forward_selection": "NEGATIVE_Z",
    "export_global_up_selection": "Y",
}
_PROBE_BYTES = 1 << 16


def run_writer(writer: Callable[..., object], path: Path) -> None:
    """`writer` takes a `filepath`, which is staged. Raises OSError with the cause."""
    try:
        writer(filepath=str(path.absolute()))
    except RuntimeError as error:
        _check_room(path)
        # A writer in Python reports its whole traceback, and then where it was called.
        lines = [
            line for line in str(error).splitlines() if line.strip() and not line.startswith("Location:")
        ]
        raise OSError(lines[-1].removeprefix("Error: ").rstrip(".")) from error
    if not path.exists():
        raise OSError("Blender wrote no file")
    _check_room(path)


def _check_room(path: Path) -> None:
    """The OBJ, STL and USD writers stop silently when the disk is full."""
    with path.open("ab") as file:
        size = file.tell()
        file.write(bytes(_PROBE_BYTES))
        file.flush()
        file.truncate(size)
