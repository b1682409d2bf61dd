"""A head's texture maps as files."""

from ..model.morphable import MorphableModel
from ..result import Textures
from ..texture.relief import relief_files
from .images import jpeg

SUFFIXES = {"skin": ".jpg", "parts": ".png", "hair": ".png", "normal": ".jpg", "roughness": ".jpg"}


def texture_files(model: MorphableModel, textures: Textures) -> dict[str, bytes]:
    """The content of each map's file, by its role."""
    files = {"skin": jpeg(textures.skin), "parts": textures.parts.file}
    files |= relief_files(model, len(textures.skin))
    return files | ({"hair": textures.hair.file} if textures.hair else {})
