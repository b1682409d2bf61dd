"""What the command writes imports back."""

import json
import struct

import bpy
import numpy as np
import pytest
from scene import evaluated, upright

from facerecon_addon.blender.export.command import write_with_blender
from facerecon_addon.core.files.obj import write_obj

IMPORTERS = {
    ".blend": lambda path: bpy.ops.wm.open_mainfile(filepath=path),
    ".glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    ".fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path),
    ".usdz": lambda path: bpy.ops.wm.usd_import(filepath=path),
    ".obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
}


@pytest.mark.parametrize("suffix", IMPORTERS)
def test_a_head_imports_back_with_its_size_axes_texture_and_expressions(head, tmp_path, suffix):
    path = tmp_path / f"my héad{suffix}"
    (write_obj if suffix == ".obj" else write_with_blender)(head, path)
    assert json.loads(path.with_suffix(".json").read_text())["format_version"] == 1
    bpy.ops.wm.read_factory_settings(use_empty=True)
    IMPORTERS[suffix](str(path))
    (obj,) = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    vertices, expected = evaluated(obj), upright(head.neutral)
    np.testing.assert_allclose(
        [vertices.min(0), vertices.max(0)], [expected.min(0), expected.max(0)], atol=1e-4
    )
    assert (2048, 2048) in [tuple(image.size) for image in bpy.data.images]
    if suffix != ".obj":
        assert set(head.model.expression_names) <= set(obj.data.shape_keys.key_blocks.keys())


def test_a_glb_has_no_vertex_colours_to_multiply_its_texture(head, tmp_path):
    write_with_blender(head, tmp_path / "head.glb")
    content = (tmp_path / "head.glb").read_bytes()
    scene = json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])
    for primitive in scene["meshes"][0]["primitives"]:
        assert set(primitive["attributes"]) == {"POSITION", "NORMAL", "TEXCOORD_0"}
