"""Rebuilds facerecon_addon/data."""
