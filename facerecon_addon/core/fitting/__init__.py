"""From landmarks to cameras, identity and expression."""
