"""Finds faces with MediaPipe's full-range detector, run by OpenCV."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..arrays import Floats, Pixels
from ..assets import asset_path
from ..photo import crop, square_to_photo, transform

TURNS = (math.pi, math.pi / 2, -math.pi / 2)
_INPUT = 192
_STRIDE = 4  # one anchor for each 4 by 4 pixels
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


def search(pixels: Pixels) -> Iterator[list[FaceBox]]:
    """Faces, largest first, from ever more thorough looks. Stop at the first look that serves."""
    size = np.array(pixels.shape[1::-1])
    centre, side = (size - 1) / 2, float(size.max())
    yield _merge(_detect(pixels, centre, side, 0))
    yield _merge(_detect(pixels, centre, 2 * side, 0))  # a face that fills the frame
    for divisions in (2, 4, 8):
        tile = side / divisions
        xs, ys = (
            np.linspace(tile / 2, length - tile / 2, max(math.ceil(1.5 * length / tile - 0.5), 1))
            for length in size
        )
        yield _merge([b for x in xs for y in ys for b in _detect(pixels, np.array([x, y]), tile, 0)])
        if divisions == 2:
            yield _merge([box for turn in TURNS for box in _detect(pixels, centre, side, turn)])


def _detect(pixels: Pixels, centre: Floats, side: float, angle: float) -> list[FaceBox]:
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
