"""Time through each interface, and against eos where it is installed."""

import importlib.util
import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import bpy
from PIL import Image

from facerecon_addon import blender
from facerecon_addon.blender import stored
from facerecon_addon.blender.live_fit import LiveFit
from facerecon_addon.core.fitting.pins import Pin
from facerecon_addon.core.pipeline import reconstruct

from .. import datasets
from .report import fit_of, print_table

_BATCH = 30


def _seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _command(*arguments: object) -> None:
    command = [Path(sys.executable).with_name("facerecon"), *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def _pin_step() -> Callable[[], None]:
    """One step of a drag, until Blender has the new mesh."""
    bpy.ops.facerecon.match_camera()
    live, steps = LiveFit(bpy.context.object), count()
    x, y = stored.view_of(live.head, 0)["landmarks_px"][8]
    chin = (int(live.model.landmarks[8]),) * 3

    def step() -> None:
        live.follow((Pin(0, chin, (1, 0, 0), (x, y + next(steps))),), 0, iterations=3)
        bpy.context.view_layer.update()

    return step


def run(work: Path) -> None:
    people = datasets.london_people(training=False)[:_BATCH]
    five = datasets.london_photos(people[0], datasets.NEUTRAL + datasets.PROFILES)
    photo, large = five[0], work / "large.jpg"
    Image.open(photo).resize((6930, 6930)).save(large, quality=92)
    (work / "in").mkdir(exist_ok=True)
    for person in people:
        (work / "in" / f"{person}.jpg").write_bytes(
            datasets.london_photos(person, datasets.NEUTRAL)[0].read_bytes()
        )

    times = {
        f"Command: one photo to .{s}": _seconds(
            lambda s=s: _command("reconstruct", photo, "-o", work / f"head.{s}"), 3
        )
        for s in ("blend", "obj")
    }
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    for jobs in (1, 2):
        total = _seconds(
            lambda jobs=jobs: _command("batch", work / "in", "-o", work / "out", "--jobs", jobs), 1
        )
        times[f"Command: batch of {_BATCH} with `--jobs {jobs}`, for each head"] = total / _BATCH
    reconstruct([photo])
    times["Python: the shape alone"] = _seconds(lambda: fit_of(photo, "calibrated"))
    for label, photos in {
        "one photo": [photo],
        "48 megapixels": [large],
        "five photos": five,
        "30 photos": five * 6,
    }.items():
        times[f"Python: {label}"] = _seconds(lambda photos=photos: reconstruct(photos), 3)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    blender.register()
    times["Blender: Reconstruct"] = _seconds(lambda: bpy.ops.facerecon.reconstruct(filepath=str(photo)))
    times["Blender: Update Skin"] = _seconds(bpy.ops.facerecon.update_skin)
    times["Blender: one step of a pin's drag"] = _seconds(_pin_step(), 20)
    blender.unregister()
    if importlib.util.find_spec("eos"):
        peer = [
            sys.executable,
            datasets.SHARED / "tools" / "peer_eos.py",
            photo,
            work / "head.json",
            "--size",
            "2048",
        ]
        times["eos: fit and visible texture"] = json.loads(subprocess.check_output(peer))["2048"]
    print_table(
        f"Speed; the command peaks at {peak:.2f} GB",
        ["", "seconds"],
        ([k, f"{v:.3f}"] for k, v in times.items()),
    )
