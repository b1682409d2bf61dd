"""Builds the Blender object of a reconstruction."""

import bpy
import numpy as np

from ..core.files.record import to_record
from ..core.files.textures import texture_files
from ..core.materials import MATERIALS, SLOT_OF_PART
from ..core.result import Reconstruction
from ..core.rigging.regions import regions_of
from . import stored
from .hair import add_hair
from .materials import add_materials, set_colours
from .meshes import new_mesh, set_key
from .refit import refit
from .sliders import add_named_sliders
from .whole import Whole


def add_head(
    context: bpy.types.Context, head: Reconstruction, name: str, sliders: bool = True
) -> bpy.types.Object:
    """Add a head at the 3D cursor, selected. Without `sliders`, its identity is baked in."""
    model, files = head.model, texture_files(head.model, head.textures)
    base = model.mean if sliders else head.neutral
    mesh = new_mesh(name, base, model.polygon_sizes, model.corner_vertices, model.corner_uvs)
    mesh.polygons.foreach_set("material_index", np.array(SLOT_OF_PART, np.int32)[model.polygon_parts])
    set_colours(mesh, head.textures.vertex_colours)
    add_materials(mesh, mesh.name, MATERIALS, files)
    obj = bpy.data.objects.new(name, mesh)
    stored.update_record(obj, to_record(head) | {"paths": [str(path.absolute()) for path in head.photos]})
    obj.shape_key_add(name="Basis", from_mix=False)
    if sliders:
        for index, mode in enumerate(model.identity):
            set_key(obj, stored.identity_key_name(index), base + mode)
        set_key(obj, stored.DETAIL, base if head.fit.detail is None else base + head.fit.detail)
        stored.reset_identity(obj)
    whole = Whole(obj)
    if sliders:
        add_named_sliders(whole)
    refit(whole, head.neutral)
    whole.set_groups(regions_of(model))

    obj.location = context.scene.cursor.location
    obj.scale = [1 / context.scene.unit_settings.scale_length] * 3
    for other in context.selected_objects:
        other.select_set(False)
    context.collection.objects.link(obj)
    if head.textures.hair:
        add_hair(obj, head.textures.hair, files["hair"])
    for each in (obj, *stored.followers(obj)):
        each.select_set(True)
    context.view_layer.objects.active = obj
    return obj
