"""Time through each interface, and against eos where it is installed."""

import importlib.util
import json
import resource
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facerecon_addon.core.capture.read import read_take
from facerecon_addon.core.files.obj import write_obj
from facerecon_addon.core.pipeline import reconstruct

from .. import datasets
from .report import print_table

_BATCH, _FRAMES = 30, 300


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def command(*arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("facerecon")), *map(str, arguments)]


def _run(*arguments: object, repeats: int = 1) -> float:
    return seconds(lambda: subprocess.run(command(*arguments), check=True, capture_output=True), repeats)


def film(photo: Path, path: Path, frames: int, size: tuple[int, int]) -> Path:
    """A video of a photo that sways."""
    pixels, video = (
        cv2.imread(str(photo)),
        cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, size),
    )
    for frame in range(frames):
        move = cv2.getRotationMatrix2D((0, 0), 4 * np.sin(frame / 15), size[1] / len(pixels))
        video.write(cv2.warpAffine(pixels, move + [[0, 0, 300], [0, 0, 0]], size))
    video.release()
    return path


def _stages(photos: list[Path], work: Path) -> dict[str, float]:
    times = defaultdict(list)
    for photo in photos:
        marks: list[tuple[str, float]] = []
        head = reconstruct([photo], progress=lambda _, stage: marks.append((stage, time.perf_counter())))  # noqa: B023
        marks[-1] = ("Writing the OBJ and its textures", marks[-1][1])
        write_obj(head, work / "head.obj")
        for (stage, start), (_, end) in pairwise([*marks[1:], ("", time.perf_counter())]):
            times[stage].append(end - start)
    return {stage: statistics.median(each) for stage, each in times.items()}


def run(work: Path) -> None:
    people = datasets.london_people(training=False)[:_BATCH]
    fronts = [datasets.london_photos(person, datasets.NEUTRAL)[0] for person in people]
    five = datasets.london_photos(people[0], datasets.NEUTRAL + datasets.PROFILES)
    photo, large, group = five[0], work / "large.jpg", datasets.SHARED / "faces/hard/group_solvay_1927.jpg"
    (work / "in").mkdir(exist_ok=True)
    for front in fronts:
        (work / "in" / front.name).write_bytes(front.read_bytes())

    times = {"Command: one photo to .obj": _run("reconstruct", photo, "-o", work / "head.obj", repeats=3)}
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    for suffix in ("blend", "glb"):
        times[f"Command: one photo to .{suffix}"] = _run("reconstruct", photo, "-o", work / f"head.{suffix}")
    times["Command: `faces` on a group of 29"] = _run("faces", group, "-o", work / "faces.jpg")
    for jobs in (1, 2):
        total = _run("batch", work / "in", "-o", work / "out", "--redo", "--jobs", jobs)
        times[f"Command: batch of {_BATCH} with `--jobs {jobs}`, for each head"] = total / _BATCH
    if importlib.util.find_spec("eos"):
        peer = [datasets.SHARED / "tools" / "peer_eos.py", photo, work / "head.json", "--size", "2048"]
        times["eos: fit and visible texture"] = json.loads(
            subprocess.check_output([sys.executable, *map(str, peer)])
        )["2048"]

    Image.open(photo).resize((6930, 6930)).save(large, quality=92)
    stages = _stages(fronts[:8], work)
    times["Pillow: decoding 48 megapixels"] = seconds(lambda: Image.open(large).load())
    cases = {"one photo": [photo], "48 megapixels": [large], "five photos": five, "30 photos": five * 6}
    for label, photos in cases.items():
        times[f"Python: {label}"] = seconds(partial(reconstruct, photos), 3 if len(photos) < 9 else 1)
    video = film(photo, work / "take.mp4", _FRAMES, (1920, 1080))
    times[f"Python: tracking {_FRAMES} frames of 1080p"] = seconds(lambda: read_take(video), 1)
    print_table(f"Speed; one photo to OBJ peaks at {peak:.2f} GB", ["", "seconds"], times.items())
    print_table("One photo by stage", ["", "seconds"], stages.items())
