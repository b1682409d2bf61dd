"""A head's texture maps as files."""

from ..model.morphable import MorphableModel
from ..parallel import beside
from ..result import Textures
from ..texture.relief import relief_files
from .images import jpeg, png

SUFFIXES = {"skin": ".jpg", "parts": ".png", "hair": ".png", "normal": ".jpg", "roughness": ".jpg"}


def texture_files(model: MorphableModel, textures: Textures) -> dict[str, bytes]:
    """The content of each map's file, by its role."""
    with beside(png, textures.parts) as parts:
        files = {"skin": jpeg(textures.skin), **relief_files(model, len(textures.skin))}
    return files | {"parts": parts.result()} | ({"hair": textures.hair.file} if textures.hair else {})
