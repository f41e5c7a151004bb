import json

import numpy as np
import pyproj
import pytest
import rasterio
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

from mmaerial import InputError
from mmaerial.geo.georeference import Georeference
from mmaerial.rasters import files_of, open_raster
from tests.helpers import UTM, save, write_raster
from tests.rasters.helpers import RGB, WORLD

SMALL = RGB[:40, :60]
WKT = rasterio.CRS.from_epsg(25832).to_wkt()
PIXELS = np.array([[[10.0, 20.0], [500, 30], [260, 150], [40, 290]]])


@pytest.mark.parametrize(
    ("name", "world", "projection"),
    [
        ("a.jpg", "a.jgw", "a.prj"),
        ("a.jpg", "a.jpw", "a.PRJ"),
        ("A.JPG", "A.JGW", "a.Prj"),
        ("a.jpeg", "a.jpgw", "a.jpeg.prj"),
        ("a.jfif", "a.Jgw", "a.prj"),
        ("a.b.jpg", "a.b.jpg.wld", "a.b.prj"),
        ("a.png", "a.pgw", "a.prj"),
        ("a.png", "a.pgwx", "a.prj"),
        ("a.tiff", "a.tifw", "a.prj"),
        ("a.bmp", "a.bpw", "a.prj"),
        ("a.webp", "a.WLD", "a.prj"),
        ("caf\udce9.jpg", "caf\udce9.jgw", "caf\udce9.prj"),
        ("n" * 251 + ".jpg", "n" * 251 + ".jgw", "n" * 251 + ".prj"),
    ],
    ids=lambda name: ascii(name[-12:]),
)
def test_sidecars_place_an_image_in_any_spelling(tmp_path, name, world, projection):
    image = save(tmp_path / f"new.{name.rpartition('.')[2].replace('jfif', 'jpg')}", SMALL).rename(tmp_path / name)
    (tmp_path / world).write_text(WORLD)
    georeference = open_raster(image).georeference
    assert georeference.to_map(np.array([2.0, 4.0])).tolist() == [1001, 1998]
    assert not georeference.is_on_earth
    (tmp_path / projection).write_text(WKT)
    assert open_raster(image).georeference.crs.to_epsg() == 25832
    assert {file.name for file in files_of(image)} == {name, world, projection}


def test_notes_in_capitals_are_read(tmp_path):
    write_raster(tmp_path / "a.png", SMALL, **UTM)
    (tmp_path / "a.png.aux.xml").rename(tmp_path / "a.png.AUX.XML")
    assert open_raster(tmp_path / "a.png").georeference.transform.almost_equals(UTM["transform"])


def test_the_world_file_of_another_format_is_not_taken(tmp_path):
    (tmp_path / "a.tfw").write_text(WORLD)
    assert open_raster(save(tmp_path / "a.jpg", SMALL)).georeference is None


@pytest.mark.parametrize("broken", ["a.jgw", "a.prj"])
def test_a_broken_sidecar_is_named(tmp_path, broken):
    (tmp_path / "a.jgw").write_text(WORLD)
    (tmp_path / broken).write_text("1 2 three")
    with pytest.raises(InputError, match=broken):
        open_raster(save(tmp_path / "a.jpg", SMALL))


def ground(column, row, bend):
    return 500_000 + 0.1 * column + 0.05 * row + bend * row**2, 5_300_000 + 0.05 * column - 0.1 * row


def controlled(tmp_path, columns, rows, bend=0.0):
    points = [GroundControlPoint(row, column, *ground(column, row, bend)) for column in columns for row in rows]
    return open_raster(write_raster(tmp_path / "a.tif", RGB, gcps=points, crs=UTM["crs"])).georeference


@pytest.mark.parametrize(
    ("columns", "rows", "bend"), [((0, 520), (0, 300), 0), ((0, 200, 400, 520), (0, 150, 300), 5e-5)]
)
def test_ground_control_points_place_an_image(tmp_path, columns, rows, bend):
    stored = controlled(tmp_path, columns, rows, bend)
    georeference = Georeference.from_plain(*json.loads(json.dumps(stored.to_plain())))
    places = np.stack(ground(*PIXELS.transpose(2, 0, 1), bend), -1)
    assert georeference.is_on_earth
    assert np.abs(georeference.to_map(PIXELS) - places).max() < 0.001
    assert np.abs(georeference.to_pixels(places, UTM["crs"]) - PIXELS).max() < 0.01
    assert np.abs(georeference.to_pixels(places + 5000, None)).max(-1).min() > 10_000


def test_control_points_in_a_line_place_nothing(tmp_path):
    assert controlled(tmp_path, (0, 100, 200), (50,)) is None


def test_a_satellites_camera_model_places_an_image(tmp_path):
    one, east, south = np.eye(20)[:3] * [[1], [1], [-1]]
    model = RPC(
        *(400, 500, 48, 0.001, list(one), list(south), 150, 150),
        *(9, 0.002, list(one), list(east), 260, 260),
    )
    georeference = open_raster(write_raster(tmp_path / "a.tif", RGB, rpcs=model)).georeference
    # Its lines and samples count from the centre of the first pixel.
    assert (
        np.abs(georeference.to_degrees(np.array([[260.5, 150.5], [520.5, 0.5]])) - [[9, 48], [9.002, 48.001]]).max()
        < 1e-7
    )


def placed(tmp_path, crs, x, y, size=0.1):
    transform = rasterio.Affine(size, 0, x, 0, -size, y)
    return open_raster(write_raster(tmp_path / "a.tif", SMALL, crs=crs, transform=transform)).georeference


def test_a_zone_number_before_the_easting_is_understood(tmp_path):
    meant = pyproj.Transformer.from_crs(4647, 4326, always_xy=True).transform(32_512_000, 5_300_000)
    for georeference in (
        placed(tmp_path, "EPSG:25832", 32_512_000, 5_300_000),
        placed(tmp_path, "EPSG:4647", 32_512_000, 5_300_000),
        placed(tmp_path, None, 32_512_000, 5_300_000).in_crs("EPSG:25832"),
    ):
        assert georeference.is_on_earth
        assert georeference.to_degrees(np.zeros(2)) == pytest.approx(meant, abs=1e-8)


@pytest.mark.parametrize(
    ("crs", "x", "y"),
    [
        ("EPSG:25832", 33_400_000, 5_300_000),
        ("EPSG:25832", 500_000, 53_000_000),
        ("EPSG:4326", 500_000, 5_300_000),
        ("EPSG:4326", 40, -105),
        ("EPSG:3857", 1e12, 1e12),
        ("IAU_2015:49900", 10, 10),
    ],
)
def test_coordinates_that_do_not_fit_their_system_are_not_on_the_earth(tmp_path, capfd, crs, x, y):
    assert not placed(tmp_path, crs, x, y).is_on_earth
    assert capfd.readouterr().err == ""


def test_a_place_that_cannot_be_converted_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="coordinate system"):
        placed(tmp_path, "EPSG:25832", 33_400_000, 5_300_000).pixel_metres(0, 0)


@pytest.mark.parametrize(
    ("crs", "x", "y", "size", "metres"),
    [
        ("EPSG:32632", 500_000, 5_300_000, 1, (1 / 0.9996,) * 2),
        ("EPSG:4326", 179.999995, 60, 1e-5, (0.5580, 1.1141)),
        ("EPSG:3857", 0, 8_399_737.89, 1, (0.5013, 0.5004)),
        ("EPSG:2232", 3_000_000, 1_700_000, 1, (0.3048,) * 2),
    ],
)
def test_pixels_are_measured_on_the_ground(tmp_path, crs, x, y, size, metres):
    georeference = placed(tmp_path, crs, x, y, size)
    assert georeference.is_on_earth
    assert georeference.pixel_metres(0, 0) == pytest.approx(metres, abs=2e-4)
