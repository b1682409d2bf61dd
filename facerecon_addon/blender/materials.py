"""A head's materials, with their textures packed into the .blend file."""

import bpy

from ..core.files.images import parts_png, skin_jpeg
from ..core.materials import MATERIALS, Material
from ..core.result import Textures

_SCATTER_METRES = 0.002
# Solid shading knows no textures by default. Linear RGBA.
_SOLID_COLOURS = {
    "Skin": (0.62, 0.45, 0.38, 1.0),
    "Mouth": (0.7, 0.6, 0.55, 1.0),
    "Eyes": (0.8, 0.8, 0.8, 1.0),
    "Cornea": (0.0, 0.0, 0.0, 0.25),
    "Eye shells": (0.0, 0.0, 0.0, 0.0),
    "Lashes": (0.0, 0.0, 0.0, 0.15),
}


def add_materials(mesh: bpy.types.Mesh, textures: Textures) -> None:
    images = {
        "skin": _packed(f"{mesh.name} skin", ".jpg", skin_jpeg(textures.skin)),
        "parts": _packed(f"{mesh.name} parts", ".png", parts_png(textures.parts)),
    }
    for look in MATERIALS:
        mesh.materials.append(_material(f"{mesh.name} {look.name}", look, images.get(look.texture or "")))


def _packed(name: str, suffix: str, content: bytes) -> bpy.types.Image:
    image = bpy.data.images.new(name, 1, 1, alpha=True)
    # Where Blender writes it, should the artist unpack it.
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{suffix}"
    image.pack(data=content, data_len=len(content))
    image.source = "FILE"
    return image


def _material(name: str, look: Material, image: bpy.types.Image | None) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    material.diffuse_color, material.roughness = _SOLID_COLOURS[look.name], look.roughness
    material.surface_render_method = "BLENDED" if look.opacity < 1 else "DITHERED"
    tree = material.node_tree
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    for socket, value in {
        "Base Color": (1, 1, 1, 1),
        "Roughness": look.roughness,
        "Metallic": look.metallic,
        "Alpha": look.opacity,
        "Specular IOR Level": look.specular,
        "Subsurface Weight": look.subsurface,
        "Subsurface Scale": _SCATTER_METRES,
    }.items():
        inputs[socket].default_value = value
    if image:
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image, texture.location, texture.extension = image, (-500, 300), "EXTEND"
        tree.nodes.active = texture
        tree.links.new(texture.outputs["Color"], inputs["Base Color"])
        if look.cut_out:
            tree.links.new(texture.outputs["Alpha"], inputs["Alpha"])
    return material
