import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from rasterio.vrt import WarpedVRT

from mmaerial import Detector
from tests.helpers import UTM, save, write_raster

geopandas = pytest.importorskip("geopandas")


@pytest.fixture
def ortho(tmp_path, car_parks):
    return write_raster(tmp_path / "ortho.tif", car_parks[0], **UTM)


def on_map(*points):
    return [UTM["transform"] * tuple(point) for point in points]


@pytest.mark.parametrize(("out", "epsg"), [("cars.gpkg", 32632), ("cars.geojson", 4326)])
def test_map_files_keep_centimetres(cli, ortho, out, epsg):
    assert cli("detect", ortho, "--out", out)[0] == 0
    layer, found = geopandas.read_file(out, layer=0), Detector().detect(ortho)
    assert layer.crs.to_epsg() == epsg
    assert layer.exterior.is_ccw.all()
    centres = shapely.get_coordinates(layer.to_crs(UTM["crs"]).centroid)
    assert np.abs(centres - on_map(*found.quads.mean(1))).max() < 0.005
    assert list(layer["class"]) == found.names
    assert list(found.to_geodataframe()["length_m"]) == list(layer["length_m"])


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:4326", "EPSG:3857", "+proj=utm +zone=32 +units=us-ft", "turned"])
def test_cars_have_the_same_place_size_and_bearing_in_any_crs(tmp_path, ortho, car_parks, crs):
    turned = {"crs": UTM["crs"], "width": 1800, "height": 1800}
    turned["transform"] = UTM["transform"] * rasterio.Affine.translation(400, -600) * rasterio.Affine.rotation(30)
    with rasterio.open(ortho) as source:
        warped = WarpedVRT(source, resampling=1, nodata=0, **(turned if crs == "turned" else {"crs": crs}))
        path = write_raster(
            tmp_path / "b.tif", warped.read().transpose(1, 2, 0), crs=warped.crs, transform=warped.transform, nodata=0
        )
    layer = Detector().detect(path).to_geodataframe().to_crs(UTM["crs"])

    cars = car_parks[1].rects
    distances = np.linalg.norm(shapely.get_coordinates(layer.centroid)[:, None] - on_map(*cars[:, :2]), axis=-1)
    assert len(layer) == pytest.approx(len(cars), rel=0.05)
    assert np.median(distances.min(1)) < 0.3
    assert layer["length_m"].median() == pytest.approx(
        np.median(Detector().detect(ortho).rects[:, 2]) * 0.125, rel=0.05
    )
    turns = layer["bearing"] - (np.degrees(cars[distances.argmin(1), 4]) + 90)
    assert np.median(np.abs((turns + 90) % 180 - 90)) < 5


def test_a_world_file_needs_a_crs_for_geojson(cli, tmp_path, car_parks):
    save(tmp_path / "a.png", car_parks[0])
    Path("a.pgw").write_text("0.125\n0\n0\n-0.125\n500000\n5300000\n")
    assert "--crs" in cli("detect", "a.png", "--out", "a.geojson")[2]
    assert cli("detect", "a.png", "--out", "a.gpkg")[0] == 0
    assert cli("detect", "a.png", "--out", "a.geojson", "--crs", "EPSG:32632")[0] == 0
    corner = json.loads(Path("a.geojson").read_text())["features"][0]["geometry"]["coordinates"][0][0]
    assert corner == pytest.approx([9.0, 47.85], abs=0.01)


@pytest.mark.parametrize("out", ["cars.gpkg", "cars.geojson"])
def test_an_empty_result_is_an_empty_layer(cli, tmp_path, out):
    assert cli("detect", write_raster(tmp_path / "a.tif", np.zeros((64, 64, 3), np.uint8), **UTM), "--out", out)[0] == 0
    assert len(geopandas.read_file(out, layer=0)) == 0


def test_images_in_two_systems_get_a_layer_each(cli, tmp_path, ortho, car_parks):
    write_raster(tmp_path / "other.tif", car_parks[0], **{**UTM, "crs": "EPSG:32633"})
    beside = UTM["transform"] * rasterio.Affine.translation(2000, 0)
    write_raster(tmp_path / "same.tif", car_parks[0], **{**UTM, "transform": beside})
    cli("detect", ".", "--out", "cars.gpkg")
    first, second = (geopandas.read_file("cars.gpkg", layer=name) for name in ("detections", "detections_2"))
    assert (first.crs.to_epsg(), second.crs.to_epsg(), len(first)) == (32632, 32633, 2 * len(second))
