"""The add-on's interface and the Blender objects that it makes.

Enabling must be instant, so the modules imported here load the core only inside functions.
"""

import bpy

from . import (
    ahead,
    animate_tools,
    export_tools,
    face_chooser,
    identity_tools,
    job,
    model_tools,
    operators,
    panels,
    photo_list,
    pin_tool,
    properties,
    skin_tools,
    thumbnails,
    watch,
)

_CLASSES = (
    *properties.CLASSES,
    *photo_list.CLASSES,
    *face_chooser.CLASSES,
    *operators.CLASSES,
    *pin_tool.CLASSES,
    *identity_tools.CLASSES,
    *animate_tools.CLASSES,
    *skin_tools.CLASSES,
    *export_tools.CLASSES,
    *panels.CLASSES,
    *model_tools.CLASSES,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    thumbnails.start()
    pin_tool.start()
    watch.start()


def unregister() -> None:
    ahead.stop()
    job.shut_down()
    watch.stop()
    pin_tool.stop()
    thumbnails.stop()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
