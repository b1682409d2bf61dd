"""The skin's texture: the photos where they show it, completed everywhere else."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Floats, Pixels, smoothstep
from ..colour import to_pixels
from . import grain
from .albedo import AlbedoModel
from .canvas import Canvas
from .poisson import poisson_blend
from .scalp import Scalp, find_scalp
from .sparse_coding import Dictionary, complete
from .symmetry import mirror_gaps
from .visible import VisibleSkin, faded

_REACH = 0.02  # metres over which the visible skin's colour fades into the completion's
_GAIN_ONE = 64  # a gain of 1, in 8 bits


def view_weights(views: Sequence[VisibleSkin], trusts: Sequence[Floats]) -> list[Floats]:
    """Each view's share of a texel: by trust and, steeply, by viewing angle (Paysan et al., 2.3)."""
    weights = [trust * view.projection.facing**8 + 1e-20 for view, trust in zip(views, trusts, strict=True)]
    total = sum(weights)
    return [weight / total for weight in weights]


def merge(views: Sequence[VisibleSkin]) -> tuple[Floats, Floats]:
    """The views' colour over the skin's tone, and the trust in it, in texels."""
    trusts = [view.trust for view in views]
    shares = view_weights(views, trusts)
    relative = sum(share[..., None] * view.relative for share, view in zip(shares, views, strict=True))
    return np.asarray(relative), np.max(trusts, axis=0)


def paint_skin(
    canvas: Canvas,
    views: Sequence[VisibleSkin],
    average: AlbedoModel,
    dictionary: Dictionary,
    size: int,
) -> Pixels:
    """The skin's atlas (size, size, 3)."""
    colourfulness = max(view.colourfulness for view in views)
    tone = np.average([v.tone for v in views], axis=0, weights=[v.colourfulness + 0.01 for v in views])
    known, trust = canvas.atlas.to_vertices(*merge(views))
    guide = faded(complete(dictionary, known, trust), colourfulness)
    blended = np.exp(poisson_blend(canvas, np.log(guide), np.log(known + 1e-2), trust**2, _REACH))
    # The average skin adds what lies between the vertices, such as the edge of the lips.
    fill = canvas.atlas.to_texels(tone * blended / faded(average.vertices, colourfulness))
    fill *= faded(average.texels, colourfulness)

    scalp = find_scalp(canvas, views)
    texture = _synthesise(canvas, fill, scalp, size)
    taken = [_taken(canvas, view) for view in views]
    opacity = np.max(taken, axis=0)
    laid = 1 - opacity
    for view, share in zip(views, view_weights(views, taken), strict=True):
        # Hair keeps the light that it was photographed in.
        gain = tone / view.tone * (1 + (view.gain - 1) * (1 - scalp.cover[..., None]))
        gain = _enlarge(to_pixels(gain * (_GAIN_ONE / 255)), size)
        photo = cv2.multiply(view.projection.sample(size), gain, scale=1 / _GAIN_ONE)
        laid = laid + share * opacity
        texture = _mix(texture, photo, _enlarge(share * opacity / np.maximum(laid, 1e-6), size))
    quality = [
        each * smoothstep(0.2, 0.75, view.projection.facing) for each, view in zip(taken, views, strict=True)
    ]
    mirror_gaps(canvas, texture, np.max(quality, axis=0))
    return texture


def _taken(canvas: Canvas, view: VisibleSkin) -> Floats:
    """Where a photo is used as it is: on its skin, and on its hair up to the scalp's edge."""
    projection = view.projection
    hair = cv2.GaussianBlur(smoothstep(0.02, 0.2, projection.hair), (0, 0), 2)
    hair *= projection.clear * canvas.zone("may_be_hair") * smoothstep(0.3, 0.6, projection.facing)
    return np.minimum(view.trust + hair, 1)


def _synthesise(canvas: Canvas, fill: Floats, scalp: Scalp, size: int) -> Pixels:
    """The completed skin with pores, under the scalp's hair."""
    pores = cv2.cvtColor(grain.pores(size), cv2.COLOR_GRAY2RGB)
    skin = cv2.multiply(_enlarge(to_pixels(fill), size), pores, scale=1 / 128)
    strands = grain.strands(canvas, size)
    levels = np.arange(256, dtype=np.float32) / 128
    hair = cv2.LUT(cv2.cvtColor(strands, cv2.COLOR_GRAY2RGB), to_pixels(levels[None, :, None] * scalp.colour))
    # At the hairline the darker strands come first.
    cover = cv2.addWeighted(_enlarge(to_pixels(scalp.cover), size), 1.6, strands, -1.6, 128, dtype=cv2.CV_8U)
    cover = cv2.min(cover, _enlarge(to_pixels(3 * scalp.cover), size))
    cover = cv2.max(cover, _enlarge(to_pixels(3 * scalp.cover - 2), size))
    return _mix(skin, hair, cover * np.float32(1 / 255))


def _enlarge(image: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(image, (size, size))


def _mix(under: Pixels, over: Pixels, opacity: Floats) -> Pixels:
    return cv2.blendLinear(under, over, 1 - opacity, opacity)
