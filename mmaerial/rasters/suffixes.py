"""What a file's name says that it holds."""

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".mpo")
TIFF_SUFFIXES = (".tif", ".tiff", ".gtif", ".gtiff", ".geotiff", ".btf", ".tf8", ".cog")
JPEG_2000_SUFFIXES = (".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx")
# Formats that can only be decoded from their start.
SEQUENTIAL_SUFFIXES = (*JPEG_SUFFIXES, ".png", ".webp", ".gif", ".avif")
IMAGE_SUFFIXES = (
    *SEQUENTIAL_SUFFIXES,
    *TIFF_SUFFIXES,
    *JPEG_2000_SUFFIXES,
    *(".ntf", ".nitf", ".nsf", ".img", ".vrt"),
    *(".bmp", ".ppm", ".pgm", ".pnm", ".tga", ".sgi", ".bil", ".bip", ".bsq", ".pix", ".rsw"),
)
# Files that hold a picture only sometimes, so GDAL is asked.
CONTAINER_SUFFIXES = ("", ".gpkg", ".mbtiles", ".nc", ".h5", ".kea", ".lan", ".ecw", ".sid", ".jxl")

_UNSUPPORTED = {
    ("video is not supported", "save its frames as images"): (
        ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .mts .m2ts .ts .wmv .flv .3gp .h264 .h265 .hevc .lrv .lrf .insv"
    ),
    ("HEIC is not supported", "convert it to JPEG"): ".heic .heif .hif",
    # Most are TIFFs inside, of which GDAL would read the thumbnail.
    ("raw photos are not supported", "develop it to JPEG or TIFF"): (
        ".dng .arw .sr2 .cr2 .cr3 .crw .nef .nrw .orf .raf .rw2 .rwl .pef .srw .iiq .3fr .fff .x3f .gpr"
    ),
}
UNSUPPORTED = {suffix: refusal for refusal, suffixes in _UNSUPPORTED.items() for suffix in suffixes.split()}
# Formats whose drivers are in some builds of GDAL, but not in rasterio's own.
OPTIONAL_FORMATS = {".ecw": "ECW", ".sid": "MrSID", ".jxl": "JPEG XL"}
