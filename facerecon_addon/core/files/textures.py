"""A head's texture maps as files."""

from concurrent.futures import ThreadPoolExecutor

from ..model.morphable import MorphableModel
from ..result import Textures
from ..texture.relief import relief_files
from .images import jpeg, png

SUFFIXES = {"skin": ".jpg", "parts": ".png", "hair": ".png", "normal": ".jpg", "roughness": ".jpg"}


def texture_files(model: MorphableModel, textures: Textures) -> dict[str, bytes]:
    """The content of each map's file, by its role."""
    with ThreadPoolExecutor(2) as pool:
        files = {"skin": pool.submit(jpeg, textures.skin), "parts": pool.submit(png, textures.parts)}
        if textures.hair:
            files["hair"] = pool.submit(png, textures.hair.texture)
    return {role: file.result() for role, file in files.items()} | relief_files(model, len(textures.skin))
