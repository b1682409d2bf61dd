"""Previews of photos, decoded as the pipeline decodes them."""

from pathlib import Path

import bpy.utils.previews

from ..core.errors import FaceReconError

_SIZE = 256
_previews: list[bpy.utils.previews.ImagePreviewCollection] = []
_problems: dict[str, str] = {}


def start() -> None:
    _previews.append(bpy.utils.previews.new())


def stop() -> None:
    bpy.utils.previews.remove(_previews.pop())
    _problems.clear()


def thumbnail(path: Path) -> int | str:
    """The icon of a photo, or a sentence that says why it has none."""
    if not path.is_file():
        return f"{path.name} was not found."
    key = f"{path.stat().st_mtime_ns} {path}"
    if key not in _previews[0] and key not in _problems:
        try:
            _load(path, key)
        except FaceReconError as error:
            _problems[key] = str(error)
    return _problems.get(key) or _previews[0][key].icon_id


def _load(path: Path, key: str) -> None:
    import numpy as np

    from ..core.photo import load_photo

    photo = load_photo(path, _SIZE)
    rgba = np.dstack([photo.pixels / 255, np.ones(photo.pixels.shape[:2])])
    preview = _previews[0].new(key)
    preview.image_size = photo.size_px
    preview.image_pixels_float.foreach_set(rgba[::-1].astype(np.float32).ravel())
