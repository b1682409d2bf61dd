"""Finds faces with MediaPipe's full-range detector, run by OpenCV."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import cv2
import numpy as np

from ..arrays import Floats
from ..assets import asset_path
from ..photo import Picture, crop, square_to_photo, transform

TURNS = (math.pi, math.pi / 2, -math.pi / 2)
_INPUT = 192
_STRIDE = 4  # one anchor for each 4 by 4 pixels
_SMALLEST_TILE = 300  # pixels, in a large photo; a face of 48 shows in a tile of twice that
_SECOND_LOOKS = ((2.2, 0), (3.2, 0.15), (4.5, -0.15))  # times the face's size, and radians
_SECOND_SCORE = 1.6  # the sum of their logits, each plus 1
_MIN_LOGIT = -0.4
_SIDE_ON = 0.45  # the eyes' distance over theirs from the mouth: 0.9 from the front, 0.65 at 40°


@dataclass(frozen=True)
class FaceBox:
    centre: Floats  # (2,), pixels
    side: float
    keypoints: Floats  # (6, 2): right eye, left eye, nose, mouth, right ear, left ear
    score: float  # a logit

    @property
    def angle(self) -> float:
        """How far the face is turned clockwise in the image, in radians."""
        x, y = self.keypoints[3] - self.keypoints[:2].mean(axis=0)
        return math.atan2(-x, y)

    @property
    def side_on(self) -> bool:
        """Whether the eyes nearly coincide, as in a profile."""
        eyes = self.keypoints[:2]
        return math.dist(*eyes) < _SIDE_ON * math.dist(eyes.mean(axis=0), self.keypoints[3])

    @property
    def looks_right(self) -> bool:
        """Whether the nose is right of the ears, once the face is upright."""
        x, y = self.keypoints[2] - self.keypoints[4:].mean(axis=0)
        return bool(x * math.cos(self.angle) + y * math.sin(self.angle) > 0)


@cache
def _network() -> cv2.dnn.Net:
    return cv2.dnn.readNetFromTFLite(np.fromfile(asset_path("detector"), np.uint8))


@dataclass(frozen=True)
class Look:
    """One pass of the detector over a photo, in square tiles."""

    pixels: Picture
    width: float  # of a tile
    angles: tuple[float, ...] = (0,)
    last_resort: bool = False  # worth taking only while no face has been found

    def boxes(self) -> list[FaceBox]:
        """Largest first."""
        xs, ys = (
            np.linspace(self.width / 2, length - self.width / 2, math.ceil(1.5 * length / self.width - 0.5))
            if length > self.width
            else [(length - 1) / 2]
            for length in self.pixels.shape[1::-1]
        )
        tiles = [(np.array([x, y]), angle) for x in xs for y in ys for angle in self.angles]
        return _merge(
            [box for centre, angle in tiles for box in _detect(self.pixels, centre, self.width, angle)]
        )


def search(pixels: Picture) -> Iterator[Look]:
    """Ever more thorough looks. Stop at the first that serves."""
    side = float(max(pixels.shape[:2]))
    yield Look(pixels, side)
    yield Look(pixels, 2 * side, last_resort=True)  # a face that fills the frame
    yield Look(pixels, side, TURNS, last_resort=True)
    for divisions in (2, 4, 8, 16, 32):
        if divisions <= 4 or side / divisions > (_INPUT / 2 if divisions == 8 else _SMALLEST_TILE):
            yield Look(pixels, side / divisions)
    for divisions in (2, 4):
        yield Look(pixels, side / divisions, TURNS, last_resort=True)


def seen_again(pixels: Picture, centre: Floats, side: float, angle: float) -> bool:
    """Whether the detector finds a face in this square when it looks straight at it."""
    looks = (_detect(pixels, centre, side * margin, angle + tilt) for margin, tilt in _SECOND_LOOKS)
    scores = ([b.score + 1 for b in boxes if math.dist(b.centre, centre) < 0.4 * side] for boxes in looks)
    return any(total > _SECOND_SCORE for total in accumulate(max(each, default=0) for each in scores))


def _detect(pixels: Picture, centre: Floats, side: float, angle: float) -> list[FaceBox]:
    to_photo = square_to_photo(centre, side, angle, _INPUT)
    network = _network()
    network.setInput(cv2.dnn.blobFromImage(crop(pixels, to_photo, _INPUT), 1 / 127.5, mean=[127.5] * 3))
    outputs = network.forward(network.getUnconnectedOutLayersNames())
    logits, offsets = sorted((output[0] for output in outputs), key=np.size)
    boxes = []
    for anchor in np.flatnonzero(logits > _MIN_LOGIT):
        origin = (np.array(divmod(anchor, _INPUT // _STRIDE))[::-1] + 0.5) * _STRIDE - 0.5
        points = transform(to_photo, offsets[anchor].reshape(8, 2) + origin)
        width = float(offsets[anchor, 2]) * side / _INPUT
        boxes.append(FaceBox(points[0], width, points[2:], float(logits[anchor, 0])))
    return boxes


def _merge(boxes: list[FaceBox]) -> list[FaceBox]:
    kept: list[FaceBox] = []
    for box in sorted(boxes, key=lambda box: -box.score):
        if all(math.dist(box.centre, other.centre) > other.side / 2 for other in kept):
            kept.append(box)
    return sorted(kept, key=lambda box: -box.side)
