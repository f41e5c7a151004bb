import numpy as np
import pytest
import rasterio
from PIL import Image

from mmaerial import Detector, InputError
from mmaerial.rasters import open_raster
from mmaerial.rasters.raster import Window
from tests.helpers import REAL_DATA, UTM, BlobDetector, needs_real_data, save, write_raster
from tests.rasters.helpers import RGB, all_of, difference, whole


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("strips.tif", {}),
        ("tiled.TIFF", {"driver": "GTiff", "tiled": True, "compress": "deflate"}),
        ("big.tif", {"BIGTIFF": "YES", "interleave": "band"}),
        ("cog.tif", {"driver": "COG"}),
        ("a.jp2", {"driver": "JP2OpenJPEG", "REVERSIBLE": "YES", "QUALITY": 100}),
        ("a.png", {}),
    ],
)
def test_windows_of_every_format_hold_the_right_pixels(tmp_path, name, profile):
    raster = open_raster(write_raster(tmp_path / name, RGB, **UTM, **profile))
    for window in (Window(0, 10, 200, 100), Window(320, 10, 200, 100), Window(7, 290, 3, 10)):
        assert (raster.read(window).pixels == RGB[window.slices]).all()
    assert raster.georeference.transform.almost_equals(UTM["transform"])


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
def test_a_reduced_image_holds_the_means_of_blocks(tmp_path, name):
    reduced = open_raster(write_raster(tmp_path / name, RGB[:299])).reduced(4)
    means = RGB.reshape(75, 4, 130, 4, 3).mean((1, 3))
    assert np.abs(reduced.read(Window(5, 6, 100, 68)).pixels - means[6:74, 5:105]).max() <= 1


def test_a_vrt_reads_like_its_source(tmp_path):
    import rasterio.shutil

    rasterio.shutil.copy(write_raster(tmp_path / "a.tif", RGB, **UTM), tmp_path / "a.vrt", driver="VRT")
    assert (whole(tmp_path / "a.vrt").pixels == RGB).all()


@pytest.mark.parametrize(("dtype", "top"), [("uint16", 2047), ("float32", 1), ("int16", 9000)])
@pytest.mark.parametrize("as_file", [True, False])
def test_deep_pixels_get_one_stretch_for_the_whole_scene(tmp_path, dtype, top, as_file):
    ramp = np.broadcast_to(np.linspace(0, 1, 1000)[None, :, None], (300, 1000, 3))
    values = (ramp * top).astype(dtype)
    raster = open_raster(write_raster(tmp_path / "a.tif", values, tiled=True) if as_file else values)
    pieces = np.hstack([raster.read(Window(x, 0, 250, 300)).pixels for x in range(0, 1000, 250)])
    assert np.abs(pieces - ramp * 255).max() < 3


@pytest.mark.parametrize("kind", ["alpha", "nodata", "mask", "nan"])
def test_nothing_is_searched_or_found_in_the_void(tmp_path, kind):
    image, valid = np.full((256, 1000, 3), 60, np.uint8), np.zeros((256, 1000), bool)
    valid[:, :150] = True
    image[100:120, 50:90], image[~valid] = 250, 255
    options = {
        "alpha": {
            "pixels": np.dstack([image, valid * np.uint8(255)]),
            "colorinterp": ["red", "green", "blue", "alpha"],
        },
        "nodata": {"pixels": image, "nodata": 255},
        "mask": {"pixels": image, "mask": valid},
        "nan": {"pixels": np.where(valid[..., None], image / 255, np.nan).astype("float32")},
    }
    model = BlobDetector()
    assert Detector(model).detect(write_raster(tmp_path / "a.tif", **options[kind])).boxes.tolist() == [
        [50, 100, 90, 120]
    ]
    assert len(model.tiles_seen) == 1


def test_a_pixel_is_void_only_if_every_channel_is_nodata(tmp_path):
    pixels = np.array([[[0, 0, 0], [0, 9, 9]]], np.uint8)
    assert whole(write_raster(tmp_path / "a.tif", pixels, nodata=0)).valid.tolist() == [[False, True]]


def test_one_band_is_grey_and_a_palette_is_looked_up(tmp_path):
    assert (whole(write_raster(tmp_path / "grey.tif", RGB[..., 0])).pixels == RGB[..., :1]).all()
    indexed = Image.fromarray(RGB).quantize(16)
    indexed.save(tmp_path / "palette.png")
    assert (whole(tmp_path / "palette.png").pixels == np.array(indexed.convert("RGB"))).all()


@pytest.mark.parametrize(
    "declared",
    [["blue", "green", "red", "undefined"], ["undefined", "blue", "green", "undefined", "red", *["undefined"] * 3]],
)
def test_declared_colours_are_picked_from_many_bands(tmp_path, declared):
    channels = {"red": RGB[..., 0], "green": RGB[..., 1], "blue": RGB[..., 2], "undefined": 0 * RGB[..., 0]}
    pixels = np.dstack([channels[name] for name in declared])
    path = write_raster(tmp_path / "a.tif", pixels, colorinterp=declared, photometric="MINISBLACK")
    assert (whole(path).pixels == RGB).all()
    assert (whole(path, [declared.index("blue") + 1]).pixels == RGB[..., 2:]).all()
    with pytest.raises(InputError, match="bands must be"):
        whole(path, [1, 2, 9])


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "placed.jpg", "placed.png", "a.jp2"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.6, 0.98])
def test_a_truncated_file_is_named(tmp_path, capfd, name, kept):
    path = write_raster(tmp_path / name, RGB, **(UTM if "placed" in name else {}))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=name):
        whole(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.jp2", "a.webp"])
def test_a_file_whose_second_half_is_zeros_is_named(tmp_path, name):
    path = save(tmp_path / name, np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8))
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(InputError, match=f"{name}: is truncated"):
        whole(path)


def test_a_tiny_file_that_declares_a_trillion_pixels_is_refused(tmp_path):
    band = '<VRTRasterBand dataType="Byte" band="1"/>'
    (tmp_path / "a.vrt").write_text(f'<VRTDataset rasterXSize="1000000" rasterYSize="1000000">{band}</VRTDataset>')
    with pytest.raises(InputError, match="past the limit"):
        open_raster(tmp_path / "a.vrt")


def test_a_huge_jpeg_is_refused_before_it_is_decoded(tmp_path):
    content = bytearray(save(tmp_path / "a.jpg", RGB).read_bytes())
    start = content.index(b"\xff\xc0") + 5
    content[start : start + 4] = (60000).to_bytes(2) * 2
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(InputError, match="cannot be read by windows"):
        open_raster(tmp_path / "a.jpg")


def test_strips_are_decoded_once_a_row_not_once_a_tile(tmp_path, monkeypatch):
    path = write_raster(tmp_path / "a.tif", np.zeros((400, 2000, 3), np.uint8), compress="deflate")
    reads, read = [], rasterio.DatasetReader.read
    monkeypatch.setattr(rasterio.DatasetReader, "read", lambda *a, **k: reads.append(k["window"]) or read(*a, **k))
    Detector(BlobDetector()).detect(path)
    assert [(window.width, window.height) for window in reads] == [(2000, 256), (2000, 192)]


@pytest.mark.parametrize("shape", [(3, 200, 200), (0, 5, 3), (5,), (2, 2, 2, 2)])
def test_arrays_of_the_wrong_shape_are_refused(shape):
    with pytest.raises(InputError, match="shape"):
        open_raster(np.zeros(shape, np.uint8))


@needs_real_data
@pytest.mark.parametrize("name", ["cog_rgba.tif", "cog_rgb_mask.tif"])
def test_real_voids_are_those_that_gdal_reports(name):
    with rasterio.open(REAL_DATA / "formats/geotiff" / name) as dataset:
        assert (whole(dataset.name).valid == (dataset.dataset_mask() > 0)).all()


@pytest.mark.parametrize("ground", [0, 300, -9999])
def test_a_lone_car_survives_the_stretch(ground):
    values = np.full((900, 900), ground, np.float32)
    values[:10, :20] = 1900
    pixels = whole(values).pixels
    assert pixels[0, 0, 0] > 250 and pixels[500, 500, 0] < 100


def test_a_band_read_in_pieces_is_the_same(tmp_path, monkeypatch):
    path = write_raster(tmp_path / "a.tif", RGB.astype("uint16") * 8, mask=np.indices(RGB.shape[:2])[0] < 200)
    at_once = whole(path)
    monkeypatch.setattr("mmaerial.rasters.decoded._PIXELS_AT_ONCE", 7 * 520)
    assert all((ours == theirs).all() for ours, theirs in zip(whole(path), at_once, strict=True))


@pytest.mark.parametrize(
    ("colours", "dtype", "profile"),
    [
        (["red", "green", "blue", "undefined", "alpha"], "uint8", {}),
        (["red", "green", "blue", "alpha", "undefined"], "uint16", {}),
        (["red", "green", "blue", "alpha"], "float32", {}),
        (["red", "green", "blue", "alpha"], "uint8", {"nodata": 0}),
        (["red", "green", "blue", "alpha"], "int16", {"nodata": -9999}),
        (["gray", "undefined", "alpha"], "uint8", {}),
    ],
)
def test_alpha_is_heeded_whatever_else_the_raster_has(tmp_path, colours, dtype, profile):
    opaque = np.indices(RGB.shape[:2])[1] < 200
    bright_void = np.where(opaque[..., None], RGB // 4, 255)

    def opened(name, picture):
        bands = [
            opaque * 255 if colour == "alpha" else picture[..., 0] + 1 - picture[..., 0] // 255 for colour in colours
        ]
        return open_raster(write_raster(tmp_path / name, np.dstack(bands).astype(dtype), None, colours, **profile))

    raster = opened("a.tif", bright_void)
    assert (all_of(raster).valid == opaque).all()
    assert (raster.valid_mask(4) == opaque[::4, ::4]).all()
    assert difference(all_of(raster).pixels, all_of(opened("b.tif", RGB // 4)).pixels).max() == 0


@pytest.mark.parametrize(("dtype", "top"), [("uint8", 255), ("uint16", 65535), ("float32", 1)])
def test_min_is_white_is_not_a_negative(tmp_path, dtype, top):
    shade = np.tile(np.linspace(0, 1, 500), (40, 1))
    path = write_raster(tmp_path / "a.tif", ((1 - shade) * top).astype(dtype), photometric="MINISWHITE")
    assert difference(whole(path).pixels[..., 0], shade * 255).max() < 3
    assert difference(all_of(open_raster(path).reduced(2)).pixels[..., 0], shade[::2, ::2] * 255).max() < 4


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_four_bits_reach_white(tmp_path, name):
    shades = np.arange(16, dtype=np.uint8)[None]
    assert (whole(write_raster(tmp_path / name, shades, nbits=4)).pixels[..., 0] == shades * 17).all()


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(
    ("share", "low", "high"),
    [(0.003, 65535, 65535), (0.05, 65535, 65535), (0.02, 4095, 4095), (0.03, 9000, 65535), (0.7, 10000, 10000)],
)
def test_saturated_pixels_and_bright_collars_do_not_darken_the_scene(tmp_path, share, low, high, as_file):
    random = np.random.default_rng(0)
    clean = random.gamma(6, 130, (600, 600, 3)).clip(1, 2047).astype("uint16")
    spoilt, is_spoilt = clean.copy(), np.arange(600 * 600).reshape(600, 600) < share * 600 * 600
    spoilt[is_spoilt] = random.integers(low, high + 1, (is_spoilt.sum(), 3))
    ours = whole(write_raster(tmp_path / "a.tif", spoilt) if as_file else spoilt).pixels
    assert difference(ours, whole(clean).pixels)[~is_spoilt].max() <= 8


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_hot_pixels_are_filled_from_their_neighbours(dtype):
    clean = np.tile(np.arange(1, 2001, 4), (100, 1)).astype(dtype)
    spoilt = clean.copy()
    spoilt[3::7, 5::11] = 65535
    assert difference(whole(spoilt).pixels, whole(clean).pixels).max() <= 2


def test_a_png_with_a_hole_of_zeros_is_named(tmp_path):
    content = save(tmp_path / "a.png", RGB).read_bytes()
    (tmp_path / "a.png").write_bytes(content[:-600] + bytes(500) + content[-100:])
    with pytest.raises(InputError, match=r"a\.png: is truncated"):
        whole(tmp_path / "a.png")


def test_a_png_keeps_its_sixteen_bits(tmp_path):
    deep = RGB.astype("uint16") * 2
    assert (whole(write_raster(tmp_path / "a.png", deep)).pixels == whole(deep).pixels).all()


def test_a_small_bright_town_beside_dark_water_keeps_its_shades():
    random = np.random.default_rng(0)
    values = random.normal(150, 15, (500, 500))
    values[:20] = random.uniform(100, 2500, (20, 500))
    assert (whole(values.astype("uint16")).pixels[:20] == 255).mean() < 0.05


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "1", "CMYK", "YCbCr", "RGBA", "LA"])
def test_pillow_images_are_sources(mode):
    image = Image.fromarray(RGB).convert(mode)
    assert difference(whole(image).pixels, image.convert("RGB")).max() == 0


def test_a_pillow_image_can_be_deep_or_transparent():
    deep = RGB[..., 0].astype("uint16") * 8
    assert (whole(Image.fromarray(deep.astype(">u2"))).pixels == whole(deep).pixels).all()
    opaque = RGB[..., 0] > 99
    assert (whole(Image.fromarray(np.dstack([RGB, opaque * np.uint8(255)]))).valid == opaque).all()


@pytest.mark.parametrize("layout", [{"tiled": True, "blockxsize": 128, "blockysize": 64}, {"blockysize": 16}])
def test_jpeg_blocks_are_decoded_without_gdal_to_the_same_picture(tmp_path, monkeypatch, layout):
    picture = np.dstack([RGB[..., 0] // 2 + shift for shift in (0, 40, 90)])  # decoders differ in smoothing colour
    path = write_raster(tmp_path / "a.tif", picture, compress="jpeg", photometric="ycbcr", **layout)
    with rasterio.open(path) as dataset:
        theirs = dataset.read().transpose(1, 2, 0)
    monkeypatch.setattr(rasterio.DatasetReader, "read", None)
    raster = open_raster(path)
    for window in (Window(0, 0, 520, 300), Window(127, 63, 130, 2), Window(400, 250, 120, 50)):
        assert difference(raster.read(window).pixels, theirs[window.slices]).max() <= 2
    for step in (2, 8, 16):
        means = Image.fromarray(theirs).reduce(step, (0, 0, 520 // step * step, 300 // step * step))
        assert difference(all_of(raster.reduced(step)).pixels, means).mean() < 1


def test_a_truncated_geotiff_of_jpeg_blocks_is_named(tmp_path):
    path = write_raster(tmp_path / "a.tif", RGB, driver="COG", compress="jpeg", blocksize=128)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match=r"a\.tif: is truncated"):
        whole(path)
