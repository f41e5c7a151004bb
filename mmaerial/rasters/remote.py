"""Whole files from a server, and their versions."""

import hashlib
import shutil
from base64 import b64encode
from http.client import HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

import rasterio.shutil

from mmaerial.rasters.gdal_files import open_dataset, reading
from mmaerial.rasters.locations import Url
from mmaerial.rasters.remote_settings import TIMEOUT_SECONDS, escaped, gdal_name
from mmaerial.utils.errors import blame

_HEADER_BYTES = 2**14
_HTTP_ERRORS = (OSError, HTTPException, ValueError)


def download(url: Url, path: Path) -> None:
    if url.is_s3:
        with open_dataset(url), reading(url):  # which first makes sure that it is a plain image
            rasterio.shutil.copyfiles(gdal_name(url), path)
        return
    with blame(url, "cannot be fetched", *_HTTP_ERRORS), _get(url, {}) as response, path.open("wb") as file:
        shutil.copyfileobj(response, file)
        if response.length:
            raise IncompleteRead(b"", response.length)


def version_of(url: Url) -> str:
    """Changes when the file does."""
    if not url.is_s3:
        try:
            with _get(url, {"Range": f"bytes=0-{_HEADER_BYTES - 1}"}) as response:
                stamps = [response.headers[key] for key in ("ETag", "Last-Modified", "Content-Range", "Content-Length")]
                return f"{stamps} {hashlib.sha256(response.read(_HEADER_BYTES)).hexdigest()}"
        except _HTTP_ERRORS:
            pass  # GDAL may have been given a way in
    return _layout(url)


def _layout(url: Url) -> str:
    """rasterio gives no ETag. But where a compressed file's last block lies depends on all the pixels before it."""
    with open_dataset(url) as dataset, reading(url):
        height, width = dataset.block_shapes[0]
        last = f"{(dataset.width - 1) // width}_{(dataset.height - 1) // height}"
        place = [dataset.get_tag_item(f"BLOCK_{key}_{last}", "TIFF", 1) for key in ("OFFSET", "SIZE")]
        is_telling = dataset.compression and place[0]
        middle = dataset.block_window(1, dataset.height // 2 // height, dataset.width // 2 // width)
        return f"{dataset.profile} {dataset.tags()} {place} {None if is_telling else dataset.checksum(1, middle)}"


def _get(url: Url, headers: dict[str, str]) -> HTTPResponse:
    address = urlsplit(escaped(url))
    request = Request(address._replace(netloc=address.netloc.rpartition("@")[2]).geturl(), headers=headers)
    if address.username:
        login = unquote(f"{address.username}:{address.password or ''}").encode()
        request.add_unredirected_header("Authorization", f"Basic {b64encode(login).decode()}")
    return urlopen(request, timeout=TIMEOUT_SECONDS)
