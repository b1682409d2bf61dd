"""Marking skin to keep or to refill, and rebuilding the textures."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty

from ..core.errors import FaceReconError
from . import cameras, stored
from .boundary import NO_HEAD, SlowOperator, Status
from .job import Work
from .properties import core_settings

if TYPE_CHECKING:
    from ..core.result import Textures

KEEP, REFILL = "Keep photo", "Refill skin"  # vertex groups
_MODES = ("OBJECT", "PAINT_WEIGHT", "PAINT_TEXTURE")


def _has_photos(operator: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
    head = stored.active_head(context)
    reason = stored.model_obstacle(head, "UVs") if head else NO_HEAD
    operator.poll_message_set(reason or "This head was not made from photos")
    return not reason and bool(stored.record_of(head)["views"])


class FACERECON_OT_mark_skin(bpy.types.Operator):
    bl_idname = "facerecon.mark_skin"
    bl_label = "Mark Skin"
    bl_options = {"UNDO"}

    keep: BoolProperty(description="Mark what is kept from the photo", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        what = "the photo is kept, such as a tattoo" if properties.keep else "the skin is refilled"
        return f"Paint where {what}. Then click Update Skin"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _has_photos(cls, context)

    def execute(self, context: bpy.types.Context) -> Status:
        context.view_layer.objects.active = head = stored.active_head(context)
        groups, name = head.vertex_groups, KEEP if self.keep else REFILL
        groups.active = groups.get(name) or groups.new(name=name)
        bpy.ops.object.mode_set(mode="WEIGHT_PAINT")
        if context.area and context.area.type == "VIEW_3D":
            context.area.spaces.active.overlay.weight_paint_mode_opacity = 0.4
        return {"FINISHED"}


class FACERECON_OT_update_skin(SlowOperator, bpy.types.Operator):
    bl_idname = "facerecon.update_skin"
    bl_label = "Update Skin"
    bl_description = "Take skin and hair from the photos for the head as it is now. Your own strokes stay"
    modes = _MODES

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _has_photos(cls, context) and super().poll(context)

    def prepare(self, context: bpy.types.Context) -> Work:
        from ..core.pipeline import repaint
        from .live_fit import LiveFit
        from .whole import Whole

        head = stored.active_head(context)
        self._uid, live = head.session_uid, LiveFit(head)
        paths = [cameras.photo_path(head, view) for view in range(len(live.fit.views))]
        keep, refill = Whole(head).weights((KEEP, REFILL))[:, : live.model.skin_count]
        fit, settings = live.fit, core_settings(context)
        return lambda progress: repaint(paths, fit, settings, progress, keep - refill)

    def finish(self, context: bpy.types.Context, result: "Textures") -> None:
        from ..core.files.textures import texture_files
        from .hair import replace_hair
        from .materials import replace_textures, set_colours
        from .whole import Whole

        if not stored.is_head(head := stored.by_uid(self._uid)):
            raise FaceReconError("The head was deleted before its skin was ready.")
        whole = Whole(head)
        files = texture_files(whole.model, result)
        for obj, own in whole.pieces.items():
            set_colours(obj.data, result.vertex_colours[own])
        replace_textures([obj.data for obj in whole.pieces], head.name, files)
        replace_hair(head, result.hair)


CLASSES = (FACERECON_OT_mark_skin, FACERECON_OT_update_skin)
