"""The FaceRecon tab of the 3D view's sidebar."""

import textwrap

import bpy

from . import stored
from .cameras import matched_view
from .job import Job
from .photo_list import TAB
from .properties import absolute, settings_of
from .thumbnails import thumbnail

_LEADING_SLIDERS = 8
_PIXELS_PER_LETTER = 7.5


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class HeadPanel(Sidebar):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return stored.active_head(context) is not None


def paragraph(context: bpy.types.Context, layout: bpy.types.UILayout, text: str) -> None:
    letters = (context.region.width / context.preferences.system.ui_scale - 50) / _PIXELS_PER_LETTER
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(letters), 12)):
        column.label(text=line, translate=False)


def _sliders(layout: bpy.types.UILayout, keys: list[bpy.types.ShapeKey]) -> None:
    column = layout.column(align=True)
    for key in keys:
        column.prop(key, "value", text=key.name, slider=True, translate=False)


class FACERECON_PT_photo(Sidebar, bpy.types.Panel):
    bl_label = "Photo"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, settings_of(context)
        row = layout.row(align=True)
        row.operator("facerecon.choose_photos", icon="FILEBROWSER")
        box = layout.box()
        if settings.photos:
            row.operator("facerecon.choose_photos", text="", icon="ADD").add = True
            row.operator("facerecon.remove_photo", text="", icon="REMOVE")
            photo = settings.photos[min(settings.active_photo, len(settings.photos) - 1)]
            preview = thumbnail(absolute(photo.filepath))
            if isinstance(preview, str):
                box.alert = True
                paragraph(context, box, preview)
            else:
                box.template_icon(preview, scale=8)
            if len(settings.photos) > 1:
                layout.template_list(
                    "FACERECON_UL_photos", "", settings, "photos", settings, "active_photo", rows=2
                )
        else:
            paragraph(context, box, "Choose a photo, or drop one here.")

        layout.prop(settings, "texture_size")
        action = layout.row()
        action.scale_y = 1.5
        if Job.running:
            action.progress(factor=Job.running.share, text=Job.running.stage)
            layout.label(text="Esc to cancel")
        elif settings.photos:
            action.operator("facerecon.reconstruct", icon="USER")
            row = layout.row(align=True)
            row.operator("facerecon.fit_by_hand")
            row.operator("facerecon.try_sample")
        else:
            action.operator("facerecon.try_sample", icon="USER")


class FACERECON_PT_fit(HeadPanel, bpy.types.Panel):
    bl_label = "Fit"

    def draw(self, context: bpy.types.Context) -> None:
        layout, record, matched = (
            self.layout,
            stored.record_of(context.object),
            matched_view(context),
        )
        for sentence in record["left_out"]:
            box = layout.box()
            box.alert = True
            paragraph(context, box, sentence)
        column = layout.column(align=True)
        for index, view in enumerate(record["views"]):
            text = view["photo"] if len(record["views"]) > 1 else "Match camera"
            column.operator(
                "facerecon.match_camera",
                text=text,
                icon="CAMERA_DATA",
                depress=index == matched,
                translate=False,
            ).view = index
        row = layout.row(align=True)
        row.operator("facerecon.start_pins", icon="PINNED")
        if "pinning" in record:
            row.operator("facerecon.remove_pins")
            layout.prop(context.object.data, "facerecon_rigidity")
        layout.operator("facerecon.update_skin", icon="FILE_REFRESH")


class FACERECON_PT_identity(HeadPanel, bpy.types.Panel):
    bl_label = "Identity"

    def draw(self, context: bpy.types.Context) -> None:
        keys = stored.identity_keys(context.object)
        self.layout.operator("facerecon.reset_identity", icon="LOOP_BACK")
        detail = context.object.data.shape_keys.key_blocks.get(stored.DETAIL)
        _sliders(self.layout, ([detail] if detail else []) + keys[:_LEADING_SLIDERS])
        header, body = self.layout.panel("facerecon_finer", default_closed=True)
        header.label(text="Finer Sliders")
        if body:
            _sliders(body, keys[_LEADING_SLIDERS:])


class FACERECON_PT_expression(HeadPanel, bpy.types.Panel):
    bl_label = "Expression"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        row = self.layout.row(align=True)
        row.operator("facerecon.set_expression", text="As in Photo").view = max(matched_view(context), 0)
        row.operator("facerecon.set_expression", text="Neutral").neutral = True
        _sliders(self.layout, stored.expression_keys(context.object))


CLASSES = (FACERECON_PT_photo, FACERECON_PT_fit, FACERECON_PT_identity, FACERECON_PT_expression)
