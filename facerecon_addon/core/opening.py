"""Opens photo files, and names what is wrong with them. It needs only Pillow, so a refusal is quick."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pi_heif
from PIL import Image, ImageCms, UnidentifiedImageError

from .errors import FaceReconError

MAX_MEGAPIXELS = 250
MAX_PHOTOS = 30

pi_heif.register_heif_opener()
# Pillow's own guard would refuse a 200-megapixel phone photo; ours is checked before decoding.
Image.MAX_IMAGE_PIXELS = None


@contextmanager
def open_photo(path: Path) -> Iterator[Image.Image]:
    """Only the header has been read. A failure to decode it in the block becomes a message too."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise FaceReconError(f"{path.name} is larger than {MAX_MEGAPIXELS} megapixels.")
            yield file
    except FileNotFoundError as error:
        raise FaceReconError(f"{path} was not found.") from error
    except UnidentifiedImageError as error:
        cause = "is empty" if path.stat().st_size == 0 else "is not an image that FaceRecon reads"
        raise FaceReconError(f"{path.name} {cause}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        cause = getattr(error, "strerror", None) or "the file is damaged or cut off"
        raise FaceReconError(f"Cannot read {path.name}: {cause}.") from error


def checked_paths(photos: Sequence[Path | str]) -> list[Path]:
    """The photos of one head, if nothing in their number or their headers speaks against them."""
    if not 1 <= len(photos) <= MAX_PHOTOS:
        raise FaceReconError(f"A head takes 1 to {MAX_PHOTOS} photos, not {len(photos)}.")
    paths = [Path(photo) for photo in photos]
    for path in paths:
        with open_photo(path):
            pass
    return paths
