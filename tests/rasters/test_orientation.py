import io
import struct
import zlib

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps, PngImagePlugin, features

from mmaerial.rasters import image_size, open_raster
from mmaerial.rasters.raster import Window
from mmaerial.utils import limits
from tests.rasters.helpers import WORLD, all_of, difference, whole

STORED = np.dstack([*np.indices((50, 70)) * 3, np.full((50, 70), 128)]).astype(np.uint8)
LOSSY = 12  # any wrong turn is off by more than 100


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


def xmp(orientation):
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'.encode()
    )


def as_shown(orientation, pixels=STORED):
    image = Image.fromarray(pixels)
    image.info["exif"] = exif(orientation).tobytes()
    return np.asarray(ImageOps.exif_transpose(image))


def saved(path, **options):
    Image.fromarray(STORED).save(path, **options)


def png_with_xmp(path, orientation):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp(orientation).decode())
    saved(path, pnginfo=text)


def png_with_exif_last(path, orientation):
    saved(path)
    content, chunk = path.read_bytes(), b"eXIf" + exif(orientation).tobytes()[6:]
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(content[:-12] + framed + content[-12:])


def jp2_with(path, box):
    saved(path)
    path.write_bytes(path.read_bytes() + struct.pack(">I4s", len(box) + 8, b"uuid") + box)


def jpeg_with_statistics(path, orientation):
    saved(path, exif=exif(orientation), quality=95)
    with rasterio.open(path) as dataset:
        dataset.stats()
    assert path.with_name(f"{path.name}.aux.xml").exists()


def tagged_tiff(**options):
    return lambda path, turn: tifffile.imwrite(path, STORED, extratags=[(274, "H", 1, turn)], **options)


WRITERS = {
    "exif.jpg": lambda path, turn: saved(path, exif=exif(turn), quality=95),
    "xmp.jpg": lambda path, turn: saved(path, xmp=xmp(turn), quality=95),
    "exif-over-xmp.jpg": lambda path, turn: saved(path, exif=exif(turn), xmp=xmp(9 - turn), quality=95),
    "statistics.jpg": jpeg_with_statistics,
    "exif.png": lambda path, turn: saved(path, exif=exif(turn)),
    "xmp.png": png_with_xmp,
    "exif-last.png": png_with_exif_last,
    "exif.webp": lambda path, turn: saved(path, exif=exif(turn), lossless=True),
    "xmp.webp": lambda path, turn: saved(path, xmp=xmp(turn), lossless=True),
    "strips.tif": tagged_tiff(),
    "tiled-big-endian.tif": tagged_tiff(tile=(16, 16), bigtiff=True, byteorder=">"),
    "xmp.tif": lambda path, turn: saved(path, tiffinfo={700: xmp(turn)}),
    "exif.jp2": lambda path, turn: jp2_with(path, b"JpgTiffExif->JP2" + exif(turn).tobytes()[6:]),
    "xmp.jp2": lambda path, turn: jp2_with(path, bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp(turn)),
}
if "avif" in features.get_supported():
    WRITERS["a.avif"] = lambda path, turn: saved(path, exif=exif(turn), quality=95, speed=10, max_threads=1)


@pytest.mark.parametrize("name", WRITERS)
def test_pictures_are_read_as_a_viewer_shows_them(tmp_path, name):
    for orientation in range(1, 9):
        path, shown = tmp_path / f"{orientation}-{name}", as_shown(orientation)
        WRITERS[name](path, orientation)
        assert image_size(path) == shown.shape[1::-1]
        assert difference(whole(path).pixels, shown).max() <= LOSSY


@pytest.mark.parametrize("name", ["exif.jpg", "xmp.png", "strips.tif"])
def test_a_pillow_image_is_turned_once(tmp_path, name):
    WRITERS[name](tmp_path / name, 6)
    assert difference(whole(Image.open(io.BytesIO((tmp_path / name).read_bytes()))).pixels, as_shown(6)).max() <= LOSSY


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_too_large_for_memory_gives_the_same_windows_and_levels(tmp_path, monkeypatch, orientation):
    path, opaque = tmp_path / "a.png", np.indices((50, 70)).sum(0) < 90
    opaque[:20] = True
    Image.fromarray(np.dstack([STORED, opaque * np.uint8(255)])[:49, :67]).save(path, exif=exif(orientation))
    in_memory = open_raster(path)
    assert (all_of(in_memory).valid == as_shown(orientation, opaque[:49, :67])).all()
    monkeypatch.setattr("mmaerial.rasters.pillow_files._MOST_PNG_PIXELS", 1000)
    monkeypatch.setattr(limits, "MAX_PIXELS_IN_MEMORY", 1000)
    monkeypatch.setattr("mmaerial.rasters.decoded._PIXELS_AT_ONCE", 500)
    on_disk = open_raster(path)
    for step, window in ((1, Window(5, 9, 44, 40)), (2, Window(1, 2, 23, 22)), (4, Window(0, 0, 12, 12))):
        ours, theirs = (raster.reduced(step).read(window) for raster in (on_disk, in_memory))
        assert (ours.pixels == theirs.pixels).all() and (ours.valid == theirs.valid).all()


def test_statistics_beside_a_photo_change_no_pixel(tmp_path):
    WRITERS["exif.jpg"](tmp_path / "a.jpg", 6)
    jpeg_with_statistics(tmp_path / "b.jpg", 6)
    assert (whole(tmp_path / "a.jpg").pixels == whole(tmp_path / "b.jpg").pixels).all()


def test_a_placed_image_stays_as_a_gis_shows_it(tmp_path):
    WRITERS["exif.jpg"](tmp_path / "a.jpg", 6)
    (tmp_path / "a.jgw").write_text(WORLD)
    assert image_size(tmp_path / "a.jpg") == (70, 50)
    assert difference(whole(tmp_path / "a.jpg").pixels, STORED).max() <= LOSSY


@pytest.mark.parametrize("tags", [exif(0).tobytes(), exif(9).tobytes(), b"Exif\0\0nonsense", exif(6).tobytes()[:18]])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_broken_tags_leave_the_picture_as_stored(tmp_path, name, tags):
    saved(tmp_path / name, exif=tags, quality=95)
    assert difference(whole(tmp_path / name).pixels, STORED).max() <= LOSSY
