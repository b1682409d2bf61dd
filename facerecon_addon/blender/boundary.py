"""What all operators share: the error boundary, and work that runs beside the interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import bpy

from ..core.errors import FaceReconError
from . import stored
from .job import Job, Work

Status = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]
_POLL_SECONDS = 0.05


@contextmanager
def reporting(operator: Any) -> Iterator[None]:
    """The one boundary where a failure becomes a message. The code after it runs only then."""
    try:
        yield
    except FaceReconError as error:
        operator.report({"ERROR"}, str(error))


def _redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


class HeadOperator:
    """Acts on the active head."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a FaceRecon head, in Object Mode")
        return stored.active_head(context) is not None and context.mode == "OBJECT"


class SlowOperator:
    """From a script it blocks; from a button it runs beside the interface until done or cancelled."""

    bl_options = {"UNDO"}

    prepare: Callable[[bpy.types.Context], Work]
    finish: Callable[[bpy.types.Context, Any], None]  # the only step that changes the scene

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("FaceRecon is at work" if Job.running else "Switch to Object Mode first")
        return not Job.running and context.mode == "OBJECT"

    def execute(self, context: bpy.types.Context) -> Status:
        with reporting(self):
            self.finish(context, Job(self.prepare(context)).future.result())
            return {"FINISHED"}
        return {"CANCELLED"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Status:
        with reporting(self):
            self._job = Job.running = Job(self.prepare(context))
            self._shown = -1.0
            self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> Status:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not self._job.future.done():
            if self._shown != self._job.share:  # a redraw takes time from the job
                self._shown = self._job.share
                _redraw(context)
            return {"PASS_THROUGH"}
        self.cancel(context)
        with reporting(self):
            result = self._job.future.result()
            if context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
            self.finish(context, result)
            return {"FINISHED"}
        return {"CANCELLED"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._job.abandon()
        context.window_manager.event_timer_remove(self._timer)
        _redraw(context)
