"""The `facerecon` command."""
