"""What the panel stores in the scene."""

from pathlib import Path

import bpy
from bpy.props import CollectionProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ..core.settings import TEXTURE_SIZES, Settings

# From 4.5, a path property must say that it takes Blender's // paths.
RELATIVE_PATHS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class FaceReconPhoto(bpy.types.PropertyGroup):
    filepath: StringProperty(
        name="Photo",
        description="A photo of the person",
        subtype="FILE_PATH",
        options=RELATIVE_PATHS,
    )


class FaceReconSettings(bpy.types.PropertyGroup):
    photos: CollectionProperty(type=FaceReconPhoto)
    active_photo: IntProperty(name="Photo", description="The photo that is shown")
    texture_size: EnumProperty(
        name="Texture",
        description="The width and height of the skin's texture",
        items=[(str(size), f"{size} px", f"{size} by {size} pixels") for size in TEXTURE_SIZES],
        default=str(Settings.texture_size),
    )


def settings_of(context: bpy.types.Context) -> FaceReconSettings:
    return context.scene.facerecon


def absolute(filepath: str) -> Path:
    return Path(bpy.path.abspath(filepath)).absolute()


def attach() -> None:
    bpy.types.Scene.facerecon = PointerProperty(type=FaceReconSettings)


def detach() -> None:
    del bpy.types.Scene.facerecon


CLASSES = (FaceReconPhoto, FaceReconSettings)
