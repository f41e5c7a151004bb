"""Maps that were corrected in a GIS, as labels."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pytest
import rasterio
import shapely

from mmaerial import InputError
from mmaerial.formats import LabelledScene, read_labels, table
from mmaerial.rasters.raster import BLANK, Window
from tests.helpers import UTM, as_detections, assert_same_objects, painted, rectangle, write_raster

CRS, METRES = "EPSG:32632", 0.125
CARS = [rectangle(30 + 50 * number, 50, 36, 14, 0.5) for number in range(8)]  # in the pixels of the whole site


def sheet(path, left=0, width=420, void_from=None):
    pixels = painted(420, 100, CARS, background=40)[:, left : left + width]
    mask = None if void_from is None else np.tile(np.arange(left, left + width) < void_from, (100, 1))
    transform = rasterio.Affine(METRES, 0, 500_000 + left * METRES, 0, -METRES, 5_300_000)
    path.parent.mkdir(exist_ok=True)
    return write_raster(path, pixels, mask, crs=CRS, transform=transform)


def layer(path, shapes, name=None, **fields):
    on_map = geopandas.GeoSeries(shapes, crs=CRS).affine_transform([METRES, 0, 0, -METRES, 500_000, 5_300_000])
    frame = geopandas.GeoDataFrame({key.rstrip("_"): values for key, values in fields.items()}, geometry=on_map)
    frame.to_crs({".gpkg": CRS, ".geojson": 4326, ".shp": 3857}[path.suffix]).to_file(path, layer=name)
    return path


def shifted(cars, left):
    return [shapely.affinity.translate(car, -left) for car in cars]


def taught(scene):
    return scene.objects[~scene.objects.ignored]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".shp"])
def test_features_land_on_their_pixels_and_drawn_ones_take_a_class(tmp_path, suffix):
    sheet(tmp_path / "ortho.tif"), sheet(tmp_path / "last_year.tif")
    bus = rectangle(100, 85, 90, 20)
    shapes = [CARS[0], bus, shapely.MultiPolygon([CARS[1].segmentize(5)]), shapely.affinity.translate(bus, 200), None]
    fields = {"image": ["D:\\job\\ortho.tif"] * 2 + [None] * 3, "class_": ["car", "bus", None, "", None]}
    labels = read_labels(layer(tmp_path / f"cars{suffix}", shapes, score=[0.9, 0.4, None, None, None], **fields))
    (scene,) = labels.scenes
    assert (scene.image.name, scene.oriented, scene.checked) == ("ortho.tif", True, None)
    assert_same_objects(scene.objects, shapes[:4], 0.995)
    assert scene.objects.names == ["car", "bus", "car", "bus"]
    assert labels.notes == ["Features with no class, given the one nearest in size: 2"]


@pytest.mark.parametrize("once", [True, False])
def test_each_overlapping_sheet_gets_every_vehicle_that_it_shows(tmp_path, once):
    sheet(tmp_path / "a.tif", 0, 305, void_from=255), sheet(tmp_path / "b.tif", 155, 265)
    rows = [(0, "a"), (1, "a"), (2, ""), (3, "a"), (4, "b"), (5, "b"), (6, "b"), (7, "b")]
    rows += [] if once else [(3, "b"), (4, "a")]
    images = [name and f"{name}.tif" for _, name in rows]
    layer(tmp_path / "cars.gpkg", [CARS[number] for number, _ in rows], "detections", image=images)
    layer(tmp_path / "cars.gpkg", [shapely.box(0, 0, 420, 100)], "car_parks", class_=["private"])
    first, second = read_labels(tmp_path).scenes
    assert_same_objects(taught(first), CARS[:5])
    assert_same_objects(taught(second), shifted(CARS[3:], 155))


@pytest.mark.parametrize("has_visits", [True, False])
def test_another_dates_vehicles_are_not_taught(tmp_path, has_visits):
    sheet(tmp_path / "may.tif"), sheet(tmp_path / "june.tif")
    visits = {"visit": ["2024-05-01", "2024-06-01", None]} if has_visits else {}
    labels = read_labels(layer(tmp_path / "cars.gpkg", CARS[:3], image=["may.tif", "june.tif", None], **visits))
    for scene, car in zip(labels.scenes, CARS, strict=False):
        assert_same_objects(taught(scene), [car])
        assert scene.objects.ignored.sum() == (1 if has_visits else 2)
    assert "several dates" in labels.notes[0]


AREA = shapely.box(5, 10, 180, 90)


@pytest.mark.parametrize("way", ["layer", "file beside", "option", "class", "zones"])
def test_only_the_checked_area_is_shown_and_labelled(tmp_path, way):
    sheet(tmp_path / "a.tif", 0, 300), sheet(tmp_path / "b.tif", 300, 120)
    marks = [AREA] * (way == "class")
    cars = layer(tmp_path / "cars.gpkg", CARS + marks, "detections", class_=["car"] * 8 + ["Checked"] * len(marks))
    places = {
        "layer": (cars, "checked"),
        "zones": (cars, "zone_counts"),
        "file beside": (tmp_path / "checked.shp", None),
    }
    if way != "class":
        path, name = places.get(way, (tmp_path / "done.geojson", None))
        layer(path, [AREA], name)
    labels = read_labels(cars, **({"checked": str(tmp_path / "done.geojson")} if way == "option" else {}))

    (scene,) = labels.scenes
    assert [image.name for image in labels.unchecked] == ["b.tif"]
    assert_same_objects(taught(scene), CARS[:3])
    assert_same_objects(scene.objects[scene.objects.ignored], CARS[3:4])
    for step in (1, 2):
        pixels, valid = scene.open().reduced(step).read(Window(0, 0, 300 // step, 100 // step))
        assert valid.sum() * step**2 == pytest.approx(AREA.area, rel=0.06)
        assert (pixels[:, 184 // step :] == BLANK).all() and (pixels[50 // step, 30 // step] == 255).all()
    assert shapely.intersects_xy(AREA.buffer(0.01), [scene.random_point() for _ in range(20)]).all()


def test_commands_neither_score_nor_teach_what_was_not_checked(cli, tmp_path):
    images = sheet(tmp_path / "rasters/a.tif", 0, 300), sheet(tmp_path / "rasters/b.tif", 300, 120)
    layer(tmp_path / "cars.gpkg", CARS[:3], class_=["car"] * 3), layer(tmp_path / "cars.gpkg", [AREA], "checked")
    found = as_detections([*CARS[:3], *CARS[4:6]]), as_detections(shifted(CARS[6:], 300))
    table.write(tmp_path / "found.csv", map(LabelledScene, images, found), ["car"])

    assert cli("evaluate", "found.csv", "cars.gpkg", "--images", "rasters")[0] == 0
    figures = json.loads(Path("evaluation.json").read_text())[0]["classes"]["car"]
    assert (figures["objects"], figures["precision"], figures["recall"]) == (3, 1, 1)

    assert cli("convert", "cars.gpkg", "out.yolo")[0] == 0
    (tile,) = read_labels("out.yolo").scenes
    assert_same_objects(tile.objects, CARS[:3])
    assert (tile.open().read(Window(184, 0, 116, 100)).pixels == BLANK).all()


@pytest.mark.parametrize(
    ("shapes", "fields", "cause"),
    [
        ([shapely.Point(30, 50)], {}, "feature 1 of cars is not a polygon"),
        (shifted(CARS, 9000), {}, "lie on none of the rasters"),
        (CARS[:1], {"image": ["gone.tif"]}, "such as gone.tif, are not in .* give --images"),
        (CARS[:1], {"image": ["a.tif"], "zone": ["north"]}, "only its zones were searched"),
    ],
)
def test_what_cannot_be_laid_on_the_rasters_is_refused(tmp_path, shapes, fields, cause):
    sheet(tmp_path / "a.tif")
    with pytest.raises(InputError, match=cause):
        read_labels(layer(tmp_path / "cars.gpkg", shapes, **fields))


def test_a_drawn_layer_over_two_pictures_of_one_place_must_say_which(tmp_path):
    sheet(tmp_path / "may.tif"), sheet(tmp_path / "june.tif")
    cars = layer(tmp_path / "cars.shp", CARS)
    with pytest.raises(InputError, match="say with --images"):
        read_labels(cars)
    (scene,) = read_labels(cars, images=[str(tmp_path / "may.tif")]).scenes
    assert scene.objects.counts() == {"object": 8}


def test_a_malformed_feature_is_not_lost_in_silence(tmp_path):
    sheet(tmp_path / "a.tif")
    cars = layer(tmp_path / "cars.geojson", CARS)
    cars.write_text(cars.read_text().replace('"Feature"', '"feature "', 1))
    with pytest.raises(InputError, match="1 of its features are not valid GeoJSON"):
        read_labels(cars)


@pytest.mark.parametrize("out", ["cars.gpkg", "cars.geojson", "cars.shp"])
def test_our_own_map_of_overlapping_sheets_reads_back_onto_both(cli, tmp_path, car_parks, out):
    picture, _ = car_parks
    for name, left in (("a.tif", 0), ("b.tif", 300)):
        transform = UTM["transform"] * rasterio.Affine.translation(left, 0)
        write_raster(tmp_path / name, picture[:540, left : left + 640], crs=CRS, transform=transform)
    assert cli("detect", "a.tif", "b.tif", "--out", out)[0] == 0
    vehicles = geopandas.read_file(out, layer=0).to_crs(CRS).affine_transform((~UTM["transform"]).to_shapely())
    scenes = read_labels(out).scenes
    assert sum(len(taught(scene)) for scene in scenes) > len(vehicles)
    for scene, left in zip(scenes, (0, 300), strict=True):
        shown = vehicles.intersection(shapely.box(left, 0, left + 640, 540)).area >= vehicles.area / 2
        assert_same_objects(taught(scene), shifted(vehicles[shown], left), 0.99)
