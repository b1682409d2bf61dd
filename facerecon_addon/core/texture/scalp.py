"""Hair painted on the scalp: where the photos show it, and where it must continue unseen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, smoothstep
from ..colour import LUMINANCE
from ..landmarks.portrait import FIELD, SIZE
from .canvas import Canvas
from .visible import VisibleSkin

_MIN_HAIR_PIXELS = 150
_EDGE = np.ones((3, 3), np.uint8)  # the mask's rim is mixed with the background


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
    bald = np.mean([_baldness(view, canvas.vertices) for view in views])
    expected = canvas.atlas.to_texels(canvas.scalp * (1 - bald * canvas.crown))
    # Near the ears the fit is too rough for bare skin to be believed.
    skin = skin * (1 - canvas.atlas.to_texels(canvas.scalp * smoothstep(0.045, 0.02, canvas.vertices[:, 2])))
    hair, skin = (cv2.GaussianBlur(seen, (0, 0), 5) for seen in (hair, skin))
    cover = (hair * canvas.zone("may_be_hair") + 0.15 * expected) / (hair + skin + 0.15)
    return Scalp(cover, colour.astype(np.float32))


def _baldness(view: VisibleSkin, skull: Floats) -> float:
    """1 where little hair shows above the brow, and nothing else, such as a hat, stands on the skull."""
    portrait = view.projection.portrait
    places = view.projection.places[: len(skull)][skull[:, 1] > 0.09] * SIZE
    (x, top), brow = places[places[:, 1].argmin()], places[:, 1].max()
    strip = slice(max(round(brow), 0)), slice(max(round(x) - 20, 0), max(round(x) + 20, 1))
    hair, person = (
        float((mask[strip] > 0.5).sum()) / 40 * FIELD / SIZE for mask in (portrait.hair, portrait.person)
    )
    skull_shows = smoothstep(0.025, 0.015, abs(person - (brow - top) * FIELD / SIZE))
    return float(smoothstep(0.013, 0.008, hair) * skull_shows)


def _hair_pixels(view: VisibleSkin) -> Floats:
    """The colours (N, 3) of sure hair, above the chin."""
    portrait = view.projection.portrait
    rows = slice(len(portrait.small) * 6 // 10)
    mask = cv2.erode(portrait.hair[rows] * smoothstep(0.3, 0.8, portrait.person[rows]), _EDGE)
    return portrait.small[rows][mask > max(0.5, 0.85 * mask.max())].astype(np.float32)
