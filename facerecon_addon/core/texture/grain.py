"""Fine detail for what no photo shows: pores on skin and strands on the scalp."""

from functools import lru_cache

import cv2
import numpy as np

from ..arrays import Floats, Pixels, unit
from ..colour import to_pixels
from .canvas import Canvas

_NOISE = 1024
_WHORL = unit(np.array([0, 0.85, -0.53]))  # hair grows away from this direction
_SKULL_CENTRE = np.array([0, 0.05, 0])


@lru_cache(maxsize=2)
def pores(size: int) -> Pixels:
    """A factor (size, size) on the skin's colour, where 128 is 1."""
    random = np.random.default_rng(0)
    octaves = ((1024, 0.011), (400, 0.008), (130, 0.005))
    layers = (
        strength
        * cv2.resize(random.standard_normal((n, n), np.float32), (size, size), interpolation=cv2.INTER_CUBIC)
        for n, strength in octaves
    )
    return to_pixels(0.502 + 0.5 * sum(layers))


@lru_cache(maxsize=2)
def strands(canvas: Canvas, size: int) -> Pixels:
    """A factor (size, size) on the hair's colour, where 128 is 1. It runs across the seams."""
    random = np.random.default_rng(1)
    noise = (
        _streaks(random, 1024, 40) * 0.13 + _streaks(random, 260, 22) * 0.08 + _streaks(random, 60, 12) * 0.04
    )
    direction = unit(canvas.atlas.to_texels(canvas.vertices - _SKULL_CENTRE))
    along = np.arccos((direction @ _WHORL).clip(-1, 1)) / np.pi
    across = np.arctan2(np.abs(direction[..., 0]), direction @ np.cross([1, 0, 0], _WHORL)) / np.pi
    across += 0.003 * np.sin(40 * along + 25 * across + 3 * direction[..., 0])
    places = cv2.resize(np.dstack([across, along]).astype(np.float32) * _NOISE, (size, size))
    return cv2.remap(
        to_pixels(0.502 + 0.5 * noise),
        places,
        None,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REFLECT,
    )


def _streaks(random: np.random.Generator, across: int, along: int) -> Floats:
    """Noise that is fine across the columns and coarse down the rows, out of step between columns."""
    noise = cv2.resize(random.standard_normal((along, across), np.float32), (across, _NOISE))
    rows = (np.arange(_NOISE)[:, None] + random.integers(_NOISE, size=across)) % _NOISE
    return cv2.resize(np.take_along_axis(noise, rows, axis=0), (_NOISE, _NOISE))
