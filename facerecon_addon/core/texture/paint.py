"""All of a head's textures, from its photos."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..arrays import Floats, Pixels
from ..colour import to_pixels
from ..fitting.solver import Fit
from ..landmarks.portrait import Portrait
from ..linear import one_thread_pool
from ..model.morphable import MorphableModel, Part
from ..result import Textures
from ..settings import Progress
from ..trained import load_trained
from .albedo import AlbedoModel
from .canvas import SIZE, canvas_of
from .eyes import BROWN, iris_colour
from .parts import colours_at_vertices, line_sockets, paint_parts
from .project import project
from .skin import paint_skin
from .sparse_coding import Dictionary
from .visible import find_visible_skin

MIDDLE_TONE = np.array([0.76, 0.6, 0.52])  # sRGB


@one_thread_pool()
def paint(
    model: MorphableModel, fit: Fit, portraits: Sequence[Portrait], size: int, progress: Progress
) -> Textures:
    canvas, views = canvas_of(model), []
    albedo, dictionary = load_trained(AlbedoModel), load_trained(Dictionary)
    for index, portrait in enumerate(portraits):
        progress(0.5 * index / len(portraits), "Taking skin from the photo")
        projection = project(canvas, portrait, fit, index)
        views.append(find_visible_skin(canvas, projection, albedo))
    progress(0.5, "Completing the skin")
    return _textures(model, paint_skin(canvas, views, albedo, dictionary, size), iris_colour(model, views))


def paint_average(model: MorphableModel, size: int) -> Textures:
    """Textures without a photo."""
    skin = to_pixels(load_trained(AlbedoModel).texels * MIDDLE_TONE)
    return _textures(model, cv2.resize(skin, (size, size)), BROWN)


def _textures(model: MorphableModel, skin: Pixels, iris: Floats) -> Textures:
    line_sockets(model, skin)
    parts = paint_parts(model, iris)
    small = cv2.resize(skin, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    colours = colours_at_vertices(model, parts, *set(Part) - {Part.SKIN, Part.SOCKET})
    colours += colours_at_vertices(model, small, Part.SOCKET)
    colours[: model.skin_count] = colours_at_vertices(model, small, Part.SKIN)[: model.skin_count]
    return Textures(skin, parts, colours)
