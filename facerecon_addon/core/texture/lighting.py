"""Estimates the light on a face, by comparing the photo with average skin."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, weighted_quantile
from ..colour import LUMINANCE
from .canvas import Canvas

_ROBUST_SCALE = 0.12  # in log sRGB; beards, brows and glasses lie beyond it
_WELL_LIT = 0.6  # the quantile of the face's shading that counts as the skin's own tone
_MAX_SHADING = (-1.1, 0.35)
_LIFTED_AT_MOST = 0.04
_EVENED = 0.6  # how much of a broad light or dark area is removed where both sides show it


@dataclass(frozen=True)
class Light:
    tone: Floats  # (3,), the skin's sRGB colour where it is well lit
    shading: Floats  # (S, 3), the log of the factor by which the light changed the tone


def harmonics(normals: Floats) -> Floats:
    """The nine functions (N, 9) of the normal that diffuse light is made of, unnormalised."""
    x, y, z = normals.T
    return np.column_stack([np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, z * z - 1 / 3])


def estimate_light(canvas: Canvas, ratio: Floats, trust: Floats, normals: Floats, modes: Floats) -> Light:
    """The light from `ratio` (S, 3), the log of the photo's colour over the average skin's.

    The albedo's modes (M, S, 3) are fitted with it, so that a beard is not taken for a shadow.
    """
    weight = trust * canvas.areas * (canvas.face + 1e-3)
    weight = weight / (weight.sum() + 1e-12) + 1e-12
    light = harmonics(normals)
    basis, brightness = np.hstack([light, (modes @ LUMINANCE).T]), ratio @ LUMINANCE
    stiffness = np.diag([0, 1, 1, 1, 8, 8, 8, 8, 8] + [1] * len(modes)) * 5e-4
    robust = weight
    for _ in range(4):
        weighted = basis.T * robust / robust.sum()
        solution = np.linalg.solve(weighted @ basis + stiffness, weighted @ brightness)
        robust = weight / (1 + ((brightness - basis @ solution) / _ROBUST_SCALE) ** 2)
    shading = light @ solution[: light.shape[1]]
    shading = shading[:, None] - weighted_quantile(shading[:, None], weight, _WELL_LIT)
    log_tone = weighted_quantile(ratio - shading, robust * (1 - 0.8 * canvas.beard))
    return Light(np.exp(log_tone).astype(np.float32), shading.clip(*_MAX_SHADING))


def with_soft_shadows(canvas: Canvas, light: Light, ratio: Floats, trust: Floats) -> Light:
    """Add what normals cannot explain: broad shadows, such as the chin's on the neck.

    Skin is symmetric, so a difference between the sides is light. What both share may be a beard.
    """
    rest = ratio - light.shading - np.log(light.tone)
    trust = trust / (1 + (rest @ LUMINANCE / (3 * _ROBUST_SCALE)) ** 2)
    own = canvas.smooth(rest, trust)
    both = trust + trust[canvas.mirror]
    weighted = rest * trust[:, None]
    shared = canvas.smooth((weighted + weighted[canvas.mirror]) / (both[:, None] + 1e-9), both)
    evened = np.maximum(_EVENED * (1 - 0.7 * canvas.beard), canvas.neck * (1 - 0.5 * canvas.beard))
    shading = light.shading + own - shared + evened[:, None] * (shared @ LUMINANCE)[:, None]
    # No shadow is lifted past the skin's tone: a normal that is a little off would paint a pale band.
    excess = ((ratio - shading - np.log(light.tone)) @ LUMINANCE - _LIFTED_AT_MOST).clip(0)
    shading += np.minimum(excess * (trust > 0), (-shading @ LUMINANCE).clip(0))[:, None]
    return Light(light.tone, shading.clip(*_MAX_SHADING))
