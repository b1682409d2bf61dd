"""Photos to a head: the one path that the panel, the command and scripts all take."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from .arrays import Floats
from .assets import asset_path
from .camera import Camera
from .errors import FaceReconError
from .fitting.correspondence import Correspondence
from .fitting.plain import fit_plain
from .landmarks.mesh import find_landmarks
from .model.morphable import MorphableModel, load_model
from .photo import Photo, load_photo
from .result import Reconstruction
from .settings import Settings
from .texture.paint import paint
from .trained import load_trained

MAX_PHOTOS = 30

# Called with the share done and the stage that starts. It may raise errors.Cancelled.
Progress = Callable[[float, str], None]


@cache
def default_model() -> MorphableModel:
    return load_model(asset_path("model"))


def reconstruct(
    paths: Sequence[Path], settings: Settings = Settings(), progress: Progress = lambda *_: None
) -> Reconstruction:
    """One head from photos of one person. Raises FaceReconError with a message for the user."""
    if not 1 <= len(paths) <= MAX_PHOTOS:
        raise FaceReconError(f"A head takes 1 to {MAX_PHOTOS} photos, not {len(paths)}.")
    photos, landmarks = [], []
    for done, path in enumerate(paths):
        progress(0.3 * done / len(paths), "Finding the face")
        photos.append(load_photo(path))
        landmarks.append(find_landmarks(photos[-1]))
    progress(0.3, "Fitting the shape")
    model = default_model()
    fit = fit_plain(model, load_trained(Correspondence).points, photos, landmarks)

    def shots() -> Iterator[tuple[Photo, Floats, Camera]]:
        for done, (photo, view) in enumerate(zip(photos, fit.views, strict=True)):
            progress(0.45 + 0.3 * done / len(photos), "Taking skin from the photo")
            yield photo, model.shape(fit.identity, view.expression), view.camera
        progress(0.75, "Completing the skin")

    textures = paint(model, shots(), settings.texture_size)
    progress(1, "Done")
    return Reconstruction(model, fit, textures, tuple(photo.name for photo in photos))
