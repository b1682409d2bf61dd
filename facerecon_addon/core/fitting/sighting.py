"""What one photo says of a head, before it is joined with the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..camera import Camera
from ..landmarks.faces import FaceBox
from ..landmarks.mesh import Landmarks
from ..landmarks.outline import Outline, find_outline
from ..landmarks.portrait import Portrait, cut_portrait
from ..model.morphable import MorphableModel
from ..model.surface import at_vertices
from ..photo import Photo
from .estimator import Estimate, Estimator
from .plain import USUAL_DISTANCE
from .profile import keypoint_evidence, place_profile, rough_camera
from .ridge import in_perspective, rough_pose
from .shading import shading_pull
from .solver import Evidence, Fit, Prior, Shapes, View, ViewPrior, identities, point_evidence, settle

_NEARNESS = (0.2, 6.0)  # 1/m: the lenses that an estimate may name
# A crop keeps its EXIF, which then puts the camera nearer than the face shows, by more than this.
_CROPPED = 2.0
_WIDEST_LENS = 0.7  # the focal length over the longer side: 25 mm on full frame
# Nostrils, lids and lips, among the 68: a texture shows any miss there, so they weigh more.
_LIDS_AND_LIPS, _EXACTNESS = slice(31, 68), 0.2
_PROFILE_TURN_SIGMA = (0.02, 0.02, 1.0)  # an outline says little about the turn towards the camera


@dataclass(frozen=True)
class Sighting:
    portrait: Portrait
    evidence: Evidence
    prior: ViewPrior
    estimate: Estimate | None  # None for a profile
    outline: Outline | None = None

    @property
    def side_on(self) -> bool:
        return self.estimate is None


def sight_face(
    model: MorphableModel,
    photo: Photo,
    landmarks: Landmarks,
    reference: Floats,
    found: Estimate,
    estimator: Estimator,
    framing: tuple[Portrait, Outline] | None = None,
) -> Sighting:
    """`reference` (478, 3) holds the landmarks' places on the mean head."""
    pose = rough_pose(reference, landmarks.points)
    pivot, identity = reference.mean(axis=0), found.identity
    # Nearness is to the model's origin, behind the face.
    behind = (pose.rotation @ pivot)[2]
    focal_px = pose.scale * (1 / np.clip(found.nearness, *_NEARNESS) - behind)
    # A small face in a large scene is far away, whatever it looks like.
    widest = _WIDEST_LENS * max(photo.size_px)
    for known in filter(None, (photo.focal_px, widest * (focal_px < widest))):
        nearer = 1 / (known / pose.scale + behind) - found.nearness
        if nearer < _CROPPED:
            focal_px, identity = known, identity + estimator.lens_effect * nearer
            break
    camera = in_perspective(pose, pivot, float(focal_px), photo.size_px)
    sigmas = found.sigmas.copy()
    sigmas[_LIDS_AND_LIPS] *= _EXACTNESS
    evidence = point_evidence(at_vertices(estimator.vertices), found.pixels, sigmas * pose.scale)
    prior = ViewPrior(View(camera, found.expression), expression_sigma=0.2)
    portrait, outline = framing or frame_face(photo, landmarks, reference)
    return Sighting(portrait, evidence, prior, replace(found, identity=identity), outline)


def frame_face(photo: Photo, landmarks: Landmarks, reference: Floats) -> tuple[Portrait, Outline]:
    """These need no estimate, so they can be made meanwhile."""
    pose = rough_pose(reference, landmarks.points)
    focal_px = max(pose.scale * USUAL_DISTANCE, max(photo.size_px))
    portrait = cut_portrait(
        photo.picture, in_perspective(pose, reference.mean(axis=0), focal_px, photo.size_px)
    )
    return portrait, find_outline(portrait)


def fit_landmarks(model: MorphableModel, sightings: Sequence[Sighting], prior: Prior) -> Fit:
    return _settle(identities(model), sightings, prior)


def fit_views(model: MorphableModel, sightings: Sequence[Sighting], identity: Floats) -> Fit:
    """Only the cameras and expressions."""
    one = Shapes(
        model.shape(identity), lambda points: np.zeros((1, len(points), 3), np.float32), model.expressions
    )
    return Fit(identity, _settle(one, sightings, Prior(np.zeros(1), np.eye(1))).views)


def _settle(shapes: Shapes, sightings: Sequence[Sighting], prior: Prior) -> Fit:
    start = Fit(prior.mean, tuple(each.prior.view for each in sightings))
    evidence, priors = [each.evidence for each in sightings], [each.prior for each in sightings]
    return settle(shapes, evidence, start, (prior, priors))


def with_shading(model: MorphableModel, sighting: Sighting, estimator: Estimator) -> Sighting:
    """The sighting with its estimate moved one step towards explaining the photo's shading."""
    assert sighting.estimate
    identity = sighting.estimate.identity
    fit = fit_views(model, [sighting], identity)
    hessian, gradient = shading_pull(model, fit.posed(model, 0), fit.views[0].camera, sighting.portrait)
    free = np.ix_(estimator.symmetric, estimator.symmetric)  # a lopsided light must not bend the face
    step = np.zeros_like(identity)
    stiffness = hessian[free] + np.linalg.inv(estimator.identity_errors[free])
    step[estimator.symmetric] = -np.linalg.solve(stiffness, gradient[estimator.symmetric])
    return replace(sighting, estimate=replace(sighting.estimate, identity=identity + step))


def sight_profile(model: MorphableModel, photo: Photo, box: FaceBox, others: Sequence[Sighting]) -> Sighting:
    """Unless the photo gives its lens, it is taken to be from as far away as the others."""
    distances = [-other.prior.view.camera.translation[2] for other in others]
    camera = rough_camera(model, photo, box, float(np.median(distances or [USUAL_DISTANCE])))
    portrait = cut_portrait(photo.picture, camera)
    return Sighting(
        portrait,
        keypoint_evidence(model, box, portrait.px_per_metre),
        _profile_prior(model, camera),
        None,
    )


def settle_profile(model: MorphableModel, sighting: Sighting, neutral: Floats) -> tuple[Sighting, float]:
    """A profile with its outline, its camera placed for this head, and the misfit in metres."""
    camera, portrait, outline, misfit = place_profile(
        model, neutral, sighting.prior.view.camera, sighting.portrait
    )
    return replace(sighting, portrait=portrait, outline=outline, prior=_profile_prior(model, camera)), misfit


def _profile_prior(model: MorphableModel, camera: Camera) -> ViewPrior:
    """An outline cannot tell expression from identity, so a profile is taken to be nearly neutral."""
    return ViewPrior(View(camera, np.zeros(len(model.expressions))), _PROFILE_TURN_SIGMA, 0.008, 0)
