"""A random person, drawn from the shape and albedo models (Paysan et al., equation 3)."""

import cv2
import numpy as np

from .fitting.solver import Fit
from .model.morphable import MorphableModel
from .result import Reconstruction
from .rigging.contacts import sealed_lips
from .texture.paint import paint_random

_TYPICAL = 0.85  # of the model's spread; its tails are caricatures
# In CIELAB.
_LIGHTNESS, _CHROMA, _HUE_DEGREES = (32, 74), (17, 25), (48, 62)
_IRISES = ((0.2, 0.12, 0.08), (0.32, 0.2, 0.11), (0.36, 0.34, 0.2), (0.34, 0.42, 0.48))


def random_head(model: MorphableModel, seed: int, texture_size: int) -> Reconstruction:
    random = np.random.default_rng(seed)
    identity = _TYPICAL * random.standard_normal(len(model.identity))
    paleness, chroma, hue = (
        random.random(),
        random.uniform(*_CHROMA),
        np.radians(random.uniform(*_HUE_DEGREES)),
    )
    lab = [np.interp(paleness, (0, 1), _LIGHTNESS), chroma * np.cos(hue), chroma * np.sin(hue)]
    tone = cv2.cvtColor(np.array([[lab]], np.float32), cv2.COLOR_Lab2RGB)[0, 0]
    iris = np.array(_IRISES[int(random.random() * paleness**2 * len(_IRISES))], np.float32)
    hair = (0.08 + 0.4 * random.random() * paleness**3) * np.array([1, 0.8, 0.62], np.float32)
    textures = paint_random(model, random, tone, hair, iris, texture_size)
    return Reconstruction(model, Fit(identity, (), sealed_lips(model, model.shape(identity))), textures, ())
