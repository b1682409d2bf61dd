"""The estimator's input: a glance as one vector, in which the head's pose matters little."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..landmarks import mesh
from ..landmarks.glance import Glance
from ..linear import mix, product
from .ridge import rough_pose

_BLUR = 0.6  # cells of a feature map


@dataclass(frozen=True)
class Describer:
    """Learned projections that shorten a glance."""

    reference: Floats  # (478, 3), the landmarks on the mean head
    geometry: Floats  # (2 · 478 · 3 + 1, G), the last row being an offset
    anchors: Floats  # (A, 478): the places where the maps are read, as mixtures of landmarks
    landmarker_channels: Floats  # (maps, 128, C)
    backbone_channels: Floats  # (maps, 384, D)


def affine(matrix: Floats, x: Floats) -> Floats:
    return mix(x, matrix[:-1]) + matrix[-1]


def geometry_of(glance: Glance, reference: Floats) -> tuple[Floats, Floats]:
    """The landmarks as seen and turned to the front, in metres, and the yaw and pitch in radians."""
    pose = rough_pose(reference, glance.points)
    frontal = pose.undo(glance.points * [1, -1, -1])
    seen = (glance.points - mesh.INPUT / 2) * (0.3 / mesh.INPUT)
    x, y, z = pose.rotation[:, 2]
    return np.concatenate([seen.ravel() / 3, frontal.ravel()]), np.array([np.arctan2(x, z), np.arcsin(y)])


def read_maps(glance: Glance, anchors: Floats) -> list[Floats]:
    """Each map's features (A, C) at the anchors."""
    places = (anchors @ glance.points[:, :2] + 0.5).clip(0, mesh.INPUT) / mesh.INPUT
    samples = []
    for features in glance.maps:
        size = len(features)
        near = np.exp(-((places[..., None] * size - 0.5 - np.arange(size)) ** 2) / (2 * _BLUR**2))
        near = (near / near.sum(axis=2, keepdims=True)).astype(np.float32).clip(1e-6)
        weights = (near[:, 1, :, None] * near[:, 0, None, :]).reshape(len(places), -1)
        samples.append(product(weights, features.reshape(size * size, -1)))
    return samples


def describe(describer: Describer, glance: Glance) -> tuple[Floats, Floats]:
    """The description (D,) of a glance, and the head's yaw in radians."""
    geometry, (yaw, _) = geometry_of(glance, describer.reference)
    channels = [*describer.landmarker_channels, *describer.backbone_channels]
    samples = read_maps(glance, describer.anchors)
    parts = [product(each, projection).ravel() for each, projection in zip(samples, channels, strict=True)]
    return np.concatenate([affine(describer.geometry, geometry), *parts]).astype(np.float32), yaw
