"""Build the add-on's zips, one for each platform, with wheels and models inside."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import bpy
from packaging.requirements import Requirement

from facerecon_addon.core import assets
from facerecon_addon.core.errors import FaceReconError

ROOT = Path(__file__).resolve().parent.parent
WHEELS = ROOT / "vendor" / "wheels"
PYTHONS = ("3.11", "3.13")  # of Blender 4.2 to 5.0, and of 5.1 and later
WHEEL_TAGS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_13_0_arm64",),
}
# numpy is Blender's own, and the other dependencies serve only the command or set-up.
BUNDLED = {
    "mediapipe",
    "opencv-python-headless",
    "scipy",
    "pillow",
    "pi-heif",
    "platformdirs",
    "threadpoolctl",
    "h5py",
    "trimesh",
    "charset-normalizer",
}
SOURCES = (
    "__init__.py",
    "facerecon_addon",
    "vendor/licences",
    "LICENSE",
    "README.md",
    "THIRD_PARTY.md",
)


def download_wheels(platform: str, python: str) -> list[Path]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [
        f"{need.name}{need.specifier}"
        for need in map(Requirement, project["dependencies"])
        if need.name in BUNDLED and (not need.marker or need.marker.evaluate({"python_version": python}))
    ]
    folder = WHEELS / f"{platform}-{python}"
    pins = folder / "pins.json"
    if not pins.exists() or json.loads(pins.read_bytes()) != wanted:
        shutil.rmtree(folder, ignore_errors=True)
        command = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--only-binary=:all:",
        ]
        command += [
            f"--python-version={python}",
            *(f"--platform={tag}" for tag in WHEEL_TAGS[platform]),
        ]
        subprocess.run([*command, f"--dest={folder}", *wanted], check=True)
        pins.write_text(json.dumps(wanted), encoding="utf-8")
    return list(folder.glob("*.whl"))


def _bundled_name(wheel: Path) -> str:
    """Blender 4.2.0 ignores a wheel's Python, and installs the highest version of each package.

    It reads a version that is spelled v1.2, which PEP 440 allows, as zero, and so passes it over.
    """
    return wheel.name.replace("-", "-v", 1) if "-cp313-" in wheel.name else wheel.name


def _stage(folder: Path, platforms: list[str]) -> None:
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "cli"))
        else:
            shutil.copy(ROOT / name, folder)
    models = folder / assets.BUNDLED.relative_to(ROOT)
    models.mkdir()
    for name in assets.LOCK:
        shutil.copy(assets.asset_path(name), models)
    wheels = {
        _bundled_name(w): w
        for platform in platforms
        for python in PYTHONS
        for w in download_wheels(platform, python)
    }
    (folder / "wheels").mkdir()
    for name, wheel in wheels.items():
        shutil.copy(wheel, folder / "wheels" / name)
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    listed = json.dumps([f"./wheels/{name}" for name in sorted(wheels)], indent=2)
    manifest = manifest.replace("wheels = []", f"wheels = {listed}")
    manifest = manifest.replace(json.dumps(list(WHEEL_TAGS)), json.dumps(platforms))
    (folder / "blender_manifest.toml").write_text(manifest, encoding="utf-8")


def build(platforms: list[str], out: Path) -> None:
    """Blender's own tool validates the manifest and gives each platform its wheels."""
    tool = Path(bpy.utils.resource_path("LOCAL"), "scripts", "addons_core", "bl_pkg", "cli", "blender_ext.py")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        _stage(Path(folder), platforms)
        command = [sys.executable, str(tool), "build", "--split-platforms"]
        subprocess.run([*command, "--source-dir", folder, "--output-dir", str(out)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", action="append", choices=WHEEL_TAGS, help="default: all three")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    try:
        build(args.platform or list(WHEEL_TAGS), args.output)
    except FaceReconError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
