"""ARKit's `tongueOut`, which ICT-FaceKit lacks."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..arrays import Floats, smoothstep
from ..model.morphable import MorphableModel, Part

JAW_OPEN = 0.3  # the shape parts the teeth by itself
# Metres, on the mean head.
_TIP = np.array([0, -0.039, 0.097])
_LENGTH, _OUT, _OVER_TEETH, _DROOP = 0.062, 0.032, 0.0085, 0.006


@cache
def tongue_offsets(model: MorphableModel) -> Floats:
    """The tongue's own move (V, 3), on top of JAW_OPEN."""
    mean, triangles = model.mean, model.triangles(Part.GUMS)
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    lengths = sparse.csr_matrix(
        (np.linalg.norm(mean[starts] - mean[ends], axis=1), (starts, ends)), [len(mean)] * 2
    )
    tip = starts[np.linalg.norm(mean[starts] - _TIP, axis=1).argmin()]
    # The floor of the mouth is near the tip in space, but far from it along the surface.
    tongue = dijkstra(lengths, directed=False, indices=tip, limit=_LENGTH)
    share = smoothstep(_LENGTH, 0.6 * _LENGTH, tongue.clip(max=_LENGTH)) * smoothstep(0.05, 0.088, mean[:, 2])
    rise = _OVER_TEETH * smoothstep(0, 0.55, share) - _DROOP * share * smoothstep(0.08, 0.105, mean[:, 2])
    thinner = 0.3 * smoothstep(0, 0.5, share) * (_TIP[1] - mean[:, 1])
    return np.column_stack([-0.15 * share * mean[:, 0], rise + thinner, _OUT * share]).astype(np.float32)
