"""A head to its files."""

from pathlib import Path

from ..core.brought import BroughtHead
from ..core.capture.take import Take
from ..core.files.coloured_obj import write_coloured_obj
from ..core.files.obj import write_obj
from ..core.result import Reconstruction
from ..core.settings import ExportOptions


def write_head(
    head: Reconstruction | BroughtHead, target: Path, options: ExportOptions, take: Take | None = None
) -> None:
    if isinstance(head, BroughtHead):
        _write_brought(head, target)
    elif target.suffix.lower() == ".obj" and options.detail == "full" and not options.separate:
        write_obj(head, target)
    else:
        from ..blender.export.command import write_with_blender  # loading bpy takes a second

        write_with_blender(head, target, options, take)


def _write_brought(head: BroughtHead, target: Path) -> None:
    if target.suffix.lower() == ".obj":
        write_coloured_obj(head, target)
    else:
        from ..blender.export.brought import write_brought

        write_brought(head, target)
