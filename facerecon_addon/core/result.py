"""A reconstructed head."""

from dataclasses import dataclass
from functools import cached_property

from .arrays import Floats, Pixels
from .fitting.solver import Fit
from .model.morphable import MorphableModel


@dataclass(frozen=True)
class Textures:
    skin: Pixels  # (N, N, 3)
    parts: Pixels  # (M, M, 4): eyes, gums, teeth and lashes
    vertex_colours: Floats  # (V, 3), sRGB in 0..1


@dataclass(frozen=True)
class Reconstruction:
    model: MorphableModel
    fit: Fit
    textures: Textures
    photo_names: tuple[str, ...]  # one for each of the fit's views

    @cached_property
    def neutral(self) -> Floats:
        """The vertices (V, 3) without expression."""
        return self.model.shape(self.fit.identity)

    def posed(self, view: int) -> Floats:
        """The vertices (V, 3) with one photo's expression."""
        return self.neutral + self.model.expression_offsets(self.fit.views[view].expression)

    def landmarks_px(self, view: int) -> Floats:
        """The 68 Multi-PIE vertices (68, 2) in one photo."""
        return self.fit.views[view].camera.project(self.posed(view)[self.model.landmarks])[:, :2]
