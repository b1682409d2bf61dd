"""Run by a Python that has only bpy: install the zip given, and make a head with it."""

import json
import sys

import bpy
import numpy as np

installed = bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
assert installed == {"FINISHED"}
assert bpy.ops.facerecon.try_sample() == {"FINISHED"}
head = bpy.context.object
assert bpy.ops.facerecon.match_camera() == {"FINISHED"}
nose = json.loads(head.data["facerecon"])["views"][0]["landmarks_px"][30]
report = {
    "blender": bpy.app.version[:2],
    "numpy": np.__version__,
    "opencv": sys.modules["cv2"].__file__,
    "identity": [key.value for key in head.data.shape_keys.key_blocks if key.name.startswith("Identity")],
    "texture": tuple(bpy.data.images["Sample skin"].size),
    "pinned": list(bpy.ops.facerecon.drag_pin(start=nose, end=(nose[0] + 3, nose[1]))),
}
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.facerecon")
print("report", json.dumps(report), flush=True)
