"""A photo as upright sRGB pixels, however it was saved."""

import io
import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from .arrays import Floats, Pixels
from .errors import FaceReconError

MAX_MEGAPIXELS = 250
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_BACKDROP = (128, 128, 128)

pi_heif.register_heif_opener()
# Pillow's own guard would refuse a 200-megapixel phone photo; ours is checked before decoding.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class Photo:
    name: str
    pixels: Pixels  # (H, W, 3)
    focal_px: float | None = None  # from EXIF, where it is given

    @property
    def size_px(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def load_photo(path: Path, longest_side: int | None = None) -> Photo:
    """Decode a photo, shrunk to `longest_side` pixels if that is given."""
    try:
        with Image.open(path) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise FaceReconError(f"{path.name} is larger than {MAX_MEGAPIXELS} megapixels.")
            if longest_side:
                file.draft(None, (longest_side, longest_side))
            exif = file.getexif().get_ifd(ExifTags.IFD.Exif)
            ImageOps.exif_transpose(file, in_place=True)
            image = _as_srgb(file)
        if longest_side:
            image.thumbnail((longest_side, longest_side))
        pixels = np.asarray(image)
    except UnidentifiedImageError as error:
        cause = "is empty" if path.stat().st_size == 0 else "is not an image that FaceRecon reads"
        raise FaceReconError(f"{path.name} {cause}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        cause = getattr(error, "strerror", None) or "the file is damaged or cut off"
        raise FaceReconError(f"Cannot read {path.name}: {cause}.") from error
    focal_mm = exif.get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not isinstance(focal_mm, int) or focal_mm <= 0:
        return Photo(path.name, pixels)
    return Photo(path.name, pixels, focal_mm / _FULL_FRAME_DIAGONAL_MM * math.hypot(*image.size))


def _as_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode[0] == "L" else "RGBA")
        alpha = image.getchannel("A")
    if profile:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        # A profile for another colour model than the pixels' is left over from a conversion.
        if (mode == "CMYK") == (image.mode == "CMYK") and (mode != "L" or image.mode[0] == "L"):
            to_srgb = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
            image = to_srgb.apply(image.convert(mode))
    image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, _BACKDROP), alpha)
    return image


def square_to_photo(centre: Floats, side: float, angle: float, size: int) -> Floats:
    """The map (2, 3) from a crop of size² pixels to a square of the photo, turned by `angle`."""
    cos, sin = side / size * math.cos(angle), side / size * math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]])
    return np.column_stack([linear, centre - linear @ np.full(2, (size - 1) / 2)])


def transform(affine: Floats, points: Floats) -> Floats:
    """Points (..., 2) under a map (2, 3)."""
    return points @ affine[:, :2].T + affine[:, 2]


def crop(pixels: Pixels, crop_to_photo: Floats, size: int) -> Pixels:
    """A square of the photo, without aliasing. Beyond the frame it is black."""
    step = round(math.hypot(*crop_to_photo[:, 0]))
    corners = transform(crop_to_photo, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (size - 1.0))
    low = np.maximum(corners.min(axis=0) - 2 * step - 2, 0).astype(int)
    high = np.maximum(corners.max(axis=0) + 2 * step + 3, 0).astype(int)
    window = pixels[low[1] : high[1], low[0] : high[0]]
    rows, columns = (side // max(step, 1) for side in window.shape[:2])
    if not rows or not columns:
        return np.zeros((size, size, 3), np.uint8)
    to_window = crop_to_photo - np.column_stack([np.zeros((2, 2)), low])
    if step > 1:
        window = window[: rows * step, : columns * step]
        window = cv2.resize(window, (columns, rows), interpolation=cv2.INTER_AREA)
        to_window[:, 2] -= (step - 1) / 2
        to_window /= step
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(window, to_window, (size, size), flags=flags)
