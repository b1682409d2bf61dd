"""Photos to a head's files."""

from collections.abc import Sequence
from pathlib import Path

from ..core.capture.take import Take
from ..core.files.obj import write_obj
from ..core.pipeline import reconstruct
from ..core.settings import ExportOptions, Settings


def make_head(
    photos: Sequence[Path], target: Path, settings: Settings, options: ExportOptions, take: Take | None = None
) -> tuple[str, ...]:
    """Returns a sentence for each photo that was left out."""
    head = reconstruct(photos, settings)
    if target.suffix.lower() == ".obj" and options.detail == "full" and not options.separate:
        write_obj(head, target)
    else:
        from ..blender.export.command import write_with_blender  # loading bpy takes a second

        write_with_blender(head, target, options, take)
    return head.left_out
