"""The operators that make a head, and those that act on one."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..core.errors import FaceReconError
from ..core.settings import Progress, Settings
from . import cameras, stored, viewport
from .boundary import HeadOperator, SlowOperator, Status, reporting
from .job import Work
from .pin_tool import TOOL
from .properties import RELATIVE_PATHS, absolute, settings_of

if TYPE_CHECKING:
    from ..core.result import Reconstruction, Textures


def _core_settings(context: bpy.types.Context) -> Settings:
    return Settings(texture_size=int(settings_of(context).texture_size))


def _chosen_photos(context: bpy.types.Context, filepath: str) -> list[Path]:
    chosen = [filepath] if filepath else [photo.filepath for photo in settings_of(context).photos]
    if not chosen:
        raise FaceReconError("Choose a photo first.")
    return [absolute(each) for each in chosen]


def _start_pinning(context: bpy.types.Context) -> None:
    if context.area and context.area.type == "VIEW_3D":
        bpy.ops.wm.tool_set_by_id(name=TOOL)


class _NewHead(SlowOperator):
    head_name = ""  # or else the first photo's

    def finish(self, context: bpy.types.Context, result: "Reconstruction") -> None:
        from .head import add_head

        head = add_head(context, result, self.head_name or result.photos[0].stem)
        if self.options.is_invoke:
            viewport.present(context, head)
        for sentence in result.left_out:
            self.report({"WARNING"}, sentence)


class _FromPhoto(_NewHead):
    filepath: StringProperty(
        description="One photo to use instead of the panel's",
        subtype="FILE_PATH",
        options={"HIDDEN", "SKIP_SAVE"} | RELATIVE_PATHS,
    )


class FACERECON_OT_reconstruct(_FromPhoto, bpy.types.Operator):
    bl_idname = "facerecon.reconstruct"
    bl_label = "Reconstruct"
    bl_description = "Make a whole, textured head from the chosen photos"

    def prepare(self, context: bpy.types.Context) -> Work:
        paths, settings = _chosen_photos(context, self.filepath), _core_settings(context)

        def work(progress: Progress) -> "Reconstruction":
            from ..core.pipeline import reconstruct

            return reconstruct(paths, settings, progress)

        return work


class FACERECON_OT_try_sample(_NewHead, bpy.types.Operator):
    bl_idname = "facerecon.try_sample"
    bl_label = "Try the sample"
    bl_description = "Make a head from the sample portrait, an average of several faces"
    head_name = "Sample"

    def prepare(self, context: bpy.types.Context) -> Work:
        settings = _core_settings(context)

        def work(progress: Progress) -> "Reconstruction":
            from ..core.assets import asset_path
            from ..core.pipeline import reconstruct

            return reconstruct([asset_path("sample")], settings, progress)

        return work


class FACERECON_OT_fit_by_hand(_FromPhoto, bpy.types.Operator):
    bl_idname = "facerecon.fit_by_hand"
    bl_label = "Fit by Hand"
    bl_description = "For a face that is not found: start from the average head, and pin it onto the photo"

    def prepare(self, context: bpy.types.Context) -> Work:
        paths, settings = _chosen_photos(context, self.filepath), _core_settings(context)
        path = paths[min(settings_of(context).active_photo, len(paths) - 1)]

        def work(progress: Progress) -> "Reconstruction":
            from ..core.pipeline import blank_head

            return blank_head(path, settings)

        return work

    def finish(self, context: bpy.types.Context, result: "Reconstruction") -> None:
        super().finish(context, result)
        record = stored.record_of(context.object)
        unpinned = {"identity": record["identity"], "views": record["views"]}
        stored.update_record(
            context.object, {"pinning": {"unpinned": unpinned, "pins": [], "detected": False}}
        )
        cameras.match_camera(context, context.object, 0)
        _start_pinning(context)


class FACERECON_OT_update_skin(SlowOperator, bpy.types.Operator):
    bl_idname = "facerecon.update_skin"
    bl_label = "Update Skin"
    bl_description = "Take the skin from the photos for the head as it is now. A painted texture is kept"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not stored.active_head(context):
            cls.poll_message_set("Select a FaceRecon head")
            return False
        return super().poll(context)

    def prepare(self, context: bpy.types.Context) -> Work:
        from ..core.pipeline import repaint
        from .live_fit import LiveFit

        self._uid, fit = context.object.session_uid, LiveFit(context.object).fit
        paths = [cameras.photo_path(context.object, view) for view in range(len(fit.views))]
        settings = _core_settings(context)
        return lambda progress: repaint(paths, fit, settings, progress)

    def finish(self, context: bpy.types.Context, result: "Textures") -> None:
        from .materials import replace_textures

        head = next((obj for obj in bpy.data.objects if obj.session_uid == self._uid), None)
        if not head or len(head.data.vertices) != len(result.vertex_colours):
            raise FaceReconError("The head was deleted or edited before its skin was ready.")
        replace_textures(head.data, result)


class FACERECON_OT_reset_identity(HeadOperator, bpy.types.Operator):
    bl_idname = "facerecon.reset_identity"
    bl_label = "Reset to fit"
    bl_description = "Return the identity sliders to the values fitted to the photos"

    def execute(self, context: bpy.types.Context) -> Status:
        stored.reset_identity(context.object)
        return {"FINISHED"}


class FACERECON_OT_set_expression(HeadOperator, bpy.types.Operator):
    bl_idname = "facerecon.set_expression"
    bl_label = "Set Expression"

    neutral: BoolProperty(description="Take off every expression", options={"SKIP_SAVE"})
    view: IntProperty(description="The photo whose expression is put on", min=0, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return "Take off every expression" if properties.neutral else "Put on the photo's expression"

    def execute(self, context: bpy.types.Context) -> Status:
        with reporting(self):
            view = stored.view_of(context.object, self.view)
            stored.set_expression(context.object, {} if self.neutral else view["expression"])
            return {"FINISHED"}
        return {"CANCELLED"}


class FACERECON_OT_match_camera(HeadOperator, bpy.types.Operator):
    bl_idname = "facerecon.match_camera"
    bl_label = "Match camera"
    bl_description = (
        "Look through this photo's camera, with the photo over the head. "
        "It becomes the scene's camera, and the photo's size the render size"
    )

    view: IntProperty(description="Which of the head's photos", min=0, options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> Status:
        with reporting(self):
            cameras.match_camera(context, context.object, self.view)
            return {"FINISHED"}
        return {"CANCELLED"}


class FACERECON_OT_start_pins(HeadOperator, bpy.types.Operator):
    bl_idname = "facerecon.start_pins"
    bl_label = "Pins"
    bl_description = "Drag points of the head to where they belong in the photo. Right-click removes a pin"

    def execute(self, context: bpy.types.Context) -> Status:
        with reporting(self):
            cameras.match_camera(context, context.object, max(cameras.matched_view(context), 0))
            _start_pinning(context)
            return {"FINISHED"}
        return {"CANCELLED"}


CLASSES = (
    FACERECON_OT_reconstruct,
    FACERECON_OT_try_sample,
    FACERECON_OT_fit_by_hand,
    FACERECON_OT_update_skin,
    FACERECON_OT_reset_identity,
    FACERECON_OT_set_expression,
    FACERECON_OT_match_camera,
    FACERECON_OT_start_pins,
)
