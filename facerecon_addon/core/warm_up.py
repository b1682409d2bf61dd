"""Fills the caches that the first head would otherwise wait for."""

from .fitting.detail import detail_basis
from .fitting.photos import calibration
from .hair.cage import cage_of
from .pipeline import default_model
from .rigging.features import feature_offsets
from .texture import grain
from .texture.canvas import canvas_of
from .texture.paint import paint_average
from .texture.relief import relief_files


def load_everything(texture_size: int) -> None:
    model = default_model()
    calibration()
    for prepare in (detail_basis, cage_of, feature_offsets):
        prepare(model)
    relief_files(model, texture_size)
    grain.strands(canvas_of(model), texture_size)
    paint_average(model, texture_size)
