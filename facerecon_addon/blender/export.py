"""Writes a head to the formats that need Blender. It replaces the open scene: for the command only."""

from pathlib import Path

import bpy

from ..core.errors import FaceReconError
from ..core.files.atomic import staged
from ..core.files.record import write_record
from ..core.result import Reconstruction
from .head import add_head
from .viewport import look_at


def write_with_blender(head: Reconstruction, target: Path) -> None:
    suffix = target.suffix.lower()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    obj = add_head(bpy.context, head, target.stem, sliders=suffix == ".blend")
    with staged(target) as path:
        try:
            _WRITERS[suffix](obj, str(path.absolute()))
        except RuntimeError as error:
            raise FaceReconError(f"Cannot write {target}: {str(error).strip().splitlines()[-1]}") from error
        write_record(head, path.with_suffix(".json"))


def _blend(head: bpy.types.Object, filepath: str) -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                look_at(area.spaces.active, head)
    bpy.ops.wm.save_as_mainfile(filepath=filepath, compress=True, relative_remap=False)


def _glb(head: bpy.types.Object, filepath: str) -> None:
    # A viewer would multiply the texture by vertex colours.
    bpy.ops.export_scene.gltf(filepath=filepath, export_vertex_color="NONE", export_morph_normal=False)


def _fbx(head: bpy.types.Object, filepath: str) -> None:
    bpy.ops.export_scene.fbx(
        filepath=filepath,
        path_mode="COPY",
        embed_textures=True,
        colors_type="NONE",
        use_mesh_modifiers=False,
    )


def _usdz(head: bpy.types.Object, filepath: str) -> None:
    bpy.ops.wm.usd_export(
        filepath=filepath,
        export_mesh_colors=False,
        convert_orientation=True,
        export_global_forward_selection="NEGATIVE_Z",
        export_global_up_selection="Y",
    )


_WRITERS = {".blend": _blend, ".glb": _glb, ".fbx": _fbx, ".usdz": _usdz}
