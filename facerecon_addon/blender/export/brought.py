"""A brought model's head to a file with vertex colours, for the command. It replaces the open scene."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy

from ...core.brought import BroughtHead
from ..head import add_brought_head
from .command import save_blend, save_with
from .exporters import USD_AXES


def write_brought(head: BroughtHead, target: Path) -> None:
    suffix = target.suffix.lower()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    obj = add_brought_head(bpy.context, head, target.stem, sliders=suffix == ".blend")
    if suffix == ".blend":
        return save_blend(obj, target, head.write_record)
    writers: dict[str, Callable[..., object]] = {
        ".glb": partial(bpy.ops.export_scene.gltf, export_morph_normal=False),
        ".fbx": partial(bpy.ops.export_scene.fbx, use_mesh_modifiers=False),
        ".usdz": partial(bpy.ops.wm.usd_export, **USD_AXES),
    }
    save_with(writers[suffix], target, head.write_record)
