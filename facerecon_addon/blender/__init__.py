"""The add-on's interface and the Blender objects that it makes.

Enabling must be instant, so the modules imported here load the core only inside functions.
"""

import bpy

from . import job, operators, panels, photo_list, pin_tool, properties, thumbnails

_CLASSES = (
    *properties.CLASSES,
    *photo_list.CLASSES,
    *operators.CLASSES,
    *pin_tool.CLASSES,
    *panels.CLASSES,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    thumbnails.start()
    pin_tool.start()


def unregister() -> None:
    job.shut_down()
    pin_tool.stop()
    thumbnails.stop()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
