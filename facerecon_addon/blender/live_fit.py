"""A head's fit as it stands in the scene, and changes to it by pins."""

from dataclasses import replace

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.errors import FaceReconError
from ..core.files.record import fit_record, pinning_record, read_fit, read_pinning
from ..core.fitting.pins import Pin, follow_pins
from ..core.pipeline import default_model
from . import cameras, stored
from .axes import core_vertices


class LiveFit:
    """It starts from the sliders as they are, so an artist's own changes stay."""

    def __init__(self, head: bpy.types.Object) -> None:
        self.head, self.model = head, default_model()
        record, keys = stored.record_of(head), head.data.shape_keys.key_blocks
        if len(head.data.vertices) != len(self.model.mean):
            raise FaceReconError(f"{head.name} no longer has the model's vertices.")
        names = [stored.identity_key_name(index) for index in range(len(record["identity"]))]
        if missing := [name for name in names if name not in keys]:
            raise FaceReconError(f"{head.name} has lost its shape key {missing[0]}.")
        # Sculpting on the basis counts as detail too.
        detail = _points(keys[0]) - self.model.mean
        if key := keys.get(stored.DETAIL):
            detail += key.value * (_points(key) - _points(keys[0]))
        self._names = [view["photo"] for view in record["views"]]
        self.fit = replace(
            read_fit(self.model, record, detail), identity=np.array([keys[n].value for n in names])
        )
        pinning = read_pinning(self.model, record, detail, head.data.facerecon_rigidity)
        tweaked = pinning.unpinned.identity + self.fit.identity - record["identity"]
        self.pinning = replace(pinning, unpinned=replace(pinning.unpinned, identity=tweaked))

    def follow(self, pins: tuple[Pin, ...], view: int, iterations: int = 10) -> None:
        """Refit to these pins, and show the head with one photo's expression."""
        self.pinning = replace(self.pinning, pins=pins)
        self.fit = follow_pins(self.model, self.pinning, self.fit, iterations)
        pinning = pinning_record(self.model, self.pinning, self._names)
        stored.update_record(self.head, fit_record(self.model, self.fit, self._names) | {"pinning": pinning})
        stored.set_identity(self.head, self.fit.identity.tolist())
        if view >= 0:
            stored.set_expression(self.head, stored.view_of(self.head, view)["expression"])
        cameras.update_cameras(self.head)


def _points(key: bpy.types.ShapeKey) -> Floats:
    flat = np.empty(3 * len(key.points), np.float32)
    key.points.foreach_get("co", flat)
    return core_vertices(flat)
