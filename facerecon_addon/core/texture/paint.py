"""All of a head's textures, from its photos."""

from collections.abc import Iterable
from functools import cache

import cv2

from ..arrays import Floats
from ..camera import Camera
from ..model.morphable import MorphableModel, Part
from ..photo import Photo
from ..result import Textures
from ..trained import load_trained
from .canvas import SIZE, canvas_of
from .eyes import iris_colour
from .parts import colours_at_vertices, line_sockets, paint_parts
from .project import project
from .skin import AverageSkin, paint_skin
from .sparse_coding import Dictionary
from .visible import find_visible_skin


@cache
def _statistics() -> tuple[AverageSkin, Dictionary]:
    return load_trained(AverageSkin), load_trained(Dictionary)


def paint(model: MorphableModel, shots: Iterable[tuple[Photo, Floats, Camera]], size: int) -> Textures:
    """Textures from each photo with the head (V, 3) as posed in it and its camera."""
    canvas = canvas_of(model)
    average, dictionary = _statistics()
    views = [find_visible_skin(canvas, project(canvas, *shot), average.texels) for shot in shots]
    skin = paint_skin(canvas, views, average, dictionary, size)
    line_sockets(model, skin)
    parts = paint_parts(model, iris_colour(model, views))
    small = cv2.resize(skin, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    in_skin_atlas = (Part.SKIN, Part.SOCKET)
    colours = colours_at_vertices(model, small, *in_skin_atlas)
    colours += colours_at_vertices(model, parts, *set(Part).difference(in_skin_atlas))
    return Textures(skin, parts, colours)
