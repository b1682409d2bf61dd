"""Third-party models: found, verified and converted once, then kept in the user's cache."""

import hashlib
import http.client
import json
import os
import shutil
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .errors import AssetError
from .files.atomic import staged

DATA = Path(__file__).resolve().parent.parent / "data"
_ROOT = DATA.parent.parent
BUNDLED = _ROOT / "vendor" / "models"
BESIDE_CHECKOUT = _ROOT.parent / "shared" / "assets"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Asset:
    """One entry of the lock file."""

    file: str
    url: str
    sha256: str  # of the file; for ICT-FaceKit, of the archive members that are read
    converted: str = ""  # the name of the converted file; it changes when the conversion does

    @property
    def ready_name(self) -> str:
        return f"{self.sha256[:8]}-{self.converted or self.file}"


LOCK = {name: Asset(**entry) for name, entry in json.loads((DATA / "assets.json").read_bytes()).items()}
NEEDED_FOR_A_HEAD = tuple(name for name in LOCK if name != "sample")


def cache_folder() -> Path:
    return Path(os.environ.get("FACERECON_CACHE") or platformdirs.user_cache_dir("facerecon"))


def asset_path(name: str) -> Path:
    """The asset, ready to use. Only an asset that is nowhere on this machine is downloaded."""
    asset = LOCK[name]
    if (BUNDLED / asset.ready_name).exists():
        return BUNDLED / asset.ready_name
    ready = cache_folder() / asset.ready_name
    if ready.exists():
        return ready
    own = Path(os.environ.get("FACERECON_ASSETS") or cache_folder() / "downloads")
    for folder in (own, BESIDE_CHECKOUT):
        if (folder / asset.file).exists():
            _prepare(name, folder / asset.file, ready, own)
            return ready
    with tempfile.TemporaryDirectory() as scratch:
        download = Path(scratch) / asset.file
        try:
            with (
                urllib.request.urlopen(asset.url, timeout=_TIMEOUT_SECONDS) as response,
                download.open("wb") as file,
            ):
                shutil.copyfileobj(response, file)
        except (OSError, http.client.HTTPException) as error:
            raise _unavailable(asset, f"could not be downloaded ({error})", own) from error
        _prepare(name, download, ready, own)
    return ready


def _prepare(name: str, source: Path, ready: Path, own: Path) -> None:
    # Only set-up needs the converters and their libraries.
    from .landmarks import backbone_graph
    from .model import ict

    if name == "model":
        members, digest = ict.read_archive(source)
    else:
        content = source.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
    if digest != LOCK[name].sha256:
        raise _unavailable(LOCK[name], f"in {source.parent} is damaged or another version", own)
    with staged(ready) as path:
        if name == "model":
            ict.convert(members).save(path)
        else:
            path.write_bytes(backbone_graph.convert(content) if name == "backbone" else content)


def _unavailable(asset: Asset, cause: str, folder: Path) -> AssetError:
    return AssetError(
        f"{asset.file} {cause}: get it from {asset.url} and save it under that name in {folder}."
    )
