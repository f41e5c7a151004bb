import os
import shutil

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image

from mmaerial import InputError
from mmaerial.rasters import files_of, find_images, identity_of, open_raster, pixel_count
from tests.helpers import UTM, save, write_raster
from tests.rasters.helpers import RGB, WORLD, difference, whole, write_vrt

SMALL = np.repeat(np.tile(np.arange(60, 180, 2, dtype=np.uint8), (40, 1))[..., None], 3, 2)


def listed(*sources, **options):
    images, skipped = find_images(sources, **options)
    return [image.name for image in images], {other.path.name: other.reason for other in skipped}


def test_a_folder_gives_every_raster_and_says_what_else_it_holds(tmp_path):
    by_pillow = {"a.jfif": "JPEG", "b.MPO": "MPO", "c.j2k": "JPEG2000", "d.gif": "GIF", "e.ppm": "PPM", "f": "PNG"}
    by_gdal = {"g.ntf": "NITF", "h.img": "HFA", "i.bil": "EHdr", "j.dat": "ENVI", "k.gpkg": "GPKG", "l.tif": "GTiff"}
    for name, kind in by_pillow.items():
        Image.fromarray(SMALL).save(tmp_path / name, kind)
    for name, driver in by_gdal.items():
        write_raster(tmp_path / name, SMALL, driver=driver, **({} if driver == "NITF" else UTM))
    with (
        rasterio.Env(TIFF_USE_OVR=True, GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open(tmp_path / "l.tif", "r+") as file,
    ):
        file.write_mask(True)
        file.build_overviews([2])
    assert {"l.tif.ovr", "l.tif.msk"} <= set(os.listdir(tmp_path))
    (tmp_path / "a.JGW").write_text(WORLD)
    others = {
        "flight.MP4": "video is not supported",
        "phone.heic": "HEIC is not supported",
        "a.DNG": "raw photos are not supported",
        "county.sid": "MrSID is not supported",
        **dict.fromkeys(["a.txt", "zones.gpkg", "LICENSE", "log.dat", "a.jfif.bak"], "not an image"),
    }
    for name in (*others, "._a.jfif"):
        (tmp_path / name).write_text("0 1 2\n1 1 2\n")

    assert listed(tmp_path) == ([*by_pillow, *by_gdal], others)
    for name in (*by_pillow, *by_gdal):
        assert difference(whole(tmp_path / name).pixels, SMALL).max() <= 3
        assert pixel_count(tmp_path / name) == 40 * 60


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mov", b"", "video is not supported"),
        ("a.HEIC", b"", "HEIC is not supported"),
        ("renamed.jpg", b"\0\0\0\x18ftypheic", "HEIC is not supported"),
        ("a.dng", None, "raw photos are not supported"),
        ("a.ecw", b"e", "ECW is not supported"),
    ],
)
def test_what_is_not_supported_is_called_so(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(save(tmp_path / ".a.tif", SMALL).read_bytes() if content is None else content)
    with pytest.raises(InputError, match=f"{name}: {message}"):
        open_raster(find_images([tmp_path / name]).images[0])


def test_a_folder_without_images_says_what_it_holds(tmp_path):
    (tmp_path / "a.mp4").touch()
    with pytest.raises(InputError, match=r"holds no images; 1 skipped \(video is not supported\)"):
        find_images([tmp_path])


def test_links_give_each_image_once_and_bad_ones_fail_alone(tmp_path):
    save(tmp_path / "one/a.jpg", SMALL)
    save(tmp_path / "two/preview.jpg", SMALL)
    links = {
        "b.jpg": "one/a.jpg",
        "self.jpg": "self.jpg",
        "gone.tif": "no",
        "one/x": "../two",
        "two/y": "../one",
        "up": ".",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    names, _ = listed(tmp_path, tmp_path / "one/a.jpg", leave_out=lambda path: path.stem == "preview")
    assert names == ["b.jpg", "gone.tif", "self.jpg"]
    for name in names[1:]:
        assert files_of(tmp_path / name) == [] and identity_of(tmp_path / name)
        with pytest.raises(InputError, match=f"{name}: cannot be read"):
            open_raster(tmp_path / name)


@pytest.mark.parametrize("stem", ["caf\udce9", "\udce9t\udce9/a", "n" * 251, "a b!#?%20"], ids=lambda s: ascii(s[:9]))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_odd_names_are_read(tmp_path, stem, suffix):
    path = tmp_path / f"{stem}{suffix}"
    path.parent.mkdir(exist_ok=True)
    save(tmp_path / f"new{suffix}", SMALL).rename(path)
    assert find_images([tmp_path]).images == files_of(path) == [path]
    assert difference(whole(path).pixels, SMALL).max() <= 3


@pytest.fixture
def tiles(tmp_path):
    for name in ("a.tif", "b.tif"):
        write_raster(tmp_path / name, SMALL, **UTM)
    return tmp_path


def test_a_mosaic_stands_for_its_tiles(tiles):
    write_vrt(tiles / "both.vrt", "a.tif", "b.tif")
    write_vrt(tiles / "again.vrt", "a.tif")
    write_vrt(tiles / "outer.vrt", "both.vrt", width=120)
    save(tiles / "other.jpg", SMALL)
    names, skipped = listed(tiles)
    assert names == ["other.jpg", "outer.vrt"]
    assert skipped.keys() == {"a.tif", "b.tif", "both.vrt", "again.vrt"}
    assert listed(tiles / "a.tif", tiles / "again.vrt")[0] == ["again.vrt"]
    assert {file.name for file in files_of(tiles / "outer.vrt")} == {"outer.vrt", "both.vrt", "a.tif", "b.tif"}


def test_a_warped_mosaic_stands_for_its_source(tiles):
    with rasterio.open(tiles / "a.tif") as file, rasterio.vrt.WarpedVRT(file, crs="EPSG:3857") as warped:
        rasterio.shutil.copy(warped, tiles / "warped.vrt", driver="VRT")
    assert listed(tiles)[0] == ["b.tif", "warped.vrt"]


def test_a_cut_out_or_a_broken_mosaic_hides_no_tile(tiles):
    write_vrt(tiles / "cut.vrt", "a.tif", width=30)
    write_vrt(tiles / "broken.vrt", "b.tif", "gone.tif")
    write_vrt(tiles / "circle.vrt", "circle.vrt")
    assert listed(tiles)[0] == ["a.tif", "b.tif", "broken.vrt", "circle.vrt"]
    with pytest.raises(InputError, match=r"gone\.tif is missing"):
        open_raster(tiles / "broken.vrt")
    with pytest.raises(InputError, match=r"circle\.vrt"):
        whole(tiles / "circle.vrt")


def test_an_identity_follows_every_file_of_the_image(tiles):
    mosaic = write_vrt(tiles / "both.vrt", "a.tif", "b.tif")
    seen = [identity_of(mosaic)]
    save(tiles / "other.jpg", SMALL)
    assert identity_of(mosaic) == seen[0]
    for change in (lambda: shutil.copy(save(tiles / "new.tif", RGB), tiles / "b.tif"), (tiles / "a.TFW").touch):
        change()
        seen.append(identity_of(mosaic))
    assert len(set(seen)) == 3
