"""The skin's normal and roughness maps, which are the same for every head."""

from functools import lru_cache

import cv2
import numpy as np

from ..arrays import Pixels, smoothstep
from ..colour import to_pixels
from ..files.images import jpeg
from ..model.morphable import MorphableModel
from . import grain
from .canvas import Canvas, canvas_of

_SLOPE = 0.075  # the pores' typical tilt, in radians
_MATT, _OILY, _LIPS, _HAIR = 0.6, 0.48, 0.42, 0.68  # roughness


@lru_cache(maxsize=2)
def relief_files(model: MorphableModel, size: int) -> dict[str, bytes]:
    """Both maps as JPEG files."""
    canvas = canvas_of(model)
    return {"normal": jpeg(normal_map(canvas, size), 88), "roughness": jpeg(roughness_map(canvas))}


def normal_map(canvas: Canvas, size: int) -> Pixels:
    """Pores (size, size, 3) in tangent space, with green towards +V, as Blender and glTF take it."""
    height = grain.pores(canvas, size)[1]
    smooth = np.maximum.reduce([canvas.zone("lids"), canvas.zone("ears"), canvas.zone("lips")])
    strength = cv2.resize(to_pixels(1 - 0.6 * smooth), (size, size))
    dx, dy = cv2.spatialGradient(height)
    scale = _SLOPE * 127 / 255 / (float(dx[::8, ::8].std()) + 1e-9)
    red, green = (
        cv2.add(cv2.multiply(slope, strength, scale=sign * scale, dtype=cv2.CV_16S), 128, dtype=cv2.CV_8U)
        for slope, sign in ((dx, -1), (dy, 1))
    )
    return cv2.merge([red, green, np.full_like(red, 254)])


def roughness_map(canvas: Canvas) -> Pixels:
    """Nose, brow and lips shine most."""
    x, y, _ = canvas.vertices.T
    oily = smoothstep(0.035, 0.008, np.abs(x) - 0.6 * (y - 0.045).clip(0)) * canvas.face * (y > -0.01)
    roughness = (
        _MATT + (_OILY - _MATT) * oily + (_LIPS - _MATT) * canvas.lips + (_HAIR - _MATT) * canvas.scalp
    )
    return cv2.cvtColor(to_pixels(canvas.atlas.to_texels(roughness)), cv2.COLOR_GRAY2RGB)
