"""The result JSON: what was fitted. A head in Blender carries the same record."""

import json
from pathlib import Path
from typing import Any

from ..result import Reconstruction

FORMAT_VERSION = 1


def to_record(head: Reconstruction, skin_texture: str | None = None) -> dict[str, Any]:
    """`skin_texture` is the texture's file name, where it is a file of its own."""
    views = [
        {
            "photo": head.photo_names[index],
            "camera": {
                "world_to_camera": view.camera.world_to_camera.round(8).tolist(),
                "focal_px": round(view.camera.focal_px, 3),
                "size_px": list(view.camera.size_px),
            },
            "expression": dict(zip(head.model.expression_names, view.expression.round(5).tolist(), strict=True)),
            "landmarks_px": head.landmarks_px(index).round(2).tolist(),
        }
        for index, view in enumerate(head.fit.views)
    ]
    return {
        "format_version": FORMAT_VERSION,
        "model": head.model.name,
        "identity": head.fit.identity.round(6).tolist(),
        "skin_texture": skin_texture,
        "views": views,
    }


def write_record(head: Reconstruction, path: Path, skin_texture: str | None = None) -> None:
    path.write_text(json.dumps(to_record(head, skin_texture)), encoding="utf-8")
