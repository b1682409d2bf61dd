"""The files that a head is written to without Blender."""
