"""Which files count as photos. Importing this is instant, unlike the decoder."""

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".heic", ".heif", ".avif", ".webp")
SUFFIXES += (".tif", ".tiff", ".bmp", ".gif")
