"""The skin that one photo shows, told from hair and clothes, with its light taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, smoothstep, unit, weighted_quantile
from ..colour import CHROMA, LUMINANCE, grey, rgb, tinted, to_pixels
from .albedo import AlbedoModel
from .canvas import Canvas
from .lighting import estimate_light, with_shadows
from .outliers import skin_like
from .project import Projection
from .sparse_coding import Dictionary, complete
from .tone import balanced_tone, natural_tone

_BLACK = 0.02  # added before a logarithm, so that noise in the shadows stays small
_FACING = (0.22, 0.55)  # the cosines between which a texel comes to be trusted
_DEEP_SHADOW = (-1.2, -0.75)  # log shading; lifting it would show only noise
_GREENEST = 0.94  # green over red
_PRINT_GRAIN = 0.022  # a print's highlights are smoother than its shadows, beard or not
_MOST_CONTRAST = 0.075  # the mean deviation of a face's log brightness from the average skin's
_MOST_LIFT = 0.13
_UNPLACED = 0.01
_RIM_LIGHT = (0.35, 0.18)
_SHEEN, _FOLD = 0.025, -0.04  # log brightness beyond which skin counts as shiny, or as folded


@dataclass(frozen=True)
class Guidance:
    """What the artist asks of the skin."""

    delight: float = 1.0  # how much of the light is taken out
    marks: Floats | None = None  # (S,), from -1 to refill to 1 to keep


UNGUIDED = Guidance()


@dataclass(frozen=True)
class VisibleSkin:
    """Images are in the canvas's texels."""

    projection: Projection
    photo_tone: Floats  # (3,), sRGB
    tone: Floats  # the same without the light's colour
    gain: Floats  # times the photo's colour, over the photo's tone, gives the skin's colour over its own
    is_skin: Floats  # 0..1, at any viewing angle
    sharp: Floats  # 0..1, by viewing angle
    beard: Floats  # (S,), 0..1
    grain: Floats  # (S,), the strength of the photo's fine detail, in log brightness

    @property
    def trust(self) -> Floats:
        return self.is_skin * self.sharp

    @property
    def relative(self) -> Floats:
        """The skin's colour over its tone."""
        return tinted(self.projection.colour * self.gain, 1 / self.photo_tone)


def find_visible_skin(
    canvas: Canvas,
    projection: Projection,
    albedo: AlbedoModel,
    dictionary: Dictionary | None = None,
    guidance: Guidance = UNGUIDED,
) -> VisibleSkin:
    """With a dictionary, what is not skin is what its sparse code leaves to the trivial templates."""
    atlas, monochrome = canvas.atlas, projection.monochrome
    sharp = smoothstep(*_FACING, projection.facing) * (1 - canvas.zone("ears"))
    hair = smoothstep(0.15, 0.5, projection.hair) * (1 - canvas.zone("never_hair"))
    bare = projection.clear * (1 - hair) * (1 - canvas.zone("collar")) * (1 - projection.covered)
    marks = np.zeros_like(bare) if guidance.marks is None else atlas.to_texels(guidance.marks)
    bare = bare * (1 + np.minimum(marks, 0, dtype=np.float32))
    average = grey(albedo.texels) if monochrome else albedo.texels
    ratio = cv2.log((projection.colour + _BLACK) / average)
    brightness = cv2.transform(ratio, LUMINANCE[None])
    detail = np.abs(brightness - cv2.GaussianBlur(brightness, (0, 0), 2.5)).clip(max=0.15)

    dense = cv2.medianBlur(to_pixels(detail / 0.15), 13) * np.float32(0.15 / 255)  # an edge is not rough
    seen, trust = atlas.to_vertices(cv2.merge([ratio, detail, projection.creased, dense]), bare * sharp)
    facing = projection.normals @ unit(projection.camera.position)
    light = estimate_light(
        canvas, seen[:, :3], trust, projection.normals, facing, albedo.modes, 0 if monochrome else _MOST_LIFT
    )
    expected = light.shading + np.log(light.tone)
    grain = canvas.smooth(seen[:, 3:4], trust * (1 - 0.99 * canvas.drawn))[:, 0]
    # A smile's lines, or a rim light, would pass for whiskers.
    plain = (1 - 0.97 * seen[:, 4]) ** 2 * smoothstep(0.45, 0.7, facing)
    beard = _beard(canvas, seen[:, :3] - expected, seen[:, 5], trust * plain, _PRINT_GRAIN * monochrome)
    if dictionary and not monochrome:
        coded = complete(dictionary, albedo.vertices * np.exp(seen[:, :3] - expected), trust)
        expected += np.log(coded / albedo.vertices)
    whiskers = atlas.to_texels(beard)
    is_skin = bare * skin_like(canvas, ratio - atlas.to_texels(expected), bare, whiskers)
    light = with_shadows(canvas, light, *atlas.to_vertices(ratio, is_skin * sharp), beard)
    lit = light.shading @ LUMINANCE * guidance.delight
    sharp = sharp * atlas.to_texels(smoothstep(*_DEEP_SHADOW, lit) * smoothstep(*_RIM_LIGHT, lit))

    if not projection.portrait.placed or projection.burnt_out:  # only its tone and hair count
        sharp, beard = sharp * _UNPLACED, 0 * beard

    shading = atlas.to_texels(light.shading)
    rest = cv2.GaussianBlur(ratio - atlas.to_texels(light.shading + np.log(light.tone)), (0, 0), 1.2)
    creases = _creases(rest, projection.creased * (1 - 0.5 * whiskers))
    glare = creases + _sheen_and_folds(canvas, projection, rest - creases, average) * rgb(1 - whiskers)
    glare += _harshness(canvas, rest - glare, is_skin * sharp * (1 - whiskers)) * rgb(
        1 - whiskers * (1 - 0.7 * monochrome)
    )
    keep = np.maximum(marks, 0, dtype=np.float32)
    shading += glare * rgb(1.0 - keep)
    even = tinted(average, light.tone)
    gain = np.maximum(even - _BLACK, _BLACK) / np.maximum(
        even * cv2.exp(shading * guidance.delight) - _BLACK, _BLACK
    )
    photo_tone = np.maximum(light.tone - _BLACK, _BLACK)
    tone = natural_tone(balanced_tone(photo_tone, projection.surroundings()), monochrome)
    if monochrome:  # the skin takes the average's hues, and a beard stays grey
        tint = albedo.texels / average
        gain *= tint + (grey(tone) / tone - tint) * (0.75 * whiskers)[..., None]
    else:
        tone = photo_tone * (tone / photo_tone) ** guidance.delight
    # Taking out a warm light turns what is grey green or blue, which neither skin nor whiskers are.
    red, green, blue = cv2.split(
        tinted(cv2.blur(projection.colour, (3, 3)) * gain, tone / photo_tone) + _BLACK
    )
    share, most = (
        guidance.delight * (1 - keep) * (1 - canvas.zone("drawn")),
        np.minimum(green, red * _GREENEST),
    )
    gain *= 1 + cv2.merge([0 * share, (most / green - 1) * share, np.minimum(most / blue - 1, 0) * share])
    keep = keep * projection.clear
    return VisibleSkin(
        projection, photo_tone, tone, gain, np.maximum(is_skin, keep), np.maximum(sharp, keep), beard, grain
    )


def _beard(canvas: Canvas, rest: Floats, detail: Floats, trust: Floats, smoothest: float) -> Floats:
    """1 where there are whiskers, seen or not: they are rough or grey, and a shadow is neither."""
    elsewhere = trust * canvas.areas * canvas.face * (1 - canvas.beard) * (1 - canvas.drawn)
    trust = trust * canvas.whiskers * canvas.face**2  # on the neck, folds and collars would pass for them
    # A mean of logarithms, in which a few lines count for little.
    rest, grain = np.split(canvas.smooth(np.column_stack([rest, np.log(detail + 0.004)]), trust), [3], axis=1)
    roughness = np.exp(grain[:, 0]) / (
        max(weighted_quantile(detail[:, None], elsewhere + 1e-15)[0], smoothest) + 0.008
    )
    greyness = -rest @ CHROMA[0] - 0.25 * np.minimum(rest @ LUMINANCE, 0)
    chance = smoothstep(1.7, 2.4, roughness * (1 + smoothstep(0.02, 0.1, greyness)))
    chance = canvas.smooth(chance[:, None], trust, fine=True)[:, 0]
    seen = canvas.smooth(trust[:, None], np.ones_like(trust))[:, 0] + 1e-6
    chance = (chance * seen + (chance * seen)[canvas.mirror]) / (seen + seen[canvas.mirror])
    front = canvas.whiskers * canvas.face * (np.abs(canvas.vertices[:, 0]) < 0.025) > 0.5
    return smoothstep(0.1, 0.8, np.minimum(chance, 1.5 * np.quantile(chance[front], 0.85))) * canvas.whiskers


def _harshness(canvas: Canvas, rest: Floats, trust: Floats) -> Floats:
    """The log factor by which hard light or a hard print gives a face more contrast than skin has."""
    weights = (trust * canvas.zone("features"))[::4, ::4] + 1e-9
    contrast = np.average(np.abs(rest[::4, ::4] @ LUMINANCE), weights=weights)
    return rest * np.float32(1 - _MOST_CONTRAST / max(contrast, _MOST_CONTRAST))


def _creases(rest: Floats, creased: Floats) -> Floats:
    """The log factor of a smile's lines, dark or bright, which a median does not have."""
    coarse = to_pixels(cv2.resize(rest, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) / 2 + 0.5)
    plain = cv2.resize(cv2.medianBlur(coarse, 5), rest.shape[:2]) * np.float32(2 / 255) - 1
    return (rest - plain) * rgb(0.8 * creased)


def _sheen_and_folds(canvas: Canvas, projection: Projection, rest: Floats, average: Floats) -> Floats:
    """The log factor of highlights, and of the folds and contact shadows that a neutral head has not."""
    brightness = cv2.transform(rest, LUMINANCE[None])
    # Skin where the average has a brow or a lip is not shiny.
    excess = brightness + np.minimum(cv2.log(cv2.transform(average, LUMINANCE[None])), 0) - _SHEEN
    sheen = 0.85 * excess.clip(0) * (1 - 0.6 * canvas.zone("brows"))
    doubtful = np.maximum(canvas.zone("neck"), smoothstep(0.7, 0.5, projection.facing))
    doubtful = np.maximum(doubtful * (1 - canvas.zone("drawn")), projection.creased)
    folds = 0.75 * (_FOLD - brightness).clip(0) * doubtful
    return rest * rgb((sheen + folds) / (np.abs(brightness) + 1e-6))
