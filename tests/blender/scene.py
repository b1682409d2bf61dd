"""Reading the open scene."""

import bpy
import numpy as np


def evaluated(obj):
    """The vertices (V, 3) in the world, with shape keys applied."""
    obj = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    flat = np.empty(3 * len(obj.data.vertices), np.float32)
    obj.data.vertices.foreach_get("co", flat)
    matrix = np.array(obj.matrix_world)
    return flat.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def upright(vertices):
    """Core vertices as Blender should show them: Z up, facing -Y."""
    return vertices[:, [0, 2, 1]] * [1, -1, 1]


def datablocks():
    kinds = (
        bpy.data.objects,
        bpy.data.meshes,
        bpy.data.materials,
        bpy.data.images,
        bpy.data.cameras,
        bpy.data.shape_keys,
        bpy.data.actions,
    )
    return [sorted(kind.keys()) for kind in kinds]
