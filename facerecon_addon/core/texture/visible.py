"""The skin that one photo shows, told from hair and clothes, with its light taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, smoothstep
from ..colour import LUMINANCE
from .albedo import AlbedoModel
from .canvas import Canvas
from .lighting import estimate_light, with_soft_shadows
from .project import Projection

_BLACK = 0.02  # added before a logarithm, so that noise in the shadows stays small
_FACING = (0.2, 0.5)  # the cosines between which a texel comes to be trusted
_DEEP_SHADOW = (-1.1, -0.75)  # log shading; lifting it would show only noise
_CHROMA = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)


@dataclass(frozen=True)
class VisibleSkin:
    """Images are in the canvas's texels."""

    projection: Projection
    tone: Floats  # (3,), sRGB
    gain: Floats  # times the photo's colour gives the skin's own
    is_skin: Floats  # 0..1, at any viewing angle
    sharp: Floats  # 0..1, by viewing angle
    colourfulness: float  # 0 for a greyscale or toned photo, 1 for a colour one

    @property
    def trust(self) -> Floats:
        return self.is_skin * self.sharp

    @property
    def relative(self) -> Floats:
        """The skin's colour over its tone."""
        return self.projection.colour * self.gain / self.tone


def find_visible_skin(canvas: Canvas, projection: Projection, albedo: AlbedoModel) -> VisibleSkin:
    atlas = canvas.atlas
    sharp = smoothstep(*_FACING, projection.facing) * (1 - canvas.zone("ears")) * (1 - _creases(projection))
    hair = smoothstep(0.15, 0.5, projection.hair) * (1 - canvas.zone("beard") * canvas.zone("features"))
    bare = projection.clear * (1 - hair) * (1 - canvas.zone("collar"))
    colourfulness = _colourfulness(projection.colour, bare * canvas.zone("features") > 0.5)
    ratio = np.log((projection.colour + _BLACK) / faded(albedo.texels, colourfulness))

    vertex_ratio, trust = atlas.to_vertices(ratio, bare * sharp)
    light = estimate_light(canvas, vertex_ratio, trust, projection.normals, albedo.modes)
    is_skin = bare * _skin_like(canvas, ratio - atlas.to_texels(light.shading + np.log(light.tone)), bare)
    light = with_soft_shadows(canvas, light, *atlas.to_vertices(ratio, is_skin * sharp))
    sharp = sharp * atlas.to_texels(smoothstep(*_DEEP_SHADOW, light.shading @ LUMINANCE))
    tone = np.maximum(light.tone - _BLACK, _BLACK)
    gain = atlas.to_texels(np.exp(-light.shading))
    return VisibleSkin(projection, tone, gain, is_skin, sharp, colourfulness)


def _creases(projection: Projection) -> Floats:
    """1 on the thin dark lines of a smile, which the neutral head does not have."""
    brightness = cv2.GaussianBlur(projection.colour @ LUMINANCE + _BLACK, (0, 0), 1)
    depth = 1 - brightness / cv2.morphologyEx(brightness, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8))
    lines = cv2.dilate(smoothstep(0.08, 0.18, depth) * projection.creased, np.ones((5, 5), np.uint8))
    return 0.9 * cv2.GaussianBlur(lines, (0, 0), 2)


def faded(colours: Floats, colourfulness: float) -> Floats:
    """Colours (..., 3) moved towards grey."""
    if colourfulness == 1:
        return colours
    grey = (colours @ LUMINANCE)[..., None]
    return grey + colourfulness * (colours - grey)


def _colourfulness(colour: Floats, face: np.ndarray) -> float:
    """By how much the face's hue varies apart from its brightness; in a toned print it does not."""
    samples = colour[face][::7]
    if len(samples) < 10:
        return 1.0
    basis = np.vander(samples @ LUMINANCE, 3)
    redness = samples @ _CHROMA[0]
    spread = np.std(redness - basis @ np.linalg.lstsq(basis, redness, rcond=None)[0])
    return float(smoothstep(0.003, 0.008, spread))


def _skin_like(canvas: Canvas, deviation: Floats, bare: Floats) -> Floats:
    """1 where the log deviation from the expected skin is small enough for that part of the head.

    The features and a beard may have any colour; a collar or a hat, further out, may not.
    """
    brightness, redness, yellowness = cv2.split(
        cv2.transform(cv2.blur(deviation, (3, 3)), np.vstack([LUMINANCE, _CHROMA]))
    )
    beard = canvas.zone("beard") * (1 - canvas.zone("neck"))
    # Shadows on skin are more saturated than lit skin.
    shadow = np.minimum(brightness, 0).clip(-0.6)
    hue = np.hypot(redness + 0.15 * shadow, yellowness + 0.15 * shadow)
    slack = 1 + 0.8 * canvas.zone("face") + 1.5 * beard
    odd = np.maximum(hue / 0.13, np.maximum(brightness / 0.3, -brightness / 0.6)) / slack
    odd = cv2.dilate(smoothstep(0.8, 1.2, odd) * (bare > 0.05), np.ones((7, 7), np.uint8))
    odd = cv2.GaussianBlur(odd, (0, 0), 2.5) * (1 - canvas.zone("features"))
    teeth = (
        smoothstep(-0.12, -0.2, redness)
        * smoothstep(0.0, 0.15, brightness)
        * canvas.zone("lips")
        * (bare > 0)
    )
    return 1 - np.maximum(odd, cv2.blur(cv2.dilate(teeth, np.ones((3, 3), np.uint8)), (3, 3)))
