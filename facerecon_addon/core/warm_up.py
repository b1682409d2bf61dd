"""Works out what is the same for every head, which the first would otherwise wait for."""

from functools import lru_cache

from .fitting.detail import detail_basis
from .fitting.shading import shading_samples
from .hair.cage import cage_of
from .model.morphable import MorphableModel
from .rigging.contacts import mouth_of
from .texture import grain
from .texture.canvas import SIZE, canvas_of
from .texture.paint import paint_average
from .texture.relief import relief_files


@lru_cache(maxsize=1)
def warm_up(model: MorphableModel, texture_size: int) -> None:
    """In the order in which a head needs them."""
    for prepare in (canvas_of, shading_samples, detail_basis, mouth_of, cage_of):
        prepare(model)
    relief_files(model, texture_size)
    grain.strands(canvas_of(model), texture_size)
    paint_average(model, SIZE)
