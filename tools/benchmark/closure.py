"""Whether lids and lips close on random and on fitted heads, with nothing poking through."""

from pathlib import Path

import numpy as np

from facerecon_addon.core.arrays import Floats
from facerecon_addon.core.camera import orbit
from facerecon_addon.core.model.morphable import MorphableModel, Part
from facerecon_addon.core.pipeline import default_model
from facerecon_addon.core.raster import rasterise
from facerecon_addon.core.rigging.expressions import adapt_expressions

from .. import datasets
from ..training.workshop import spread
from .report import fit_of, print_table

HEADS = 100
SHUT = ("eyeBlinkLeft", "eyeBlinkRight", "jawOpen", "mouthClose")
_SIZE, _FIELD = 400, 0.16


def showing(model: MorphableModel, vertices: Floats, yaws: tuple[int, ...] = (0, -35, 35)) -> Floats:
    """The square millimetres (2,) of eyeball, and of teeth and gums, that show in the worst view."""
    groups = ((Part.SKIN, Part.SOCKET), (Part.EYE, Part.CORNEA), (Part.TEETH, Part.GUMS))
    triangles = [model.triangles(*parts) for parts in groups]
    group, areas = np.repeat(np.arange(3), [len(each) for each in triangles]), []
    for yaw in yaws:
        projected = orbit(np.array([0, -0.015, 0.08]), (yaw, 0, 0), 1.5, _FIELD, _SIZE).project(vertices)
        raster = rasterise(projected[np.vstack(triangles)], (_SIZE, _SIZE), cull=True)
        areas.append(np.bincount(group[raster.triangle[raster.covered]], minlength=3)[1:])
    return np.max(areas, axis=0) * (1000 * _FIELD / _SIZE) ** 2


def _measure(source: Path | int) -> Floats:
    """With the model's own shapes, and with adapted ones."""
    model = default_model()
    if isinstance(source, Path):
        neutral = fit_of(source, "calibrated").neutral(model)
    else:
        neutral = model.shape(np.random.default_rng(source).standard_normal(len(model.identity)))
    both = (
        dict(zip(model.expression_names, model.expressions, strict=True)),
        adapt_expressions(model, neutral),
    )
    return np.array([showing(model, neutral + sum(shapes[name] for name in SHUT)) for shapes in both])


def run(work: Path) -> None:
    rows = []
    for kind, sources in (
        ("Random", range(HEADS)),
        ("Fitted", datasets.congress_photos(training=False)[:HEADS]),
    ):
        areas = np.array(spread(_measure, list(sources)))
        for shapes, each in zip(("The model's", "Adapted"), areas.swapaxes(0, 1), strict=True):
            rows.append([kind, shapes, *(each > 0).sum(axis=0), *each.max(axis=0)])
    header = ["Heads", "Shapes", "With eye showing", "With teeth showing", "Most eye, mm²", "Most teeth, mm²"]
    print_table("Closure", header, rows)
