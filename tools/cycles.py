"""Renders the open scene's head with Cycles, for benchmarks and pictures."""

import math
from pathlib import Path

import bpy
from mathutils import Euler, Vector

_DISTANCE = 1.3  # metres
# Degrees of azimuth and elevation from the camera, and watts.
_LAMPS = ((-30, 30, 22), (45, 5, 8))


def set_stage(size: int, samples: int = 16) -> None:
    """Add a camera that carries two soft lamps, and a grey world."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples = "CYCLES", samples
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.view_settings.view_transform = "Standard"
    scene.world = bpy.data.worlds.new("Studio")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.3, 0.31, 0.33, 1)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    for azimuth, elevation, watts in _LAMPS:
        lamp = bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "AREA"))
        lamp.data.energy, lamp.data.size, lamp.parent = watts, 1.0, scene.camera
        lamp.rotation_euler = Euler((-math.radians(elevation), math.radians(azimuth), 0))
        lamp.location = lamp.rotation_euler.to_matrix() @ Vector((0, 0, 1.8)) - Vector((0, 0, _DISTANCE))
        scene.collection.objects.link(lamp)


def render(yaw: float, path: Path, field: float = 0.36, height: float = 0.0) -> Path:
    """Render `field` metres of the scene from `yaw` degrees to the subject's left."""
    scene = bpy.context.scene
    camera = scene.camera
    camera.rotation_euler = Euler((math.pi / 2, 0, math.radians(yaw)))
    camera.location = camera.rotation_euler.to_matrix() @ Vector((0, height, _DISTANCE))
    camera.data.lens = camera.data.sensor_width * _DISTANCE / field
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return path
