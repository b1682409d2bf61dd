"""The one conversion between the core's axes and Blender's."""

import numpy as np

from ..core.arrays import Floats

# From Y up and facing +Z, to Z up and facing -Y, which is towards the front view.
TO_BLENDER = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32)


def flat_coordinates(vertices: Floats) -> Floats:
    """Core vertices (V, 3) as foreach_set takes them."""
    return (vertices @ TO_BLENDER.T).astype(np.float32, copy=False).ravel()
