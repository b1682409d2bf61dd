"""What the detector's landmarks ask of a head on a scan."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, unit
from ..fitting.align import Similarity
from ..fitting.correspondence import onto_skin
from ..landmarks import mesh
from ..model.morphable import MorphableModel
from ..model.render import draw, surface_under
from ..model.surface import SurfacePoints, vertex_normals
from .locate import look_from_the_front
from .scan import Scan

_OUTLINES = [*mesh.RIGHT_EYE, *mesh.LEFT_EYE, *mesh.OUTER_LIPS, *mesh.INNER_LIPS]
_OUTLINE_SIGMA, _OTHER_SIGMA, _SHUT_SIGMA = 0.0015, 0.005, 0.0002  # metres
# Each eye and the mouth: two landmarks, the gap in metres below which it is shut, and pairs of the 68.
_OPENINGS = {
    "eyeBlinkRight": ((159, 145), 0.0035, ((37, 41), (38, 40))),
    "eyeBlinkLeft": ((386, 374), 0.0035, ((43, 47), (44, 46))),
    "mouth": ((13, 14), 0.0015, ((61, 67), (62, 66), (63, 65))),
}
_FULL_BLINK = 0.95


@dataclass(frozen=True)
class Marks:
    """Points of the mesh, and where the scan has them. Weights that sum to 0 make a gap between two."""

    points: SurfacePoints
    targets: Floats  # (N, 3)
    sigmas: Floats  # (N,), metres

    def __add__(self, other: "Marks") -> "Marks":
        both = self.points, other.points
        points = SurfacePoints(np.vstack([p.vertices for p in both]), np.vstack([p.weights for p in both]))
        return Marks(points, np.vstack([self.targets, other.targets]), np.r_[self.sigmas, other.sigmas])

    @property
    def is_point(self) -> Floats:
        """(N, 1): 1 for a point and 0 for a gap."""
        return self.points.weights.sum(axis=1, keepdims=True)

    def undo(self, pose: Similarity) -> "Marks":
        return replace(self, targets=pose.undo(self.targets + (1 - self.is_point) * pose.translation))


def landmark_marks(model: MorphableModel, places: SurfacePoints, landmarks: Floats) -> Marks:
    """Lids and lips, and the other landmarks (478, 3) where they face the front: the rest slide."""
    facing = unit(places.on(vertex_normals(model.mean, model.skin_triangles)))[:, 2] > 0.5
    sigmas = np.where(facing, _OTHER_SIGMA, np.nan)
    sigmas[_OUTLINES], sigmas[mesh.RIGHT_IRIS.start :] = _OUTLINE_SIGMA, np.nan
    used = np.flatnonzero(np.isfinite(sigmas + landmarks[:, 0]))
    return Marks(places[used], landmarks[used], sigmas[used])


def _shut(landmarks: Floats) -> list[str]:
    return [name for name, (ends, gap, _) in _OPENINGS.items() if np.ptp(landmarks[list(ends), 1]) < gap]


def least_expression(model: MorphableModel, landmarks: Floats) -> Floats:
    """(E,). Shut eyes are a blink, and not a narrow-eyed identity."""
    return _FULL_BLINK * np.isin(model.expression_names, _shut(landmarks))


def shut_marks(model: MorphableModel, vertices: Floats, landmarks: Floats) -> Marks:
    """Closes the lids and lips that the scan has shut, which its surface alone would leave ajar."""
    ends = model.landmarks[
        np.array([pair for name in _shut(landmarks) for pair in _OPENINGS[name][2]], int).reshape(-1, 2)
    ]
    gaps = SurfacePoints(ends[:, [0, 1, 1]], np.tile([1.0, -1, 0], (len(ends), 1)))
    return Marks(gaps, gaps.on(vertices) * [1, 0, 1], np.full(len(ends), _SHUT_SIGMA))


def compared_marks(model: MorphableModel, vertices: Floats, scan: Scan, reference: Floats) -> Marks:
    """From pictures in clay of the scan and of the head as fitted so far: the detector errs alike on both."""
    picture, found = look_from_the_front(replace(scan, paint=None), reference)
    _, own = look_from_the_front(Scan("", vertices, model.opaque_triangles), reference)
    projected = picture.camera.project(vertices)
    raster = draw(model, projected, picture.camera.size_px)
    places = surface_under(model, projected, raster, onto_skin(model, raster, own.points[:, :2]))
    # Each place moves in the picture as its landmark does, onto the scan.
    pixels = picture.camera.project(places.on(vertices))[:, :2] + (found.points - own.points)[:, :2]
    return landmark_marks(model, places, picture.points_at(pixels))
