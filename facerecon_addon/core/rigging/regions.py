"""The parts of a head that an artist selects by name."""

from functools import cache

import numpy as np

from ..arrays import Bools
from ..model.morphable import MorphableModel, Part
from ..texture.canvas import canvas_of


@cache
def regions_of(model: MorphableModel) -> dict[str, Bools]:
    """Masks (V,)."""
    canvas, every = canvas_of(model), np.arange(len(model.mean))
    x, y, z = np.abs(canvas.vertices[:, 0]), canvas.vertices[:, 1], canvas.vertices[:, 2]
    triangles = model.triangles(Part.SKIN, Part.SOCKET).astype(np.int64)
    ends = np.sort([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()], axis=0)
    edges, uses = np.unique(ends[0] * len(every) + ends[1], return_counts=True)
    skin = {
        "Face": canvas.face > 0.5,
        "Scalp": canvas.scalp > 0.5,
        "Ears": canvas.ears > 0.5,
        "Brows": canvas.brows > 0.5,
        "Eyelids": (np.hypot((x - 0.032) / 0.02, (y - 0.036) / 0.012) < 1) & (z > 0.06),
        "Nose": (x < np.interp(y, (0, 0.04), (0.021, 0.008))) & (np.abs(y - 0.014) < 0.027) & (z > 0.085),
        "Lips": canvas.lips > 0.5,
        "Neck": (canvas.neck > 0.5) & (canvas.scalp <= 0.5),
    }
    chosen = {name: np.flatnonzero(mask) for name, mask in skin.items()} | {
        "Neck border": np.ravel(np.divmod(edges[uses == 1], len(every))),
        "Eyeballs": model.vertices_of(Part.EYE, Part.CORNEA),
        "Lashes": model.vertices_of(Part.LASHES),
        "Teeth": model.vertices_of(Part.TEETH),
        "Gums and tongue": model.vertices_of(Part.GUMS),
    }
    return {name: np.isin(every, vertices) for name, vertices in chosen.items()}
