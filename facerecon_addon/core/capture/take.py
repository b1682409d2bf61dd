"""A recorded performance."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from ..arrays import Floats

MAX_MINUTES = 60


@dataclass(frozen=True)
class Take:
    seconds: Floats  # (N,), rising, from 0
    shapes: Floats  # (N, 52), in the order of shape_names.ARKIT
    turns: Floats  # (N, 3), the head's rotation vectors in the core's axes

    def at_rate(self, frames_per_second: float) -> "Take":
        seconds = np.arange(int(self.seconds[-1] * frames_per_second + 1.001)) / frames_per_second
        degree = min(len(self.seconds) - 1, 1)
        curves = (make_interp_spline(self.seconds, each, degree) for each in (self.shapes, self.turns))
        return Take(seconds, *(curve(seconds.clip(max=self.seconds[-1])) for curve in curves))
