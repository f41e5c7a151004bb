"""Opening files with GDAL, in such a way that no file can send it to the network."""

import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.session import DummySession

from mmaerial.rasters.locations import Location, Url
from mmaerial.rasters.mosaics import head_of, is_mosaic, parts_of
from mmaerial.rasters.remote_settings import gdal_name, settings_for
from mmaerial.rasters.sidecars import beside, overviews_and_masks, sidecars_of
from mmaerial.rasters.sizes import check_size
from mmaerial.rasters.suffixes import OPTIONAL_FORMATS
from mmaerial.utils.errors import InputError, blame

SEQUENTIAL_DRIVERS = ("JPEG", "PNG", "WEBP", "GIF", "BIGGIF")
# Holds the blocks under a row of tiles 40,000 pixels wide. GDAL's default is a twentieth of the machine's memory.
CACHE_BYTES = 256 * 2**20

# Formats that hold their own pixels. Left out are web services and catalogues, which a few lines of text can start.
_DRIVERS = (
    *SEQUENTIAL_DRIVERS,
    *("GTiff", "JP2OpenJPEG", "JP2KAK", "JP2ECW", "JP2MrSID", "ECW", "MrSID", "JPEGXL", "NITF", "HFA", "KEA"),
    *("GPKG", "MBTiles", "netCDF", "HDF5", "HDF5Image", "ENVI", "EHdr", "GenBin", "LAN", "PCIDSK", "RMF", "RST"),
    *("SAGA", "RRASTER", "AAIGrid", "BMP", "PNM", "TGA", "SGI"),
)
_PLAIN_SIGNATURES = (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+", b"\xff\xd8\xff", b"\x89PNG", b"\0\0\0\x0cjP")
_BESIDE = ":::BASE:::"  # how GDAL writes "in the same folder"
_SETTINGS = {
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or a truncated file is grey
    "GDAL_ALLOW_LARGE_LIBJPEG_MEM_ALLOC": True,  # for progressive JPEGs, whose size has been checked
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # which does not notice truncation
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}
_LOCAL_SETTINGS = {"CPL_VSIL_CURL_ALLOWED_FILENAME": "none", "GDAL_DISABLE_READDIR_ON_OPEN": False}


@contextmanager
def reading(location: Location, cache_bytes: int = CACHE_BYTES) -> Iterator[None]:
    """GDAL's settings for one image, and its errors as one line that names it."""
    is_remote = isinstance(location, Url)
    settings = settings_for(location) if isinstance(location, Url) else _LOCAL_SETTINGS
    problem = "cannot be fetched, or is not an image" if is_remote else "is truncated, damaged or not an image"
    try:
        # Any other session would have boto look for credentials, at a cloud's metadata address too.
        with (
            blame(location, problem, RasterioError, CPLE_BaseError),
            rasterio.Env(DummySession(), GDAL_CACHEMAX=cache_bytes, **_SETTINGS, **settings),
        ):
            yield
    except InputError as error:
        if isinstance(location, Url):
            raise InputError(location.without_secrets(str(error))) from None
        raise


def open_dataset(location: Location) -> rasterio.DatasetReader:
    if isinstance(location, Path):
        _check_is_local(location)
    dataset = _open(location)
    if not dataset.count or dataset.dtypes[0].startswith("complex"):
        raise InputError(f"{location}: holds no picture")
    block_height, block_width = dataset.block_shapes[0]
    check_size(location, dataset.width, dataset.height, read_whole=dataset.driver in SEQUENTIAL_DRIVERS)
    check_size(location, block_width, block_height, read_whole=True)
    return dataset


def _open(location: Location) -> rasterio.DatasetReader:
    if isinstance(location, Url):
        name, drivers = gdal_name(location), [*_DRIVERS]
    else:
        name, drivers = _local_name(location), ["VRT"] if is_mosaic(location) else [*_DRIVERS]
    try:
        with reading(location), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            dataset = rasterio.DatasetReader(name, driver=drivers, sharing=False)
    except InputError as error:
        if kind := OPTIONAL_FORMATS.get(location.suffix.lower()):
            raise InputError(f"{location}: {kind} is not supported by this GDAL; convert it to GeoTIFF") from error
        raise
    if overviews := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        _check_overview_file(location, overviews)
    return dataset


def _check_is_local(image: Path) -> None:
    """GDAL opens a mosaic's parts, overviews and masks with any driver and at any address, so they are vetted first."""
    files, seen = [image], {os.path.realpath(image)}
    for file in files:  # which grows
        parts = parts_of(file)
        for part in parts:
            if not os.path.isfile(part.path):
                raise InputError(f"{image}: {_missing(part.name)}")
        for nested in (*(part.path for part in parts if not part.is_raw), *overviews_and_masks(file)):
            if (real := os.path.realpath(nested)) not in seen:
                seen.add(real)
                files.append(nested)
                is_plain = head_of(nested).startswith(_PLAIN_SIGNATURES) and not beside(nested, [".aux.xml"])
                if not is_plain and not is_mosaic(nested):
                    try:
                        _open(nested).close()
                    except InputError as error:
                        raise InputError(f"{image}: needs {error}") from error


def _check_overview_file(image: Location, name: str) -> None:
    if isinstance(image, Url) or ":" in name.removeprefix(_BESIDE)[2:] or name.startswith("/vsi"):
        raise InputError(f"{image}: {_missing(name)}")
    path = image.parent / name.removeprefix(_BESIDE) if name.startswith(_BESIDE) else Path(name)
    if os.path.isfile(path) and not head_of(path).startswith(_PLAIN_SIGNATURES):
        raise InputError(f"{image}: its overviews in {path} are not a TIFF")


def _missing(name: str) -> str:
    if "://" in name or name.startswith("/vsi"):
        address = Url(name[name.find("http") :]) if "http" in name else name.partition("?")[0]
        return f"points to {address}, which is not a file on this machine; name an address as a source to read it"
    return f"its part {name} is missing"


def _local_name(path: Path) -> str:
    """rasterio takes only UTF-8, and GDAL knows ``.aux.xml`` only in lower case. Others are read through links."""
    name = str(path.absolute())
    is_utf8 = name.encode(errors="replace").decode() == name
    has_odd_notes = beside(path, [".aux.xml"]) and not os.path.exists(f"{name}.aux.xml")
    if is_utf8 and not (has_odd_notes and os.name == "posix"):
        return name
    folder, suffix = Path(tempfile.mkdtemp(dir=_links_folder().name)), path.suffix.lower()
    for file in (path, *sidecars_of(path)):
        link = folder / f"image{file.name[len(path.stem) :].lower()}"
        if not link.is_symlink():
            link.symlink_to(file.absolute())
    return str(folder / f"image{suffix}")


@lru_cache(1)
def _links_folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="mmaerial-")
