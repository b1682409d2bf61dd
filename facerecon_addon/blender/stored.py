"""What a head keeps in the .blend file: shape keys by name, and its result record on the mesh."""

import json
from functools import lru_cache
from typing import Any

import bpy

from ..core.errors import FaceReconError
from ..core.files.versions import RECORD_VERSION

RECORD = "facerecon"
DETAIL = "Photo detail"
_IDENTITY = "Identity "
_SIGMAS = 4  # the sliders' range, unless the fit lies beyond it


def identity_key_name(index: int) -> str:
    return f"{_IDENTITY}{index + 1:03}"


def is_head(obj: bpy.types.Object | None) -> bool:
    return bool(obj and obj.type == "MESH" and obj.data.get(RECORD) and obj.data.shape_keys)


def active_head(context: bpy.types.Context) -> bpy.types.Object | None:
    return context.object if is_head(context.object) else None


_parse = lru_cache(maxsize=8)(json.loads)  # the panel reads the record at every redraw


def record_of(head: bpy.types.Object) -> dict[str, Any]:
    """Do not change what this returns: hand the changes to `update_record`."""
    return _parse(head.data.get(RECORD))


def update_record(head: bpy.types.Object, changes: dict[str, Any]) -> None:
    record = json.loads(head.data.get(RECORD, "{}")) | changes
    if record["format_version"] > RECORD_VERSION:
        raise FaceReconError(f"{head.name} was made by a newer version of FaceRecon.")
    mesh: bpy.types.Mesh = head.data
    mesh[RECORD] = json.dumps(record)


def view_of(head: bpy.types.Object, index: int) -> dict[str, Any]:
    views = record_of(head)["views"]
    if index >= len(views):
        raise FaceReconError(f"{head.name} has no photo number {index}.")
    return views[index]


def pins_of(head: bpy.types.Object, view: int) -> list[dict[str, Any]]:
    return [pin for pin in record_of(head).get("pinning", {}).get("pins", ()) if pin["view"] == view]


def identity_keys(head: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    return [key for key in head.data.shape_keys.key_blocks if key.name.startswith(_IDENTITY)]


def expression_keys(head: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    names = record_of(head)["views"][0]["expression"]
    return [key for key in head.data.shape_keys.key_blocks if key.name in names]


def set_identity(head: bpy.types.Object, values: list[float]) -> None:
    """Set the identity keys that the head still has."""
    keys = head.data.shape_keys.key_blocks
    for index, value in enumerate(values):
        if key := keys.get(identity_key_name(index)):
            if key.slider_min > -max(_SIGMAS, abs(value)):
                key.slider_max = max(_SIGMAS, abs(value))
                key.slider_min = -key.slider_max
            key.value = value


def reset_identity(head: bpy.types.Object) -> None:
    set_identity(head, record_of(head)["identity"])
    if detail := head.data.shape_keys.key_blocks.get(DETAIL):
        detail.value = 1


def set_expression(head: bpy.types.Object, values: dict[str, float]) -> None:
    for key in expression_keys(head):
        key.value = values.get(key.name, 0.0)
