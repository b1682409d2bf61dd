import bpy
import pytest

from facerecon_addon import blender


@pytest.fixture
def addon():
    """An empty scene with the add-on enabled."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    blender.register()
    yield
    blender.unregister()


@pytest.fixture
def made(addon, sample):
    """The sample's head, made by the operator."""
    assert bpy.ops.facerecon.reconstruct(filepath=str(sample)) == {"FINISHED"}
    return bpy.context.object
