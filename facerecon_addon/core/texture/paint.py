"""All of a head's textures, from its photos."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..advice import shortcoming
from ..arrays import Floats, Pixels
from ..colour import to_pixels
from ..fitting.solver import Fit
from ..hair.mesh import make_hair
from ..landmarks.portrait import Portrait
from ..linear import one_thread_pool
from ..model.morphable import MorphableModel, Part
from ..parallel import beside, each_of
from ..result import Textures
from ..settings import Progress, Settings
from ..trained import load_trained
from .albedo import AlbedoModel
from .canvas import SIZE, canvas_of
from .completion import complete_skin
from .eyes import BROWN, iris_colour
from .parts import Parts, colours_at_vertices, line_sockets, paint_parts
from .project import project
from .scalp import find_scalp
from .skin import paint_skin, with_grain
from .sparse_coding import Dictionary
from .visible import UNGUIDED, Guidance, VisibleSkin, find_visible_skin

MIDDLE_TONE = np.array([0.76, 0.6, 0.52])  # sRGB
_MOTTLE = 0.025


def see(
    model: MorphableModel,
    fit: Fit,
    portraits: Sequence[Portrait],
    progress: Progress,
    guidance: Guidance = UNGUIDED,
) -> list[VisibleSkin]:
    """The skin that each photo shows."""
    canvas, projections = canvas_of(model), []
    albedo, dictionary = load_trained(AlbedoModel), load_trained(Dictionary)
    for index, portrait in enumerate(portraits):
        progress(0.3 * index / len(portraits), "Taking skin from the photo")
        projections.append(project(canvas, portrait, fit, index))
    return each_of(lambda each: find_visible_skin(canvas, each, albedo, dictionary, guidance), projections)


@one_thread_pool()
def paint(
    model: MorphableModel,
    fit: Fit,
    portraits: Sequence[Portrait],
    settings: Settings,
    progress: Progress,
    marks: Floats | None = None,
) -> Textures:
    """`marks` (S,) run from -1, where the skin is refilled, to 1, where the photo is kept."""
    canvas, size = canvas_of(model), settings.texture_size
    albedo, dictionary = load_trained(AlbedoModel), load_trained(Dictionary)
    views = see(model, fit, portraits, progress, Guidance(settings.delight, marks))
    progress(0.5, "Completing the skin")
    with beside(lambda: paint_parts(model, iris_colour(model, views))) as parts:
        scalp = find_scalp(canvas, views)
        with beside(make_hair, canvas, fit.neutral(model), views, scalp, max(size // 2, 512)) as hair:
            skin = paint_skin(canvas, views, complete_skin(canvas, views, albedo, dictionary), scalp, size)
            textures = with_parts(model, skin, parts.result())
    return replace(
        textures, hair=hair.result(), shortcomings=tuple(shortcoming(canvas, view) for view in views)
    )


def paint_average(model: MorphableModel, size: int) -> Textures:
    """Textures without a photo."""
    skin = to_pixels(load_trained(AlbedoModel).texels * MIDDLE_TONE)
    return with_parts(model, cv2.resize(skin, (size, size)), paint_parts(model, BROWN))


def paint_random(
    model: MorphableModel, coefficients: Floats, tone: Floats, hair: Floats, iris: Floats, size: int
) -> Textures:
    """The albedo model's skin for coefficients (M,), under cropped hair. The colours are sRGB."""
    canvas, albedo = canvas_of(model), load_trained(AlbedoModel)
    own = albedo.at_vertices(coefficients) / albedo.vertices
    fill, scalp = canvas.atlas.to_texels(own * tone) * albedo.texels, canvas.zone("scalp")
    fill += (hair - fill) * scalp[..., None]
    skin = with_grain(canvas, fill, np.ones_like(scalp), np.full(len(own), _MOTTLE), scalp, size)
    return with_parts(model, skin, paint_parts(model, iris))


def with_parts(model: MorphableModel, skin: Pixels, parts: Parts) -> Textures:
    line_sockets(model, skin)
    small = cv2.resize(skin, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    colours = colours_at_vertices(model, parts.texture, *set(Part) - {Part.SKIN, Part.SOCKET})
    colours += colours_at_vertices(model, small, Part.SOCKET)
    colours[: model.skin_count] = colours_at_vertices(model, small, Part.SKIN)[: model.skin_count]
    return Textures(skin, parts, colours)
