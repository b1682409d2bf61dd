"""The product as users get it. These tests download Blender, so they run with `-m install`."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from facerecon_addon.core import assets
from tools import build_zip

pytestmark = [
    pytest.mark.install,
    pytest.mark.skipif(sys.platform != "linux", reason="installs the Linux zip"),
]

# Official 4.2 builds ship an older numpy than PyPI's bpy asks for.
BLENDERS = {"oldest": ("3.11", "bpy==4.2.0", "numpy==1.24.3"), "newest": ("3.13", "bpy<6", "numpy")}


def environment(folder, python, *packages):
    subprocess.run(["uv", "venv", "--quiet", "--no-project", "--python", python, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder, *packages], check=True)
    return folder / "bin"


def offline(command, log, **options):
    """Run a command, and fail if any of its threads or children, native or not, opens an internet socket."""
    assert shutil.which("strace"), "this test needs strace"
    traced = [
        "strace",
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=socket,connect",
        "-o",
        log,
        *command,
    ]
    run = subprocess.run(traced, capture_output=True, text=True, check=False, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "AF_INET" not in log.read_text()
    return run


@pytest.fixture(scope="module")
def linux_zip(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build_zip.build(["linux-x64"], folder)
    (path,) = folder.glob("*.zip")
    yield path
    path.unlink()


def test_the_trace_sees_a_socket(tmp_path):
    with pytest.raises(AssertionError, match="AF_INET"):
        offline([sys.executable, "-c", "import socket; socket.socket()"], tmp_path / "trace")


@pytest.mark.parametrize("blender", BLENDERS)
def test_the_zip_makes_a_head_offline_in_a_clean_blender(linux_zip, head, tmp_path, blender):
    python = environment(tmp_path / "blender", *BLENDERS[blender]) / "python"
    user = tmp_path / "user"
    user.mkdir()
    clean = {"PATH": os.environ["PATH"], "HOME": str(user), "BLENDER_USER_RESOURCES": str(user)}
    command = [python, Path(__file__).with_name("in_blender.py"), linux_zip]
    run = offline(command, tmp_path / "trace", env=clean, cwd=tmp_path)
    assert "Traceback" not in run.stdout + run.stderr
    report = json.loads(run.stdout.partition("report ")[2].splitlines()[0])
    assert report["blender"] == [4, 2] if blender == "oldest" else report["blender"] >= [5, 3]
    assert Path(report["opencv"]).is_relative_to(user)
    assert (report["texture"], report["pinned"]) == ([2048, 2048], ["FINISHED"])
    np.testing.assert_allclose(report["identity"], head.fit.identity, atol=0.05)
    assert not list(user.glob(".cache/facerecon"))
    shutil.rmtree(user)


def test_the_wheel_makes_a_head_offline_outside_the_checkout(sample, tmp_path):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "-o", tmp_path, build_zip.ROOT], check=True)
    command = environment(tmp_path / "tool", "3.13", *tmp_path.glob("*.whl")) / "facerecon"
    cache = os.environ | {"FACERECON_CACHE": str(assets.cache_folder())}
    offline(
        [command, "reconstruct", "--sample", "-o", "head.blend"],
        tmp_path / "trace",
        cwd=tmp_path,
        env=cache,
    )
    assert (tmp_path / "head.blend").stat().st_size > 1e6


def test_the_manifest_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((build_zip.ROOT / name).read_text())
        for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]
