"""What a head keeps in the .blend file: shape keys by name, and its result record on the mesh."""

import json
from typing import Any

import bpy

from ..core.errors import FaceReconError

RECORD = "facerecon"
_IDENTITY = "Identity "
_SIGMAS = 4  # the sliders' range, unless the fit lies beyond it


def identity_key_name(index: int) -> str:
    return f"{_IDENTITY}{index + 1:03}"


def active_head(context: bpy.types.Context) -> bpy.types.Object | None:
    head = context.object
    is_head = head and head.type == "MESH" and RECORD in head.data and head.data.shape_keys
    return head if is_head else None


def record_of(head: bpy.types.Object) -> dict[str, Any]:
    return json.loads(head.data[RECORD])


def view_of(head: bpy.types.Object, index: int) -> dict[str, Any]:
    views = record_of(head)["views"]
    if index >= len(views):
        raise FaceReconError(f"{head.name} has no photo number {index}.")
    return views[index]


def identity_keys(head: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    return [key for key in head.data.shape_keys.key_blocks if key.name.startswith(_IDENTITY)]


def expression_keys(head: bpy.types.Object) -> list[bpy.types.ShapeKey]:
    names = record_of(head)["views"][0]["expression"]
    return [key for key in head.data.shape_keys.key_blocks if key.name in names]


def reset_identity(head: bpy.types.Object) -> None:
    """Set the identity keys that the head still has to their fitted values."""
    for index, value in enumerate(record_of(head)["identity"]):
        if key := head.data.shape_keys.key_blocks.get(identity_key_name(index)):
            key.slider_max = max(_SIGMAS, abs(value))
            key.slider_min = -key.slider_max
            key.value = value


def set_expression(head: bpy.types.Object, values: dict[str, float]) -> None:
    for key in expression_keys(head):
        key.value = values.get(key.name, 0.0)
