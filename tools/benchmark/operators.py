"""The time of each of the add-on's operators, from a script."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import bpy

from facerecon_addon import blender
from facerecon_addon.blender import stored
from facerecon_addon.blender.live_fit import LiveFit
from facerecon_addon.core.fitting.pins import Pin
from facerecon_addon.core.shape_names import ARKIT

from .. import datasets
from .report import print_table
from .speed import seconds


def _pin_step() -> Callable[[], None]:
    """One step of a drag, until Blender has the new mesh."""
    live, steps = LiveFit(bpy.context.object), count()
    x, y = stored.view_of(live.head, 0)["landmarks_px"][8]
    chin = (int(live.model.landmarks[8]),) * 3

    def step() -> None:
        live.follow((Pin(0, chin, (1, 0, 0), (x, y + next(steps))),), 0, iterations=3)
        bpy.context.view_layer.update()

    return step


def _slide() -> None:
    bpy.context.object.data.shape_keys.key_blocks["Head width"].value = time.time() % 1
    bpy.context.view_layer.update()


def _let_go() -> None:
    _slide()
    bpy.ops.facerecon.refit()


def _minute_of_csv(path: Path) -> str:
    rows = (f"10:00:{n // 60:02}:{n % 60:02}.000," + ",".join([f"{n % 97 / 200}"] * 53) for n in range(3600))
    path.write_text("\n".join([",".join(["Timecode", *ARKIT, "HeadYaw"]), *rows]))
    return str(path)


def run(work: Path) -> None:
    photo = datasets.london_photos(datasets.london_people(training=False)[0], datasets.NEUTRAL)[0]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    blender.register()
    ops, identity = bpy.ops.facerecon, str(work / "identity.json")
    times = {
        "Random Head": seconds(ops.random_head),
        "Fit by Hand": seconds(partial(ops.fit_by_hand, filepath=str(photo))),
    }
    times["Reconstruct"] = seconds(partial(ops.reconstruct, filepath=str(photo)), 5)
    times["One step of a slider"] = seconds(_slide, 21)
    times["Refit, when it is let go"] = seconds(_let_go)
    times["Update Skin"] = seconds(ops.update_skin)
    times["Match camera"] = seconds(ops.match_camera, 1)
    times["One step of a pin's drag"] = seconds(_pin_step(), 21)
    for suffix in ("glb", "fbx", "usdz", "obj", "stl"):
        times[f"Export .{suffix}"] = seconds(partial(ops.export, filepath=str(work / f"head.{suffix}")))
    for label, once in {
        "Save Identity": partial(ops.save_identity, filepath=identity),
        "Load Identity": partial(ops.load_identity, filepath=identity),
        "Save Textures": partial(ops.save_textures, directory=str(work)),
        "Portrait": ops.add_studio,
        "Add Visemes": ops.add_visemes,
        "Add Rig": ops.add_rig,
        "Separate Eyes and Teeth": ops.separate_parts,
        "Apply Identity": ops.apply_identity,
        "Animate from a minute of CSV": partial(ops.capture, filepath=_minute_of_csv(work / "take.csv")),
        "Export .glb with that minute": partial(ops.export, filepath=str(work / "take.glb")),
    }.items():
        times[label] = seconds(once, 1)
    blender.unregister()
    print_table("Operators", ["", "seconds"], ([label, f"{each:.3f}"] for label, each in times.items()))
