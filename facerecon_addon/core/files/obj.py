"""Writes a head as Wavefront OBJ, with its materials, textures and result JSON."""

import re
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from ..materials import MATERIALS, SLOT_OF_PART, Material
from ..model.morphable import MorphableModel
from ..result import Reconstruction
from .atomic import staged
from .images import jpeg, png
from .record import write_record


def write_obj(head: Reconstruction, target: Path) -> None:
    stem = _one_word(target.stem)
    textures = {"skin": f"{stem}_skin.jpg", "parts": f"{stem}_parts.png"}
    library = "".join(_material(material, textures) for material in MATERIALS)
    vertices = _lines("v %.6f %.6f %.6f\n", head.neutral)
    with staged(target) as path:
        path.write_bytes(f"mtllib {stem}.mtl\no {stem}\n{vertices}{_topology(head.model)}".encode())
        path.with_name(f"{stem}.mtl").write_bytes(library.encode())
        path.with_name(textures["skin"]).write_bytes(jpeg(head.textures.skin))
        path.with_name(textures["parts"]).write_bytes(png(head.textures.parts))
        write_record(head, path.with_suffix(".json"), textures["skin"])


def _one_word(name: str) -> str:
    """A name that OBJ and MTL read as one file name. Different names stay different."""
    word = re.sub(r"[^\w.-]|^-", "_", name)
    return word if word == name else f"{word}_{zlib.crc32(ascii(name).encode()):08x}"


def _lines(template: str, rows: np.ndarray) -> str:
    return template * len(rows) % tuple(rows.ravel().tolist())


@cache
def _topology(model: MorphableModel) -> str:
    uvs, uv_index = np.unique(model.corner_uvs @ [1, 1j], return_inverse=True)
    corners = _lines("%d/%d\n", np.column_stack([model.corner_vertices, uv_index]) + 1).split()
    lines, current = ["s 1"], None
    polygons = (model.polygon_starts, model.polygon_sizes, model.polygon_parts)
    for start, size, part in np.column_stack(polygons).tolist():
        if SLOT_OF_PART[part] != current:
            current = SLOT_OF_PART[part]
            lines.append(f"usemtl {_name(MATERIALS[current])}")
        lines.append("f " + " ".join(corners[start : start + size]))
    return _lines("vt %.6f %.6f\n", np.column_stack([uvs.real, uvs.imag])) + "\n".join(lines) + "\n"


def _name(material: Material) -> str:
    return material.name.replace(" ", "_")


def _material(material: Material, textures: dict[str, str]) -> str:
    lines = [
        f"newmtl {_name(material)}",
        "Kd 1 1 1" if material.texture else "Kd 0 0 0",
        "Ks" + f" {material.specular}" * 3,
        f"Ns {1000 * (1 - material.roughness) ** 2:.0f}",
        f"d {material.opacity}",
        "illum 2",
    ]
    if material.texture:
        maps = ("map_Kd", "map_d") if material.cut_out else ("map_Kd",)
        lines += [f"{name} {textures[material.texture]}" for name in maps]
    return "\n".join(lines) + "\n\n"
