"""Writing files so that a failure leaves none half-written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import FaceReconError


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path to write `target` to; it and all files beside it move into place on success."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".facerecon-") as folder:
            yield Path(folder) / target.name
            # The target goes last, so where it exists its companions do too.
            files = sorted(Path(folder).iterdir(), key=lambda file: file.name == target.name)
            for file in files:
                if (target.parent / file.name).is_dir():
                    raise FaceReconError(f"Cannot write {target.parent / file.name}: it is a folder.")
            for file in files:
                file.replace(target.parent / file.name)
    except OSError as error:
        raise FaceReconError(f"Cannot write {target}: {error.strerror or error}.") from error
