"""A random person, drawn from the shape and albedo models (Paysan et al., equation 3)."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Floats
from .fitting.solver import Fit
from .model.morphable import MorphableModel
from .result import Reconstruction, Textures
from .rigging.contacts import sealed_lips
from .texture.albedo import AlbedoModel
from .texture.paint import paint_random
from .trained import load_trained

_TYPICAL = 0.85  # of the model's spread; its tails are caricatures
# In CIELAB.
_LIGHTNESS, _CHROMA, _HUE_DEGREES = (32, 74), (17, 25), (48, 62)
_IRISES = ((0.2, 0.12, 0.08), (0.32, 0.2, 0.11), (0.36, 0.34, 0.2), (0.34, 0.42, 0.48))


@dataclass(frozen=True)
class Person:
    identity: Floats  # (K,), in σ
    albedo: Floats  # (M,), in σ
    tone: Floats  # (3,), sRGB
    textures: Textures


def random_person(model: MorphableModel, random: np.random.Generator, texture_size: int) -> Person:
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
    albedo = random.standard_normal(len(load_trained(AlbedoModel).modes))
    return Person(identity, albedo, tone, paint_random(model, albedo, tone, hair, iris, texture_size))


def random_head(model: MorphableModel, seed: int, texture_size: int) -> Reconstruction:
    person = random_person(model, np.random.default_rng(seed), texture_size)
    detail = sealed_lips(model, model.shape(person.identity))
    return Reconstruction(model, Fit(person.identity, (), detail), person.textures, ())
