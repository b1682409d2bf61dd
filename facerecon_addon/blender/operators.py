"""The operators that make a head and set its sliders."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ..core.errors import FaceReconError
from ..core.settings import Settings
from . import stored, viewport
from .job import Job
from .properties import RELATIVE_PATHS, absolute, settings_of

if TYPE_CHECKING:
    from ..core.result import Reconstruction

_POLL_SECONDS = 0.05


@contextmanager
def reporting(operator: bpy.types.Operator) -> Iterator[None]:
    """The one boundary where a failure becomes a message. The code after it runs only then."""
    try:
        yield
    except FaceReconError as error:
        operator.report({"ERROR"}, str(error))


def redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


class _Reconstruct:
    """From a script it blocks; from a button it runs beside the interface until done or cancelled."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if Job.running:
            cls.poll_message_set("A head is being made")
        elif context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode first")
        return not Job.running and context.mode == "OBJECT"

    def filepaths(self, context: bpy.types.Context) -> list[str]:
        """The photos; none means the sample."""
        return []

    def _start(self, context: bpy.types.Context) -> Job:
        paths = [absolute(filepath) for filepath in self.filepaths(context)]
        size = int(settings_of(context).texture_size)
        self._name = paths[0].stem if paths else "Sample"

        def work(progress: Callable[[float, str], None]) -> "Reconstruction":
            from ..core.assets import asset_path
            from ..core.pipeline import reconstruct

            return reconstruct(paths or [asset_path("sample")], Settings(texture_size=size), progress)

        return Job(work)

    def _add(self, context: bpy.types.Context, job: Job) -> bpy.types.Object:
        head = job.future.result()
        from .head import add_head

        return add_head(context, head, self._name)

    def execute(self, context: bpy.types.Context) -> set[str]:
        with reporting(self):
            self._add(context, self._start(context))
            return {"FINISHED"}
        return {"CANCELLED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        with reporting(self):
            self._job = Job.running = self._start(context)
            self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC" or self._job.cancelled:
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        redraw(context)
        if not self._job.future.done():
            return {"PASS_THROUGH"}
        self.cancel(context)
        with reporting(self):
            self._job.future.result()
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            viewport.present(context, self._add(context, self._job))
            return {"FINISHED"}
        return {"CANCELLED"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._job.abandon()
        context.window_manager.event_timer_remove(self._timer)
        redraw(context)


class FACERECON_OT_reconstruct(_Reconstruct, bpy.types.Operator):
    bl_idname = "facerecon.reconstruct"
    bl_label = "Reconstruct"
    bl_description = "Make a whole, textured head from the chosen photos"

    filepath: StringProperty(
        description="One photo to use instead of the panel's",
        subtype="FILE_PATH",
        options={"HIDDEN", "SKIP_SAVE"} | RELATIVE_PATHS,
    )

    def filepaths(self, context: bpy.types.Context) -> list[str]:
        chosen = [self.filepath] if self.filepath else [p.filepath for p in settings_of(context).photos]
        if not chosen:
            raise FaceReconError("Choose a photo first.")
        return chosen


class FACERECON_OT_try_sample(_Reconstruct, bpy.types.Operator):
    bl_idname = "facerecon.try_sample"
    bl_label = "Try the sample"
    bl_description = "Make a head from the sample portrait, an average of several faces"


class HeadOperator:
    """Acts on the active head."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a FaceRecon head, in Object Mode")
        return stored.active_head(context) is not None and context.mode == "OBJECT"


class FACERECON_OT_reset_identity(HeadOperator, bpy.types.Operator):
    bl_idname = "facerecon.reset_identity"
    bl_label = "Reset to fit"
    bl_description = "Return the identity sliders to the values fitted to the photos"

    def execute(self, context: bpy.types.Context) -> set[str]:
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

    def execute(self, context: bpy.types.Context) -> set[str]:
        with reporting(self):
            view = stored.view_of(context.object, self.view)
            stored.set_expression(context.object, {} if self.neutral else view["expression"])
            return {"FINISHED"}
        return {"CANCELLED"}


CLASSES = (
    FACERECON_OT_reconstruct,
    FACERECON_OT_try_sample,
    FACERECON_OT_reset_identity,
    FACERECON_OT_set_expression,
)
