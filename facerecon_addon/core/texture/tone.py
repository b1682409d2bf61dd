"""The colours that skin can have, and so what is the light's colour."""

import cv2
import numpy as np

from ..arrays import Floats

# In CIELAB, the range of the evenly lit training people, from the palest to the darkest.
_HUE_DEGREES, _CHROMA, _LIGHTEST = (41, 68), (13, 33), 77
_DARKEST_GUESS = 32  # the lightness of a monochrome face says little of its skin
_MOST_DARKENING = 7
_DEPTH = 0.2  # how far into a range a colour is brought, at most


def _eased_into(value: float, low: float, high: float) -> float:
    """A value beyond the range proves a cast, so the truth is likelier inside it than at its edge."""
    inside = min(max(value, low), high)
    return inside - _DEPTH * (high - low) * float(np.tanh((value - inside) / (high - low)))


def natural_tone(tone: Floats, monochrome: bool) -> Floats:
    """The sRGB tone (3,) without the light's cast or overexposure. A colour photo is never lightened."""
    lightness, a, b = cv2.cvtColor(tone.astype(np.float32).clip(0, 1)[None, None], cv2.COLOR_RGB2Lab)[0, 0]
    if monochrome:
        lightness, hue, chroma = np.clip(lightness, _DARKEST_GUESS, _LIGHTEST - 5), 52.0, 22.0
    else:
        lightness = min(lightness, _LIGHTEST)
        hue = _eased_into(np.degrees(np.arctan2(b, a)), *_HUE_DEGREES)
        chroma = _eased_into(np.hypot(a, b), _CHROMA[0] * min(lightness / 45, 1), _CHROMA[1])
        # Skin that is both light and very saturated is darker skin in too much light.
        lightness -= np.clip(0.5 * (np.hypot(a, b) - chroma), 0, _MOST_DARKENING)
    lab = [lightness, chroma * np.cos(np.radians(hue)), chroma * np.sin(np.radians(hue))]
    return cv2.cvtColor(np.array([[lab]], np.float32), cv2.COLOR_Lab2RGB)[0, 0]
