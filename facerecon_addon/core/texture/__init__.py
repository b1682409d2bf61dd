"""From photos and a fitted head to its textures and vertex colours."""
