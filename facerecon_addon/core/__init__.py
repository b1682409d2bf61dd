"""Photos in, heads out. Never imports bpy.

Lengths are metres, with Y up and the head facing +Z, so +X is the subject's left. In an image,
(0, 0) is the centre of the top left pixel. Images are RGB and sRGB-encoded unless named `linear`.
"""
