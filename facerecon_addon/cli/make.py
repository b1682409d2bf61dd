"""A head to its files."""

from pathlib import Path

from ..core.capture.take import Take
from ..core.files.obj import write_obj
from ..core.result import Reconstruction
from ..core.settings import ExportOptions


def write_head(head: Reconstruction, target: Path, options: ExportOptions, take: Take | None = None) -> None:
    if target.suffix.lower() == ".obj" and options.detail == "full" and not options.separate:
        write_obj(head, target)
    else:
        from ..blender.export.command import write_with_blender  # loading bpy takes a second

        write_with_blender(head, target, options, take)
