"""The faces in a photo: with landmarks or, for a true profile, without."""

import math
from dataclasses import dataclass, replace

from ..arrays import Pixels
from ..errors import NoFaceError
from ..photo import Photo, Picture, crop, square_to_photo
from .faces import TURNS, FaceBox, search, seen_again
from .mesh import Landmarks, landmarks_in

_MAX_CANDIDATES = 80  # in one look
_SURE = 8.0  # the presence above which landmarks are right even on a face that is turned far
_CLEAR_SCORE = 0.8  # an upside-down face scores less
_PROFILE_SCORE = 0.15  # no second network confirms a profile
_CERTAIN, _CERTAIN_SCORE = 15.0, 1.5
_SEEN_SHARE = 0.05  # of a look's width: any larger face would have shown in it too


@dataclass(frozen=True)
class Face:
    box: FaceBox
    landmarks: Landmarks | None  # None for a profile
    in_group: bool = False

    def thumbnail(self, pixels: Picture, size: int) -> Pixels:
        angle = self.landmarks.square()[2] if self.landmarks else self.box.angle
        return crop(pixels, square_to_photo(self.box.centre, 1.7 * self.box.side, angle, size), size)


def _confirmed(pixels: Picture, box: FaceBox) -> Face | None:
    """Among many tiles, something always half convinces both networks; but only a face does so twice."""
    landmarks = landmarks_in(pixels, box)
    if landmarks.presence < _SURE or box.score < _CLEAR_SCORE:
        # Both networks half believe in an upright face when they are shown a turned one.
        for turned in (landmarks_in(pixels, box, turn) for turn in TURNS):
            if turned.presence > max(_SURE, landmarks.presence + 3) and seen_again(pixels, *turned.square()):
                return Face(box, turned)
    if box.side_on and landmarks.presence < _SURE and box.score > _PROFILE_SCORE:
        return Face(box, None) if seen_again(pixels, box.centre, box.side, box.angle) else None
    likely = landmarks.presence > max(0, min(10 * (1 - box.score), _SURE))
    certain = landmarks.presence > _CERTAIN or box.score > _CERTAIN_SCORE
    return Face(box, landmarks) if likely and (certain or seen_again(pixels, *landmarks.square())) else None


def _largest(photo: Photo) -> Face:
    """Only as many looks are taken as it needs."""
    best = None
    for look in search(photo.picture):
        if best and look.last_resort:
            continue
        boxes = look.boxes()
        for box in boxes[:_MAX_CANDIDATES]:
            larger = not best or (box.side > best.box.side and _apart(box, best.box))
            if larger and (face := _confirmed(photo.picture, box)):
                best = replace(face, in_group=any(_apart(box, b) and b.score > _CLEAR_SCORE for b in boxes))
        if best and best.box.side > _SEEN_SHARE * look.width:
            break
    if not best:
        raise NoFaceError(f"No face was found in {photo.name}.")
    return best


def _apart(box: FaceBox, other: FaceBox) -> bool:
    return math.dist(box.centre, other.centre) > 0.6 * max(box.side, other.side)


def find_faces(photo: Photo) -> list[Face]:
    """All the faces, largest first."""
    faces = [_largest(photo)]
    for look in search(photo.picture):
        for box in [] if look.last_resort else look.boxes()[:_MAX_CANDIDATES]:
            if all(_apart(box, face.box) for face in faces) and (face := _confirmed(photo.picture, box)):
                faces.append(face)
    return faces[:1] + sorted(faces[1:], key=lambda face: -face.box.side)


def find_face(photo: Photo, number: int = 1) -> Face:
    """The face with this number, counted from the largest."""
    faces = [_largest(photo)] if number == 1 else find_faces(photo)
    if not 1 <= number <= len(faces):
        raise NoFaceError(f"{photo.name} has no face number {number}; {len(faces)} were found.")
    return faces[number - 1]


def find_landmarks(photo: Photo, number: int = 1) -> Landmarks:
    """The landmarks of a face, which must not be a profile."""
    if not (landmarks := find_face(photo, number).landmarks):
        raise NoFaceError(f"{photo.name} is a profile, which only the calibrated method can use.")
    return landmarks
