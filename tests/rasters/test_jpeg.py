import io
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import simplejpeg
from PIL import Image, ImageOps

from mmaerial import InputError
from mmaerial.rasters import open_raster
from mmaerial.utils import limits
from tests.helpers import ROOT, run
from tests.rasters.helpers import RGB, all_of, difference, whole

SMOOTH = cv2.resize(RGB[:10, :16], (523, 301), interpolation=cv2.INTER_CUBIC)


def encoded(pixels=RGB, mode="RGB", **options):
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def written(folder, content):
    (folder / "a.jpg").write_bytes(content)
    return folder / "a.jpg"


@pytest.fixture
def decodings(monkeypatch):
    calls, decode = [], simplejpeg.decode_jpeg
    monkeypatch.setattr(simplejpeg, "decode_jpeg", lambda *a, **k: calls.append(k) or decode(*a, **k))
    return calls


DAMAGE = {
    "zeros to the end": lambda c, half: c[:half].ljust(len(c), b"\0"),
    "zeros to the end marker": lambda c, half: c[:half].ljust(len(c) - 2, b"\0") + c[-2:],
    "zeros, then a preview": lambda c, half: c[:half].ljust(len(c), b"\0") + encoded(RGB[:16, :16]),
    "a hole of zeros": lambda c, half: c[:half] + bytes(4096) + c[half + 4096 :],
    "a piece missing": lambda c, half: c[:half] + c[half + 4096 :],
}


@pytest.mark.parametrize(
    "options", [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str
)
@pytest.mark.parametrize("damage", DAMAGE)
def test_lost_data_is_an_error_that_names_the_file(tmp_path, capfd, damage, options):
    content = encoded(**options)
    with pytest.raises(InputError, match=r"a\.jpg: is truncated or damaged"):
        whole(written(tmp_path, DAMAGE[damage](content, len(content) // 2)))
    assert capfd.readouterr().err == ""


QUIRKS = {
    "a trailer": lambda c: c + bytes(5000),
    "padding before the end marker": lambda c: c[:-2] + bytes(700) + c[-2:],
    "padding between headers": lambda c: c.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "an unknown JFIF version": lambda c: c.replace(b"JFIF\0\x01", b"JFIF\0\x02"),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_quirks_that_lose_nothing_are_read(tmp_path, capfd, quirk):
    theirs = Image.open(io.BytesIO(encoded()))
    assert difference(whole(written(tmp_path, QUIRKS[quirk](encoded()))).pixels, theirs).max() <= 1
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("mode", "options"), [("L", {}), ("CMYK", {}), ("RGB", {"progressive": True, "subsampling": 1})]
)
def test_every_kind_of_jpeg_looks_as_in_pillow(tmp_path, mode, options):
    path = written(tmp_path, encoded(SMOOTH, mode, **options))
    theirs = np.asarray(Image.open(path).convert("RGB"))
    assert difference(whole(path).pixels, theirs).max() <= 2
    assert difference(whole(path, [3, 2, 1]).pixels, theirs[..., ::-1]).max() <= 2


def test_a_black_collar_that_compresses_to_zeros_is_no_damage(tmp_path):
    pixels = np.zeros((1200, 1200, 3), np.uint8)
    pixels[:50, :50] = 200
    content = encoded(pixels, optimize=True)
    assert bytes(2000) in content
    assert whole(written(tmp_path, content)).pixels[20, 20, 0] == 200


def test_a_photo_is_decoded_late_and_once(tmp_path, decodings):
    raster = open_raster(written(tmp_path, encoded()))
    assert raster.nbytes >= RGB.nbytes and raster.valid_mask(4) is None and not decodings
    with ThreadPoolExecutor(1) as pool:
        pool.submit(raster.preload)
        for step in (16, 8, 4, 2, 1):
            all_of(raster.reduced(step))
    assert len(decodings) == 1


@pytest.mark.parametrize("most_pixels", [10**6, 90_000, 22_000, 100])
@pytest.mark.parametrize("orientation", [1, 6])
def test_levels_are_the_same_in_any_order_whatever_fits_in_memory(tmp_path, monkeypatch, most_pixels, orientation):
    monkeypatch.setattr(limits, "MAX_PIXELS_IN_MEMORY", most_pixels)
    tags = Image.Exif()
    tags[274] = orientation
    path = written(tmp_path, encoded(SMOOTH[:296], exif=tags, quality=95, subsampling=0))
    picture, steps = ImageOps.exif_transpose(Image.open(path)), (1, 2, 4, 8, 16)
    fine_first, coarse_first = open_raster(path), open_raster(path)
    levels = {step: all_of(fine_first.reduced(step)).pixels for step in steps}
    for step in reversed(steps):
        assert (all_of(coarse_first.reduced(step)).pixels == levels[step]).all()
        means = picture.reduce(step, (0, 0, picture.width // step * step, picture.height // step * step))
        assert difference(levels[step], means).mean() < 1.5


def test_a_huge_photo_is_not_decoded_in_full_for_its_reductions(tmp_path, monkeypatch, decodings):
    monkeypatch.setattr(limits, "MAX_PIXELS_IN_MEMORY", 50_000)
    monkeypatch.setitem(sys.modules, "mmaerial.rasters.gdal", None)
    raster = open_raster(written(tmp_path, encoded()))
    assert [all_of(raster.reduced(step)).pixels.shape[1] for step in (8, 4, 2)] == [65, 130, 260]
    assert [call["min_width"] for call in decodings] == [260]


def test_a_folder_of_photos_needs_no_gdal(tmp_path):
    written(tmp_path, encoded())
    Image.fromarray(RGB).save(tmp_path / "b.png")
    (tmp_path / "notes.txt").touch()
    script = f"""
import sys
from mmaerial.rasters import find_images, identity_of, open_raster
for photo in find_images([{str(tmp_path)!r}]).images:
    identity_of(photo), open_raster(photo).preload()
print(sorted({{"rasterio", "pyproj", "urllib.request", "PIL.WebPImagePlugin"}} & sys.modules.keys()))
"""
    assert run("python", "-c", script, cwd=ROOT).strip() == "[]"
