"""With Pillow's limit set low, a small photo stands for one of hundreds of megapixels."""

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from mmaerial.geo.camera_tags import read_photo_tags
from mmaerial.rasters import open_raster
from mmaerial.rasters.orientation import orientation_of_file

TIME = "2020:01:02 03:04:05"


@pytest.fixture
def photo(tmp_path, monkeypatch):
    def saved(name):
        exif = Image.Exif()
        exif[Base.Orientation], exif[Base.DateTimeOriginal] = 6, TIME
        Image.new("RGB", (64, 48), (200, 100, 50)).save(tmp_path / name, exif=exif)
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
        return tmp_path / name

    yield saved
    assert Image.MAX_IMAGE_PIXELS == 10


@pytest.mark.parametrize("padding", [b"", bytes(40)], ids=["plain", "padded by its camera"])
def test_a_jpeg_past_pillows_limit_is_read_upright(photo, padding):
    path = photo("a.jpg")
    path.write_bytes(path.read_bytes()[:-2] + padding + b"\xff\xd9")
    assert orientation_of_file(path) == 6
    np.testing.assert_allclose(open_raster(path).read_all().pixels, np.full((64, 48, 3), (200, 100, 50)), atol=2)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_a_photo_past_pillows_limit_keeps_its_tags(photo, name):
    assert read_photo_tags(photo(name), (48, 64)).time == TIME
