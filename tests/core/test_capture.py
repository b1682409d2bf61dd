from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facerecon_addon.core.capture.read import read_take
from facerecon_addon.core.capture.steadying import steady
from facerecon_addon.core.errors import Cancelled, FaceReconError
from facerecon_addon.core.preview import preview
from facerecon_addon.core.rigging.expressions import adapt_expressions
from facerecon_addon.core.shape_names import ARKIT

CSV = """Timecode,BlendshapeCount,EyeBlinkLeft,JawOpen,HeadYaw,HeadPitch,HeadRoll
23:59:59:58.000,61,0.0,0.25,0.0,0.0,0.0
23:59:59:59.000,61,1.0,0.5,0.0,0.0,0.0
00:00:00:01.000,61,0.0,0.75,0.0,0.5,0.0
"""


def curve(take, name):
    return take.shapes[:, ARKIT.index(name)]


def film(path, frames, noise=2):
    random = np.random.default_rng(0)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 30, frames[0].shape[1::-1])
    for frame in frames:
        video.write((frame[..., ::-1] + random.normal(0, noise, frame.shape)).clip(0, 255).astype(np.uint8))
    video.release()
    return path


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace(",", ";").replace(".", ",").encode(),
        CSV.upper().replace(",", "\t").encode("utf-16"),
        f"Take 1\n\n{CSV},,,\n".encode(),
    ],
)
def test_live_link_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "take.CSV").write_bytes(content)
    take = read_take(tmp_path / "take.CSV")
    np.testing.assert_allclose(take.seconds * 60, [0, 1, 3], atol=1e-6)
    np.testing.assert_allclose(curve(take.at_rate(60), "jawOpen"), [0.25, 0.5, 0.625, 0.75])
    np.testing.assert_allclose(take.turns[-1], [-0.5, 0, 0])  # the chin goes up


def test_live_links_rate_shows_in_its_timecodes(tmp_path):
    (tmp_path / "take.csv").write_text(CSV.replace(":58.", ":28.").replace(":59.", ":29."))
    np.testing.assert_allclose(read_take(tmp_path / "take.csv").seconds * 30, [0, 1, 3], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no Timecode column"),
        (CSV.splitlines()[0], "no frames"),
        (CSV[:-12], "Line 4 .* cut off"),
        (CSV.replace("0.75", "many"), "Line 4 .* 'many' for jawopen"),
        (CSV.replace("23:59:59:58.000", "0.99"), "Line 2 .* timecode"),
    ],
)
def test_a_wrong_csv_is_named(tmp_path, content, cause):
    (tmp_path / "take.csv").write_text(content)
    with pytest.raises(FaceReconError, match=cause):
        read_take(tmp_path / "take.csv")


@given(st.integers(0, 999))
def test_steadying_removes_jitter_and_keeps_a_blink(seed):
    curves = 0.2 + np.random.default_rng(seed).normal(0, 0.015, (150, 1))
    curves[100:104] += 0.7
    smooth = steady(curves, 30, 0.035)
    assert np.diff(smooth[:80], axis=0).std() < 0.2 * np.diff(curves[:80], axis=0).std()
    assert smooth[101] > 0.85


def test_a_rendered_performance_is_recovered(head, tmp_path):
    shapes = adapt_expressions(head.model, head.neutral)

    def pose(name=None, strength=1, yaw=0):
        detail = head.fit.detail + (strength * shapes[name] if name else 0)
        return [preview(replace(head, fit=replace(head.fit, detail=detail)), yaw, 400)] * 15

    frames = pose() + pose("jawOpen", 0.6) + pose() + pose("eyeBlinkLeft") + pose(yaw=25)
    take = read_take(film(tmp_path / "take é.mp4", frames))
    assert len(take.seconds) == 75
    np.testing.assert_allclose(curve(take, "jawOpen")[[7, 22, 37]], [0, 0.6, 0], atol=0.25)
    assert curve(take, "eyeBlinkLeft")[52] > max(0.6, 2 * curve(take, "eyeBlinkRight")[52])
    assert np.degrees(take.turns[68, 1] - take.turns[7, 1]) == pytest.approx(25, abs=7)


def test_a_real_smile_is_found_and_a_still_face_does_not_jitter(london, tmp_path):
    still, smile = (
        np.pad(cv2.imread(str(london(view)))[::4, ::4, ::-1], ((0, 22), (250, 52), (0, 0)), "edge")
        for view in ("neutral_front", "smiling_front")
    )
    take = read_take(film(tmp_path / "take.mp4", [still * 0] * 5 + [still] * 45 + [smile] * 15, noise=5))
    assert len(take.seconds) == 65
    assert curve(take, "mouthSmileLeft")[30] < 0.1 < 0.5 < curve(take, "mouthSmileLeft")[60]
    assert np.abs(np.diff(take.shapes[:35], axis=0)).max() < 0.02
    assert np.degrees(np.abs(np.diff(take.turns[:35], axis=0)).max()) < 0.1


def test_a_wrong_video_is_named_and_tracking_can_be_cancelled(sample, tmp_path):
    def cancel(*_):
        raise Cancelled

    (tmp_path / "text.mp4").write_text("text")
    wall = film(tmp_path / "wall.mp4", [np.full((96, 96, 3), 90)] * 3)
    for path, cause in (
        (tmp_path / "text.mp4", "not a video"),
        (wall, "No face"),
        (tmp_path / "a.mp4", "not found"),
    ):
        with pytest.raises(FaceReconError, match=cause):
            read_take(path)
    with pytest.raises(Cancelled):
        read_take(wall, cancel)
