"""A head's vertex colours and materials, with their textures packed into the .blend file."""

import zlib

import bpy
import numpy as np

from ..core.files.images import jpeg, png
from ..core.materials import MATERIALS, Material
from ..core.result import Textures

_SCATTER_METRES = 0.002
_COLOURS = "Color"
_ROLE, _CHECKSUM = "facerecon_texture", "facerecon_checksum"  # on our images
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
    images = _images(mesh, textures)
    _set_colours(mesh, textures)
    for look in MATERIALS:
        mesh.materials.append(_material(f"{mesh.name} {look.name}", look, images.get(look.texture or "")))


def replace_textures(mesh: bpy.types.Mesh, textures: Textures) -> None:
    """Put new textures in the materials. An image that the artist has painted on stays in the file."""
    images, replaced = _images(mesh, textures), set()
    _set_colours(mesh, textures)
    for slot, material in enumerate(mesh.materials):
        if not material or not material.node_tree:
            continue
        if material.users > 1:  # a duplicated head shares its materials
            mesh.materials[slot] = material = material.copy()
        for node in material.node_tree.nodes:
            if node.type == "TEX_IMAGE" and node.image and _ROLE in node.image:
                replaced.add(node.image)
                node.image = images[node.image[_ROLE]]
    for old in replaced:
        if old.is_dirty or not old.packed_file or _checksum(old) != old[_CHECKSUM]:
            old.use_fake_user = True
        elif not old.users:
            bpy.data.images.remove(old)


def _set_colours(mesh: bpy.types.Mesh, textures: Textures) -> None:
    layers = mesh.color_attributes
    if _COLOURS not in layers:
        layers.new(_COLOURS, "FLOAT_COLOR", "POINT")
        layers.active_color_name = layers.default_color_name = _COLOURS
    if layers[_COLOURS].domain == "POINT":
        rgba = np.pad(textures.vertex_colours.astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
        layers[_COLOURS].data.foreach_set("color_srgb", rgba.ravel())


def _images(mesh: bpy.types.Mesh, textures: Textures) -> dict[str, bpy.types.Image]:
    images = {
        "skin": packed_image(f"{mesh.name} skin", ".jpg", jpeg(textures.skin)),
        "parts": packed_image(f"{mesh.name} parts", ".png", png(textures.parts)),
    }
    for role, image in images.items():
        image[_ROLE], image[_CHECKSUM] = role, _checksum(image)
    return images


def _checksum(image: bpy.types.Image) -> str:
    return f"{zlib.crc32(image.packed_file.data):08x}"


def packed_image(name: str, suffix: str, content: bytes) -> bpy.types.Image:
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
