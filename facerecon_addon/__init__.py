"""FaceRecon: a whole, textured head from a photo."""
