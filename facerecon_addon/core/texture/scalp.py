"""Hair painted on the scalp: where the photos show it, and where it must continue unseen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, smoothstep
from ..colour import LUMINANCE
from .canvas import Canvas
from .visible import VisibleSkin

_MIN_HAIR_PIXELS = 150


@dataclass(frozen=True)
class Scalp:
    cover: Floats  # in texels, 0 for bare skin to 1 for hair
    colour: Floats  # (3,), sRGB


def find_scalp(canvas: Canvas, views: Sequence[VisibleSkin]) -> Scalp:
    pixels = np.vstack([_hair_pixels(view) for view in views])
    if len(pixels) < _MIN_HAIR_PIXELS:
        return Scalp(np.zeros_like(views[0].sharp), views[0].tone)
    # Gaps between strands are darker than the hair, and its sheen is lighter.
    ranked = pixels[np.argsort(pixels @ LUMINANCE)]
    colour = ranked[len(ranked) * 35 // 100 : len(ranked) * 80 // 100].mean(axis=0) / 255

    hair = sum(view.projection.clear * smoothstep(0.3, 0.7, view.projection.hair) for view in views)
    skin = sum(view.is_skin * smoothstep(0.1, 0.4, view.projection.facing) for view in views)
    # The crown is bald if what shows of it is skin; the sides and the back then still have hair.
    top = canvas.atlas.inside * canvas.atlas.to_texels(smoothstep(0.122, 0.135, canvas.vertices[:, 1]))
    bare_top = sum((view.is_skin * top).sum() for view in views)
    bald = smoothstep(0.35, 0.7, bare_top / (bare_top + (hair * top).sum() + 50))
    expected = canvas.atlas.to_texels(canvas.scalp * (1 - bald * canvas.crown))
    # Near the ears the fit is too rough for bare skin to be believed.
    skin = skin * (1 - canvas.atlas.to_texels(canvas.scalp * smoothstep(0.045, 0.02, canvas.vertices[:, 2])))
    hair, skin = (cv2.GaussianBlur(seen, (0, 0), 3) for seen in (hair, skin))
    cover = (hair * canvas.zone("may_be_hair") + 0.15 * expected) / (hair + skin + 0.15)
    return Scalp(cover, colour.astype(np.float32))


def _hair_pixels(view: VisibleSkin) -> Floats:
    """The colours (N, 3) of sure hair, above the chin."""
    projection = view.projection
    rows = slice(len(projection.small) * 6 // 10)
    mask = projection.hair_mask[rows]
    return projection.small[rows][mask > max(0.5, 0.85 * mask.max())].astype(np.float32)
