"""What a user can choose about a reconstruction."""

from dataclasses import dataclass

from .errors import FaceReconError

TEXTURE_SIZES = (512, 1024, 2048, 4096)


@dataclass(frozen=True)
class Settings:
    texture_size: int = 2048  # the width and height of the skin's texture

    def __post_init__(self) -> None:
        if self.texture_size not in TEXTURE_SIZES:
            raise FaceReconError(f"The texture's size must be one of {TEXTURE_SIZES}.")
