"""The face in a photo: with landmarks or, for a true profile, without."""

from dataclasses import dataclass

from ..errors import NoFaceError
from ..photo import Photo
from .faces import TURNS, FaceBox, search
from .mesh import Landmarks, landmarks_in

_FACES_TRIED = 4
_SURE = 8.0  # the presence above which landmarks are right even on a face that is turned far
_CLEAR_SCORE = 0.8  # an upside-down face scores less
_PROFILE_SCORE = 0.15  # no second network confirms a profile


@dataclass(frozen=True)
class Face:
    box: FaceBox
    landmarks: Landmarks | None  # None for a profile


def find_face(photo: Photo) -> Face:
    """The largest face."""
    for boxes in search(photo.pixels):
        for box in boxes[:_FACES_TRIED]:
            landmarks = landmarks_in(photo.pixels, box)
            if landmarks.presence < _SURE or box.score < _CLEAR_SCORE:
                # Both networks half believe in an upright face when they are shown a turned one.
                others = (landmarks_in(photo.pixels, box, turn) for turn in TURNS)
                better = max(_SURE, landmarks.presence + 3)
                landmarks = next((other for other in others if other.presence > better), landmarks)
            if box.side_on and landmarks.presence < _SURE and box.score > _PROFILE_SCORE:
                return Face(box, None)
            # Among many tiles, something always half convinces both networks.
            if landmarks.presence > max(0, 10 * (1 - box.score)):
                return Face(box, landmarks)
    raise NoFaceError(f"No face was found in {photo.name}.")


def find_landmarks(photo: Photo) -> Landmarks:
    """The landmarks of the largest face, which must not be a profile."""
    if not (landmarks := find_face(photo).landmarks):
        raise NoFaceError(f"{photo.name} is a profile, which only the calibrated method can use.")
    return landmarks
