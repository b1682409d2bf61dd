"""What one photo shows of each texel of the skin."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Floats, Pixels, smoothstep, unit
from ..camera import Camera
from ..landmarks import masks
from ..model.render import draw
from ..model.surface import vertex_normals
from ..photo import Photo, crop, square_to_photo, transform
from ..raster import Raster
from .canvas import Canvas

_FIELD = 0.4  # metres across the portrait that is cut from the photo
_MAX_PORTRAIT = 4096
_HEAD_CENTRE = np.array([[0, 0.0, 0.04]])
# Metres.
_DEPTH_TOLERANCE = 0.003
_DEPTH_STEP = 0.012  # between neighbouring pixels, where one part hides another
_EDGE_MARGIN = (0.0005, 0.004)  # from such a step: nothing is taken, and all is
_OPENING_MARGIN = (0.0002, 0.0016)  # from the eyeballs and the inside of the mouth


@dataclass(frozen=True)
class Projection:
    """Arrays without a stated shape are in the canvas's texels."""

    portrait: Pixels  # the head, upright, at the photo's sharpness
    places: Floats  # (V, 2), each vertex in the portrait, 0..1
    texel_places: Floats  # the same for each texel
    colour: Floats  # sRGB, 0..1
    clear: Floats  # 1 where the person is in view, away from the visibility boundary
    facing: Floats  # the cosine of the viewing angle
    hair: Floats  # the chance that the photo shows hair there
    normals: Floats  # (S, 3), as posed
    small: Pixels  # the portrait at the masks' size
    hair_mask: Floats  # of the small portrait
    raster: Raster  # of the small portrait

    def sample(self, size: int) -> Pixels:
        """The photo in an atlas of size² texels."""
        places = self.texel_places * len(self.portrait) - 0.5
        return _remap(self.portrait, cv2.resize(places, (size, size)), cv2.INTER_LINEAR)


def project(canvas: Canvas, photo: Photo, vertices: Floats, camera: Camera) -> Projection:
    """Look up the posed head (V, 3) in its photo."""
    model, size = canvas.model, masks.SIZE
    centre, above = camera.project(_HEAD_CENTRE + np.array([[0, 0, 0], [0, 0.1, 0]]))
    side = _FIELD * camera.focal_px / centre[2]
    angle = math.atan2(above[0] - centre[0], centre[1] - above[1])
    sharp = int(np.clip(side, size, _MAX_PORTRAIT))
    portrait = crop(photo.pixels, square_to_photo(centre[:2], side, angle, sharp), sharp)
    to_photo = square_to_photo(centre[:2], side, angle, size)
    small = crop(photo.pixels, to_photo, size)

    projected = camera.project(vertices)
    framed = np.minimum(projected[:, :2], np.array(photo.size_px) - 1 - projected[:, :2]).min(axis=1)
    projected[:, :2] = transform(cv2.invertAffineTransform(to_photo), projected[:, :2])
    raster = draw(model, projected, (size, size))
    skin = slice(model.skin_count)
    normals = vertex_normals(vertices[skin], model.skin_triangles)
    facing = (normals * unit(camera.position - vertices[skin])).sum(axis=1)
    fields = np.column_stack([projected[skin], facing, framed[skin] * _FIELD / side])
    x, y, depth, facing, framed = cv2.split(canvas.atlas.to_texels(fields))
    pixels = cv2.merge([x, y])

    # The depth test allows for the slope of the surface across one pixel.
    behind = depth - _remap(raster.depth, pixels, cv2.INTER_NEAREST)
    unhidden = (behind < _DEPTH_TOLERANCE) & (facing > 0)
    hair_mask = masks.hair_mask(small)
    person = smoothstep(0.5, 0.9, np.maximum(masks.person_mask(small), hair_mask))
    # The segmenter may miss a painted or dark face, but the landmarks did not.
    person = np.maximum(_remap(person, pixels), canvas.zone("features"))
    inner = _remap(_inner_weight(raster, len(model.skin_triangles)), pixels)
    return Projection(
        portrait=portrait,
        places=(projected[:, :2] + 0.5) / size,
        texel_places=(pixels + 0.5) / size,
        colour=_remap(small, pixels).astype(np.float32) / 255,
        clear=unhidden * inner * person * smoothstep(0.001, 0.006, framed),
        facing=facing,
        hair=_remap(hair_mask, pixels),
        normals=normals,
        small=small,
        hair_mask=hair_mask,
        raster=raster,
    )


def _inner_weight(raster: Raster, skin_triangles: int) -> Floats:
    """Each pixel's weight by its distance from the visibility boundary (Paysan et al., 2.3)."""
    depth = np.minimum(raster.depth, 1e3)
    opening = raster.triangle >= skin_triangles
    kernel = np.ones((2, 2), np.uint8)
    step = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, kernel) > _DEPTH_STEP
    step &= cv2.dilate(opening.astype(np.uint8), np.ones((5, 5), np.uint8)) == 0
    weight = np.ones_like(depth)
    for boundary, margin in ((step | ~raster.covered, _EDGE_MARGIN), (opening, _OPENING_MARGIN)):
        distance = cv2.distanceTransform((~boundary).astype(np.uint8), cv2.DIST_L2, 3)
        weight *= smoothstep(*margin, distance * (_FIELD / len(depth)))
    return weight


def _remap(image: np.ndarray, places: Floats, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(image, places, None, interpolation, borderMode=cv2.BORDER_REPLICATE)
