"""A reconstructed head."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .arrays import Floats, Pixels
from .fitting.solver import Fit
from .hair.mesh import Hair
from .model.morphable import MorphableModel
from .texture.parts import Parts


@dataclass(frozen=True)
class Textures:
    skin: Pixels  # (N, N, 3)
    parts: Parts
    vertex_colours: Floats  # (V, 3), sRGB in 0..1
    hair: Hair | None = None
    shortcomings: tuple[str, ...] = ()  # of each photo; see advice.py


@dataclass(frozen=True)
class Reconstruction:
    model: MorphableModel
    fit: Fit
    textures: Textures
    photos: tuple[Path, ...]  # one for each of the fit's views
    left_out: tuple[str, ...] = ()  # a sentence for each photo that was not used
    advice: tuple[str, ...] = ()  # a sentence for each reason why the head may be poor

    @cached_property
    def neutral(self) -> Floats:
        """The vertices (V, 3) without expression."""
        return self.fit.neutral(self.model)
