"""Sizes past which input is refused. Each is well above anything real."""

MAX_PIXELS = 2 * 10**11
MAX_SIDE = 10**6
MAX_WHOLE_IMAGE_PIXELS = 10**9  # formats that cannot be read by windows
MAX_PIXELS_IN_MEMORY = 110 * 10**6  # past this, such an image is decoded into a temporary file
MAX_TILE_SIZE = 8192
MAX_SCALE = 16.0
MAX_LABEL_BYTES = 2**31
