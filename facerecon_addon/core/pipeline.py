"""Photos to a head: the one path that the panel, the command and scripts all take."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from .arrays import Floats
from .assets import asset_path
from .errors import FaceReconError
from .fitting.photos import fit_photos
from .fitting.pins import blank_fit
from .fitting.solver import Fit
from .landmarks.portrait import FIELD, PIXELS_PER_TEXEL, Portrait, cut_portrait
from .linear import one_thread_pool
from .model.morphable import MorphableModel, load_model
from .opening import checked_paths
from .parallel import beside
from .photo import load_photo
from .result import Reconstruction, Textures
from .settings import Progress, Settings, part_of, silent
from .texture.paint import paint, paint_average
from .warm_up import warm_up

_DEFAULTS = Settings()


@cache
def default_model() -> MorphableModel:
    return load_model(asset_path("model"))


@one_thread_pool()
def reconstruct(
    photos: Sequence[Path | str],
    settings: Settings = _DEFAULTS,
    progress: Progress = silent,
    faces: Sequence[int] = (),
) -> Reconstruction:
    """One head from photos of one person. Raises FaceReconError with a message for the user.

    `faces` choose a face in each photo, counted from 1 for the largest.
    """
    paths = checked_paths(photos)
    progress(0, "Loading the model")
    model = default_model()
    with beside(warm_up, model, settings.texture_size):
        fitted = fit_photos(model, paths, settings.method, part_of(progress, 0.05, 0.55), faces)
    portraits = [_sharp_enough(*each, settings) for each in zip(fitted.portraits, fitted.photos, strict=True)]
    textures = paint(model, fitted.fit, portraits, settings, part_of(progress, 0.55, 1))
    progress(1, "Building the head")
    causes = zip(fitted.photos, textures.shortcomings, strict=True)
    advice = fitted.advice + tuple(f"The face in {path.name} {cause}" for path, cause in causes if cause)
    return Reconstruction(model, fitted.fit, textures, fitted.photos, fitted.left_out, advice)


def _sharp_enough(portrait: Portrait, path: Path, settings: Settings) -> Portrait:
    """Only the largest atlas can use more of a large photo than its portrait holds."""
    size = int(min(portrait.px_per_metre * FIELD, settings.texture_size * PIXELS_PER_TEXEL))
    return portrait.recut(load_photo(path).picture, size) if size > len(portrait.sharp) + 1 else portrait


def blank_head(path: Path, settings: Settings) -> Reconstruction:
    """The average head in front of a photo, to be pinned onto it by hand."""
    model, photo = default_model(), load_photo(path)
    fit = blank_fit(model, photo.size_px, photo.focal_px)
    return Reconstruction(model, fit, paint_average(model, settings.texture_size), (path,))


def repaint(
    paths: Sequence[Path],
    fit: Fit,
    settings: Settings,
    progress: Progress = silent,
    marks: Floats | None = None,
) -> Textures:
    """New textures for a fit that has changed. `marks` (S,) run from -1 to refill to 1 to keep."""
    portraits = []
    for index, (path, view) in enumerate(zip(paths, fit.views, strict=True)):
        progress(0.3 * index / len(paths), "Reading the photo")
        photo = load_photo(path)
        if photo.size_px != view.camera.size_px:
            raise FaceReconError(f"{photo.name} has been resized or turned since the head was made.")
        portraits.append(_sharp_enough(cut_portrait(photo.picture, view.camera), path, settings))
    return paint(default_model(), fit, portraits, settings, part_of(progress, 0.3, 1), marks)
