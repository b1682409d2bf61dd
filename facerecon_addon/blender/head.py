"""Builds the Blender object of a reconstruction."""

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.files.record import to_record
from ..core.materials import SLOT_OF_PART
from ..core.result import Reconstruction
from . import stored
from .axes import flat_coordinates
from .materials import add_materials


def add_head(
    context: bpy.types.Context, head: Reconstruction, name: str, sliders: bool = True
) -> bpy.types.Object:
    """Add a head at the 3D cursor and select it alone. Without `sliders`, its identity is baked in."""
    model = head.model
    base = model.mean if sliders else head.neutral
    obj = bpy.data.objects.new(name, _mesh(head, name, base))
    stored.update_record(obj, to_record(head) | {"paths": [str(path.absolute()) for path in head.photos]})
    obj.shape_key_add(name="Basis", from_mix=False)
    if sliders:
        for index, mode in enumerate(model.identity):
            _add_key(obj, stored.identity_key_name(index), base + mode)
        _add_key(obj, stored.DETAIL, base if head.fit.detail is None else base + head.fit.detail)
        stored.reset_identity(obj)
    for key_name, offsets in zip(model.expression_names, model.expressions, strict=True):
        _add_key(obj, key_name, base + offsets)

    obj.location = context.scene.cursor.location
    obj.scale = [1 / context.scene.unit_settings.scale_length] * 3
    for other in context.selected_objects:
        other.select_set(False)
    context.collection.objects.link(obj)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    return obj


def _mesh(head: Reconstruction, name: str, vertices: Floats) -> bpy.types.Mesh:
    model = head.model
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.loops.add(len(model.corner_vertices))
    mesh.polygons.add(len(model.polygon_sizes))
    mesh.vertices.foreach_set("co", flat_coordinates(vertices))
    mesh.loops.foreach_set("vertex_index", model.corner_vertices.astype(np.int32))
    mesh.polygons.foreach_set("loop_start", model.polygon_starts.astype(np.int32))
    mesh.polygons.foreach_set("material_index", np.array(SLOT_OF_PART, np.int32)[model.polygon_parts])
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    mesh.uv_layers.new(name="UVMap", do_init=False).uv.foreach_set("vector", model.corner_uvs.ravel())
    add_materials(mesh, head.textures)
    return mesh


def _add_key(obj: bpy.types.Object, name: str, vertices: Floats) -> None:
    key = obj.shape_key_add(name=name, from_mix=False)
    key.points.foreach_set("co", flat_coordinates(vertices))
    key.value = 0.0  # from Blender 5.0, a new key starts at 1
