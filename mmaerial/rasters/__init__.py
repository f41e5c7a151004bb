"""Image files, URLs and arrays as 8-bit RGB rasters."""

from mmaerial.rasters.identity import files_of, identity_of
from mmaerial.rasters.listing import Listing, Skipped, find_images, images_in
from mmaerial.rasters.locations import Location, Url, location_of
from mmaerial.rasters.opening import Source, image_size, open_raster, pixel_count
from mmaerial.rasters.suffixes import IMAGE_SUFFIXES

__all__ = [
    "IMAGE_SUFFIXES",
    "Listing",
    "Location",
    "Skipped",
    "Source",
    "Url",
    "files_of",
    "find_images",
    "identity_of",
    "image_size",
    "images_in",
    "location_of",
    "open_raster",
    "pixel_count",
]
