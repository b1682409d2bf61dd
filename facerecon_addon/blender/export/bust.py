"""A head as one closed solid on a flat base, for printing."""

import bmesh
import bpy
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...core.model.morphable import Part
from ..meshes import clear_keys, read
from ..separate import keep_vertices
from ..whole import Whole
from .reduce import drop_loose_strands

# Metres.
VOXELS = {"full": 0.001, "medium": 0.0018, "low": 0.003}
_HAIR_THICKNESS, _PLINTH = 0.012, 0.004


def make_bust(whole: Whole, detail: str) -> bpy.types.Object:
    solid, graph = bmesh.new(), bpy.context.evaluated_depsgraph_get
    outside = whole.model.vertices_of(Part.SKIN, Part.SOCKET, Part.EYE, Part.CORNEA)
    for obj, own in whole.pieces.items():
        clear_keys(obj)
        keep_vertices(obj.data, np.isin(own, outside))
        solid.from_mesh(obj.data)
    lowest = min(vertex.co.z for vertex in solid.verts) - _PLINTH
    skirt = bmesh.ops.extrude_edge_only(solid, edges=[edge for edge in solid.edges if edge.is_boundary])[
        "geom"
    ]
    for vertex in (each for each in skirt if isinstance(each, bmesh.types.BMVert)):
        vertex.co.z = lowest
    bmesh.ops.holes_fill(solid, edges=solid.edges)
    for obj in whole.hair:
        clear_keys(obj)
        obj.modifiers.clear()
        drop_loose_strands(obj.data)
        obj.modifiers.new("Solidify", "SOLIDIFY").thickness = _HAIR_THICKNESS
        solid.from_object(obj, graph())
    bust = bpy.data.objects.new(whole.head.name, bpy.data.meshes.new(whole.head.name))
    solid.to_mesh(bust.data)
    solid.free()
    bpy.context.scene.collection.objects.link(bust)
    bust.modifiers.new("Remesh", "REMESH").voxel_size = VOXELS[detail]
    bust.data = mesh = bpy.data.meshes.new_from_object(bust.evaluated_get(graph()))
    bust.modifiers.clear()

    # Hollows inside the head and crumbs beside it go.
    edges = read(mesh.edges, "vertices", 2, np.int32).T
    _, labels = connected_components(
        sparse.coo_matrix((np.ones(edges.shape[1]), edges), [len(mesh.vertices)] * 2)
    )
    keep_vertices(mesh, labels == np.bincount(labels).argmax())
    bust.location.z = -lowest
    return bust
