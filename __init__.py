"""The Blender extension's entry point."""

from .facerecon_addon.blender import register, unregister

__all__ = ["register", "unregister"]
