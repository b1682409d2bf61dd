"""What the panel stores in the scene."""

from pathlib import Path

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core.settings import TEXTURE_SIZES, Settings
from . import stored

# From 4.5, a path property must say that it takes Blender's // paths.
RELATIVE_PATHS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class FaceReconPhoto(bpy.types.PropertyGroup):
    filepath: StringProperty(
        name="Photo",
        description="A photo of the person",
        subtype="FILE_PATH",
        options=RELATIVE_PATHS,
    )
    image: PointerProperty(
        name="Image", description="An image of this file, instead of a path", type=bpy.types.Image
    )
    face: IntProperty(name="Face", description="Which face, counted from the largest", default=1, min=1)


class FaceReconSettings(bpy.types.PropertyGroup):
    photos: CollectionProperty(type=FaceReconPhoto)
    active_photo: IntProperty(name="Photo", description="The photo that is shown")
    texture_size: EnumProperty(
        name="Texture",
        description="The width and height of the skin's texture",
        items=[(str(size), f"{size} px", f"{size} by {size} pixels") for size in TEXTURE_SIZES],
        default=str(Settings.texture_size),
    )
    delight: FloatProperty(
        name="Remove Light",
        description="How much of the photo's shading, highlights and colour cast is taken out of the skin",
        default=Settings.delight,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    seed: IntProperty(
        name="Seed", description="The same seed gives the same random head", min=0, options=set()
    )
    export_format: EnumProperty(
        name="Format",
        description="The kind of file that Export writes",
        items=[
            ("glb", "GLB", "glTF in one file, for the web and most engines"),
            ("fbx_unity", "FBX for Unity", "In metres, with OpenGL's normal map"),
            (
                "fbx_unreal",
                "FBX for Unreal",
                "In centimetres, with smoothing groups and DirectX's normal map",
            ),
            ("usdz", "USDZ", "For Apple's AR and USD pipelines"),
            ("obj", "OBJ", "The neutral head, with its textures beside it"),
            ("stl", "STL Bust", "One watertight solid in millimetres, for printing"),
        ],
        options=set(),
    )
    export_detail: EnumProperty(
        name="Detail",
        description="How many triangles the exported head has",
        items=[
            ("full", "Full", "Every polygon"),
            ("medium", "Medium", "About 10,000 triangles, with the same UVs and shapes"),
            ("low", "Low", "About 3,000 triangles, with the same UVs and shapes"),
        ],
        options=set(),
    )
    export_rig: BoolProperty(
        name="Rig",
        description="Export with bones, even if the head has none yet",
        default=True,
        options=set(),
    )


def settings_of(context: bpy.types.Context) -> FaceReconSettings:
    return context.scene.facerecon


def shown_photo(context: bpy.types.Context) -> FaceReconPhoto | None:
    settings = settings_of(context)
    return settings.photos[min(settings.active_photo, len(settings.photos) - 1)] if settings.photos else None


def core_settings(context: bpy.types.Context) -> Settings:
    settings = settings_of(context)
    return Settings(texture_size=int(settings.texture_size), delight=settings.delight)


def absolute(filepath: str) -> Path:
    return Path(bpy.path.abspath(filepath)).absolute()


def _hair_shows(head: bpy.types.Object) -> bool:
    return bool((hair := stored.part_of(head, "hair")) and not hair.hide_render)


def _show_hair(head: bpy.types.Object, shown: bool) -> None:
    if hair := stored.part_of(head, "hair"):
        hair.hide_render = hair.hide_viewport = not shown


def attach() -> None:
    bpy.types.Object.facerecon_hair = BoolProperty(
        name="Hair Mesh",
        description="Show the hair mesh in the viewport, in renders and in exports",
        get=_hair_shows,
        set=_show_hair,
        options=set(),
    )
    bpy.types.Scene.facerecon = PointerProperty(type=FaceReconSettings)


def detach() -> None:
    del bpy.types.Scene.facerecon, bpy.types.Object.facerecon_hair


CLASSES = (FaceReconPhoto, FaceReconSettings)
