import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from mmdet.registry import DATASETS
from mmengine import Config, init_default_scope

from mmaerial.formats import LabelledScene, LabelSet, dota, read_labels
from mmaerial.rasters.raster import BLANK, Window
from mmaerial.workflows.init.schedule import Schedule
from tests.helpers import UTM, as_detections, painted, rectangle, save, write_raster, write_yolo_set


def datasets(config):
    init_default_scope("mmdet")
    return DATASETS.build(config.train_dataloader.dataset), DATASETS.build(config.val_dataloader.dataset)


@pytest.fixture
def frames(tmp_path):
    """Ten scenes of two frames each, with no splits."""
    source, root = write_yolo_set(tmp_path / "source", [(300, 300)] * 20, lengths=(90, 110)), tmp_path / "set"
    for kind, suffix in (("images", "png"), ("labels", "txt")):
        (root / kind).mkdir(parents=True)
        for number in range(20):
            shutil.copy(
                source / kind / f"train/{number}.{suffix}", root / kind / f"site{number // 2}-{number:03}.{suffix}"
            )
    (root / "classes.txt").write_text("red\nblue\n")
    return root


@pytest.mark.parametrize("model", ["kestrel", "darnet", "hfm-rcnn"])
def test_sizes_follow_the_objects_and_whole_scenes_are_held_out(cli, frames, model):
    assert cli("init", frames, "--model", model)[0] == 0
    config = Config.fromfile(f"{model}_set.py")
    train, val = datasets(config)
    sites = [{scene.image.stem.partition("-")[0] for scene in part.scenes} for part in (train, val)]
    assert (len(train.scenes), len(val.scenes), sites[0] & sites[1]) == (16, 4, set())
    length = 64 if model == "hfm-rcnn" else 24
    assert train.scales[0] * 100 == pytest.approx(length, rel=0.1)
    assert config.test_dataloader.dataset.tiling.overlap >= length
    steps = [step["type"] for step in config.train_dataloader.dataset.pipeline]
    assert steps and "mmaerial.RandomSensor" not in steps
    if model == "hfm-rcnn":
        assert all(27 < side < 53 for side in config.model.rpn_head.anchor_generator.scales)
    assert Path(f"{model}_set_samples.jpg").exists()
    assert "exists already" in cli("init", frames, "--model", model)[2]


def test_faults_in_the_data_are_listed(cli, tmp_path):
    root = write_yolo_set(tmp_path / "set")
    for name in (
        "images/val/1.png",
        "images/val/2.png",
        "labels/val/2.txt",
        "images/val/3.png",
        "labels/val/3.txt",
        "labels/train/3.txt",
    ):
        (root / name).unlink()
    out = cli("init", root)[1]
    assert "Images without labels, taken as background: 1" in out and "train/3.png" in out
    assert "Labels without images, left out: 1" in out and "val/1.txt" in out
    assert "Images in both splits, left out of training: 1" in out
    assert [scene.image.name for scene in datasets(Config.fromfile("kestrel_set.py"))[0].scenes] == [
        "1.png",
        "2.png",
        "3.png",
    ]


def test_names_stay_text_in_the_config(cli, frames):
    names = ("'); import os; os.mkdir('ran') #", "{{fileDirname}} {{$HOME:x}} \\ é")
    (frames / "classes.txt").write_text("\n".join(names), encoding="utf-8")
    cli("init", frames)
    assert set(Config.fromfile("kestrel_set.py").train_dataloader.dataset.metainfo.classes) == set(names)
    assert not Path("ran").exists()


def test_vehicles_are_fine_tuned_more_gently_than_other_things(tmp_path, frames, car_parks):
    picture, cars = car_parks
    vehicles = LabelSet(tmp_path, cars.classes, [LabelledScene(save(tmp_path / "a.jpg", picture), cars, True)])
    assert (
        Schedule.of(vehicles).learning_rate
        < Schedule.of(replace(vehicles, scenes=read_labels(frames).scenes)).learning_rate
    )


@pytest.fixture
def mosaic(tmp_path):
    """One georeferenced image, in whose fourth band alone the bars show."""
    bars = [rectangle(40 + 60 * x, 40 + 60 * y, 32, 12, x + y) for x in range(10) for y in range(4)]
    pixels = np.dstack([np.full((260, 620, 3), 20, np.uint8), painted(620, 260, bars, background=20)[..., :1]])
    image = write_raster(tmp_path / "ortho.tif", pixels, photometric="minisblack", **UTM)
    dota.write(tmp_path / "site", [LabelledScene(image, as_detections(bars, classes=["boat"]))], ["boat"])
    return image, bars


@pytest.mark.parametrize("from_map", [False, True])
def test_one_mosaic_is_split_by_area(cli, tmp_path, mosaic, from_map):
    image, bars = mosaic
    if from_map:
        import geopandas

        on_map = geopandas.GeoSeries(bars, crs=UTM["crs"]).affine_transform(UTM["transform"].to_shapely())
        on_map.to_file(tmp_path / "site.gpkg")
    data = ("site.gpkg", "--images", image) if from_map else ("site",)
    status, out, error = cli("init", *data, "--model", "darnet", "--bands", 4)
    assert status == 0 and "held out by area" in out, error
    config = Config.fromfile("darnet_site.py")
    assert config.test_dataloader.dataset.bands == config.train_dataloader.dataset.bands == (4,)

    train, val = datasets(config)
    (trained,), (validated,) = train.scenes, val.scenes
    assert (len(trained.objects), len(validated.objects)) in ((32, 8), (30, 10))
    assert trained.checked.intersection(validated.checked).area < 1
    assert trained.checked.area + validated.checked.area == pytest.approx(620 * 260)
    shown = [scene.open([4]).read(Window(0, 0, 620, 260)).pixels[..., 0] == 255 for scene in (trained, validated)]
    assert [cv2.connectedComponents(mask.view(np.uint8))[0] - 1 for mask in shown] == [
        len(trained.objects),
        len(validated.objects),
    ]
    assert train[0]["inputs"].shape[0] == val[0]["inputs"].shape[0] == 3


def test_what_was_not_checked_is_in_no_training_crop(tmp_path):
    pixels = np.zeros((200, 600, 3), np.uint8)
    pixels[:, 204:] = 255
    car = as_detections([rectangle(150, 100, 30, 12)])
    dota.write(tmp_path / "set", [LabelledScene(save(tmp_path / "a.png", pixels), car)], ["car"])
    (tmp_path / "only.txt").write_text("images/a.png\tPOLYGON ((0 0, 200 0, 200 200, 0 200, 0 0))\n")
    init_default_scope("mmdet")
    settings = {"options": {"only": tmp_path / "only.txt"}, "pipeline": [{"type": "PackDetInputs"}]}
    dataset = DATASETS.build({"type": "mmaerial.SceneDataset", "data_root": str(tmp_path / "set"), **settings})
    crops = [dataset[0]["inputs"] for _ in range(30)]
    assert {(int(crop.min()), int(crop.max()) <= BLANK) for crop in crops} == {(0, True)}


@pytest.mark.parametrize(
    ("source", "names", "options", "metres"),
    [
        ("site", "", (), 4),
        ("set", "red\nblue", ("--gsd", 0.1), 10),
        ("set", "Car\nbus", (), 4.6),
        ("set", "a\nb", (), None),
    ],
)
def test_the_config_knows_the_objects_size_on_the_ground(cli, frames, mosaic, source, names, options, metres):
    (frames / "classes.txt").write_text(names)
    out = cli("init", source, "--model", "darnet", "--out", "a.py", *options)[1]
    dataset = Config.fromfile("a.py").test_dataloader.dataset
    assert dataset.object_metres == (metres and pytest.approx(metres, rel=0.05))
    if metres:
        assert dataset.gsd == pytest.approx(0.125 if source == "site" else metres / 100, rel=0.05)
    assert ("run `init` with these images' --gsd" in out) == (metres is None)


def test_the_open_model_starts_from_the_open_weights(cli, frames):
    assert cli("init", frames, "--model", "kestrel-open")[0] == 0
    weights = Path(Config.fromfile("kestrel-open_set.py").load_from)
    assert "open" in weights.name and weights.is_file()
