import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from facerecon_addon.core.errors import FaceReconError
from facerecon_addon.core.photo import LargeImage, crop, load_photo, square_to_photo
from facerecon_addon.core.pipeline import reconstruct
from facerecon_addon.core.settings import Settings

PICTURE = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
# How a camera that writes each orientation stores the upright picture.
STORED = {
    1: PICTURE,
    2: PICTURE[:, ::-1],
    3: PICTURE[::-1, ::-1],
    4: PICTURE[::-1],
    5: PICTURE.swapaxes(0, 1),
    6: np.rot90(PICTURE),
    7: PICTURE.swapaxes(0, 1)[::-1, ::-1],
    8: np.rot90(PICTURE, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("name", ["é 写真.PNG", "photo.tif"])
def test_every_orientation_comes_upright(tmp_path, orientation, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(STORED[orientation]).save(tmp_path / name, exif=exif)
    np.testing.assert_array_equal(load_photo(tmp_path / name).pixels, PICTURE)


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    Image.fromarray(PICTURE[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    np.testing.assert_array_equal(load_photo(tmp_path / "deep.png").pixels[..., 1], PICTURE[..., 0])


@pytest.mark.parametrize("mode", ["I;16", "P", "1", "LA"])
def test_every_mode_shrinks_to_a_thumbnail(tmp_path, mode):
    Image.new(mode, (900, 600)).save(tmp_path / "large.png")
    assert load_photo(tmp_path / "large.png", 60).size_px == (60, 40)


def test_what_is_transparent_does_not_show(tmp_path):
    Image.new("RGBA", (4, 4), (0, 255, 0, 0)).save(tmp_path / "cut.png")
    assert (load_photo(tmp_path / "cut.png").pixels == 128).all()


def test_the_focal_length_comes_from_exif(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    Image.new("RGB", (240, 360)).save(tmp_path / "lens.jpg", exif=exif)
    assert load_photo(tmp_path / "lens.jpg").focal_px == pytest.approx(500)


def test_a_colour_profile_is_applied(shared):
    path = shared / "formats" / "rgb-to-gbr-test.jpg"  # its profile swaps the channels
    with Image.open(path) as image:
        raw = np.asarray(image).astype(int)
    pixels = load_photo(path).pixels
    errors = [np.abs(np.roll(raw, shift, axis=2) - pixels).mean() for shift in range(3)]
    assert min(errors[1:]) < errors[0] / 2


@pytest.mark.parametrize("name", ["a.png", "a.tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_any_window_of_a_large_photo_comes_upright(tmp_path, monkeypatch, orientation, name):
    exif, random = Image.Exif(), np.random.default_rng(orientation)
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(random.integers(256, size=(30, 41, 3), dtype=np.uint8)).save(tmp_path / name, exif=exif)
    whole = Image.fromarray(load_photo(tmp_path / name).pixels)
    monkeypatch.setattr("facerecon_addon.core.photo._LARGE_PIXELS", 100)
    large = load_photo(tmp_path / name)
    assert large.size_px == whole.size
    for step in (1, 2, 3):
        start = random.integers(9, size=2)
        box = (*start.tolist(), *(start + step * random.integers(1, 7, size=2)).tolist())
        np.testing.assert_array_equal(large.picture.window(box, step), whole.reduce(step, box))


def test_the_largest_atlas_gets_the_finest_detail_of_a_large_photo(sample, tmp_path):
    smooth = np.asarray(Image.open(sample).resize((3600, 3600)))
    noise = np.random.default_rng(0).integers(-12, 13, (3600, 3600, 1))
    Image.fromarray((smooth + noise).clip(0, 255).astype(np.uint8)).save(tmp_path / "fine.bmp")
    usual, largest = (
        reconstruct([tmp_path / "fine.bmp"], Settings(size)).textures.skin for size in (2048, 4096)
    )
    foreheads = (
        skin[len(skin) // 7, :, 1].astype(int).reshape(5, -1)[2]
        for skin in (usual[:, :2045], largest[:, :4095])
    )
    coarse, fine = (np.abs(np.diff(row)).mean() for row in foreheads)
    assert fine > coarse
    shrunk = [np.asarray(Image.fromarray(skin).reduce(len(skin) // 512), int) for skin in (usual, largest)]
    assert np.abs(shrunk[0] - shrunk[1]).mean() < 1.5


def test_a_large_photo_is_converted_in_parts_with_the_same_result(shared, tmp_path):
    with Image.open(shared / "formats" / "rgb-to-gbr-test.jpg") as image:
        image.resize((3000, 2100)).save(tmp_path / "large.jpg", icc_profile=image.info["icc_profile"])
    large, whole = load_photo(tmp_path / "large.jpg"), load_photo(tmp_path / "large.jpg", 3000).pixels
    assert isinstance(large.picture, LargeImage)
    for side in (150, 2500):
        square = square_to_photo(np.array([2000, 900]), side, 0.4, 200)
        assert np.abs(crop(large.picture, square, 200).astype(int) - crop(whole, square, 200)).mean() < 1


@pytest.mark.parametrize(
    ("name", "mode"),
    [("é 写真.WEBP", "RGB"), ("a.avif", "RGB"), ("a.tiff", "CMYK"), ("a.png", "RGBA"), ("a.gif", "RGB")],
)
def test_each_format_gives_the_same_head_and_colours(head, sample, tmp_path, name, mode):
    Image.open(sample).convert(mode).save(tmp_path / name, quality=95)
    again = reconstruct([(tmp_path / name).rename(tmp_path / "wrong.jpg")], Settings(texture_size=512))
    assert np.linalg.norm(again.neutral - head.neutral, axis=1)[:6700].mean() < 0.001
    assert np.abs(again.textures.vertex_colours - head.textures.vertex_colours)[:6700].mean() < 0.015


def test_every_sample_format_opens(shared):
    paths = [path for path in (shared / "formats").glob("*.*") if path.suffix != ".txt"]
    assert len(paths) > 30
    for path in paths:
        pixels = load_photo(path).pixels
        assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3), path
        assert pixels.std() > 0, path


def huge_png():
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 2, 0, 0, 0))
        + chunk(b"IDAT")
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "not found"),
        (b"", "is empty"),
        (b"text", "not an image"),
        (huge_png(), "250 megapixels"),
    ],
    ids=["missing", "empty", "text", "huge"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(FaceReconError, match=f"bad.jpg.*{cause}"):
        load_photo(tmp_path / "bad.jpg")


def test_a_cut_off_file_is_refused(tmp_path):
    path = tmp_path / "cut.jpg"
    Image.fromarray(PICTURE).resize((400, 300)).save(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(FaceReconError, match="cut off"):
        load_photo(path)
