"""One identity, and a camera and an expression for each photo, by Gauss-Newton in perspective."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..camera import Camera, rigid
from ..model.morphable import MorphableModel
from ..model.surface import SurfacePoints

_POSE = 6  # a turn about the model's origin, then a shift
_ROBUST_SIGMAS = 3.0  # Cauchy's scale: an error of this many σ counts half
_DAMPING = 1e-3
_BOUND_PASSES = 4


@dataclass(frozen=True)
class View:
    """How one photo sees the head."""

    camera: Camera
    expression: Floats  # (E,), 0..1


@dataclass(frozen=True)
class Fit:
    identity: Floats  # (K,), in σ
    views: tuple[View, ...]


@dataclass(frozen=True)
class Evidence:
    """Points of the mesh and where one photo shows them."""

    points: SurfacePoints
    pixels: Floats  # (N, 2)
    whitening: Floats  # (N, 2, 2), from an error in pixels to one in σ; of rank 1 on an outline

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            SurfacePoints(
                np.vstack([self.points.vertices, other.points.vertices]),
                np.vstack([self.points.weights, other.points.weights]),
            ),
            np.vstack([self.pixels, other.pixels]),
            np.vstack([self.whitening, other.whitening]),
        )


def point_evidence(points: SurfacePoints, pixels: Floats, sigma_px: Floats) -> Evidence:
    """Points that are known equally well in every direction."""
    return Evidence(points, pixels, np.eye(2) / sigma_px[:, None, None])


@dataclass(frozen=True)
class Prior:
    """What is believed before the evidence."""

    identity: Floats  # (K,)
    precision: Floats  # (K, K)
    expression_stiffness: float = 12.0  # 1/σ² of each expression
    expression_cost: float = 4.0  # of each unit of expression, so that few are used


def plain_prior(model: MorphableModel) -> Prior:
    return Prior(np.zeros(len(model.identity)), np.eye(len(model.identity)))


def pixel_jacobian(camera: Camera, points: Floats) -> Floats:
    """How the pixels of world points (N, 3) move with their place in the camera's frame (N, 2, 3)."""
    x, y, z = camera.to_camera(points).T
    zero, one = np.zeros_like(z), np.ones_like(z)
    return (camera.focal_px / z * np.array([[-one, zero, x / z], [zero, one, -y / z]])).transpose(2, 0, 1)


class ViewTerm:
    """One photo's errors as a function of the parameters."""

    def __init__(self, model: MorphableModel, evidence: Evidence) -> None:
        self.evidence = evidence
        self.mean = evidence.points.on(model.mean)
        modes = [evidence.points.on(model.expressions), evidence.points.on(model.identity)]
        self.modes = np.ascontiguousarray(np.concatenate(modes).transpose(1, 2, 0))  # (N, 3, E + K)

    def linearise(self, identity: Floats, view: View) -> tuple[Floats, Floats]:
        """Errors (N, 2) in σ, and their Jacobian (N, 2, 6 + E + K)."""
        camera, whitening = view.camera, self.evidence.whitening
        points = self.mean + self.modes @ np.concatenate([view.expression, identity])
        errors = whitening @ (camera.project(points)[:, :2] - self.evidence.pixels)[..., None]
        by_shift = whitening @ pixel_jacobian(camera, points)
        by_turn = np.cross((points @ camera.rotation.T)[:, None], by_shift)
        by_shape = by_shift @ camera.rotation @ self.modes
        return errors[..., 0], np.concatenate([by_turn, by_shift, by_shape], axis=2)


def moved(view: View, step: Floats) -> View:
    """A view after a step (6 + E,) in pose and expression."""
    rotation = Rotation.from_rotvec(step[:3]).as_matrix() @ view.camera.rotation
    pose = rigid(rotation, view.camera.translation + step[3:_POSE])
    return View(replace(view.camera, world_to_camera=pose), (view.expression + step[_POSE:]).clip(0, 1))


def solve(
    model: MorphableModel, evidence: Sequence[Evidence], start: Fit, prior: Prior, iterations: int = 6
) -> Fit:
    """The most probable fit near `start`.

    Each view's own parameters are eliminated first, so time is linear in the number of views.
    """
    terms = [ViewTerm(model, each) for each in evidence]
    identity, views = start.identity, start.views
    for iteration in range(iterations):
        hessian, gradient = prior.precision.copy(), prior.precision @ (identity - prior.identity)
        responses = []
        for term, view in zip(terms, views, strict=True):
            # The start may be far off, so outliers are judged only after the first step.
            h, g = _normal_equations(*term.linearise(identity, view), robust=iteration > 0)
            own = _POSE + len(view.expression)
            step, coupling = _own_step(h[:own], g[:own], view.expression, prior)
            hessian += h[own:, own:] + h[own:, :own] @ coupling
            gradient += g[own:] + h[own:, :own] @ step
            responses.append((step, coupling))
        change = -np.linalg.solve(hessian, gradient)
        identity = identity + change
        views = tuple(
            moved(view, step + coupling @ change)
            for view, (step, coupling) in zip(views, responses, strict=True)
        )
    return Fit(identity, views)


def _normal_equations(errors: Floats, jacobian: Floats, robust: bool) -> tuple[Floats, Floats]:
    squares = np.square(errors).sum(axis=1, keepdims=True)
    root = 1 / np.sqrt(1 + robust * squares / _ROBUST_SIGMAS**2)
    rows = (jacobian * root[..., None]).reshape(-1, jacobian.shape[2])
    return rows.T @ rows, rows.T @ (errors * root).ravel()


def _own_step(h: Floats, g: Floats, expression: Floats, prior: Prior) -> tuple[Floats, Floats]:
    """A view's best step for a fixed identity, and how that changes with a step in identity.

    An active set keeps each expression within 0..1.
    """
    own = len(g)
    stiffness = np.r_[np.full(_POSE, _DAMPING), np.full(len(expression), prior.expression_stiffness)]
    hessian = h[:, :own] + np.diag(stiffness)
    value = np.r_[np.zeros(_POSE), expression]
    bounded = np.arange(own) >= _POSE
    gradient = g + stiffness * value + bounded * prior.expression_cost
    # What pushes on each expression once the pose has settled.
    push = gradient - hessian[:, :_POSE] @ np.linalg.solve(hessian[:_POSE, :_POSE], gradient[:_POSE])
    free = ~(bounded & (((value <= 0) & (push > 0)) | ((value >= 1) & (push < 0))))
    step = np.zeros(own)
    for _ in range(_BOUND_PASSES):
        held = gradient + hessian @ (step * ~free)
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], held[free])
        outside = bounded & free & ((value + step < 0) | (value + step > 1))
        if not outside.any():
            break
        step[outside] = ((value + step).clip(0, 1) - value)[outside]
        free &= ~outside
    coupling = np.zeros((own, h.shape[1] - own))
    coupling[free] = -np.linalg.solve(hessian[np.ix_(free, free)], h[free, own:])
    return step, coupling
