"""A face in the estimator's standard crop, and what two networks make of it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, Pixels
from ..photo import Picture, crop, square_to_photo
from . import backbone, mesh


@dataclass(frozen=True)
class Glance:
    """The crop is mirrored where needed, so that every face turns to the image's right."""

    to_photo: Floats  # (2, 3)
    image: Pixels  # (mesh.INPUT, mesh.INPUT, 3)
    points: Floats  # (478, 3), the landmarks in the crop
    maps: list[Floats]  # each (n, n, C), over the whole crop

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.to_photo[:, :2]) < 0)


def take_glance(pixels: Picture, landmarks: mesh.Landmarks, mirrored: bool | None = None) -> Glance:
    centre, side, angle = landmarks.square()
    to_photo = square_to_photo(centre, side * mesh.MARGIN, angle, mesh.INPUT)
    if mirrored is None:
        depths = landmarks.points[:, 2]
        mirrored = bool(depths[list(mesh.LEFT_EYE)].mean() < depths[list(mesh.RIGHT_EYE)].mean())
    if mirrored:
        to_photo = to_photo @ [[-1, 0, mesh.INPUT - 1], [0, 1, 0], [0, 0, 1]]
    image = crop(pixels, to_photo, mesh.INPUT)
    points, _, maps = mesh.run(image)
    small = cv2.resize(image, (backbone.INPUT, backbone.INPUT), interpolation=cv2.INTER_AREA)
    return Glance(to_photo, image, points, [*maps, *backbone.features(small)])
