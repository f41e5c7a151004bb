from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from mmdet.registry import DATASETS, MODELS
from mmengine import Config, init_default_scope
from mmengine.dataset import pseudo_collate
from PIL import Image

from mmaerial import InputError, config_path
from mmaerial.datasets import SceneDataset, join_crops, scene_dataset
from mmaerial.formats import LabelledScene, read_labels
from mmaerial.rasters.raster import MemoryRaster, Patch
from mmaerial.tiling.cropping import Cropper, Spot
from tests.helpers import BlobDetector, as_detections, write_raster, write_yolo_set

pytestmark = pytest.mark.upstream
PIPELINE = [{"type": "LoadAnnotations"}, {"type": "PackDetInputs"}]


@pytest.fixture(autouse=True)
def seeded():
    init_default_scope("mmdet")
    np.random.seed(0)


@pytest.mark.parametrize("scale", [0.23, 0.6, 1, 2])
def test_labels_stay_on_their_pixels_at_any_turn_and_scale(scale):
    image = np.zeros((400, 400, 3), np.uint8)
    image[180:220, 160:240] = 255
    raster, labels = MemoryRaster(Patch(image)), as_detections([shapely.box(160, 180, 240, 220)])
    cropper = Cropper(256, angles="any", near_object=1, min_visible=0.999)
    crops = [cropper(raster, labels, scale) for _ in range(30)]
    whole = [crop for crop in crops if not crop.objects.ignored[0]]
    assert len(whole) > 3
    errors = []
    for pixels, objects, to_scene, _ in whole:
        y, x = np.nonzero(pixels[..., 0] > 127)
        centre = objects.quads[0].mean(0)
        errors.append(centre - [x.mean() + 0.5, y.mean() + 0.5])
        assert shapely.contains_xy(shapely.Polygon(objects.quads[0]).buffer(1), x + 0.5, y + 0.5).all()
        assert to_scene @ [*centre, 1] == pytest.approx([200, 200])
    assert np.abs(errors).mean() < 0.15  # half a pixel's slip would show


def test_slivers_at_the_edge_are_ignored_not_dropped(tmp_path):
    dataset = SceneDataset(str(write_yolo_set(tmp_path)), split="train", crop={"size": 64}, pipeline=PIPELINE)
    samples = [dataset[index]["data_samples"] for index in range(len(dataset))]
    assert min(sample.gt_instances.bboxes.areas.min() for sample in samples if len(sample.gt_instances)) > 30 * 7 / 2
    slivers = np.concatenate([sample.ignored_instances.bboxes.numpy() for sample in samples])
    assert len(slivers) and ((slivers == 0) | (slivers == 64)).any(1).all()


def test_class_names_that_match_no_label_are_an_error_that_lists_those_found(tmp_path):
    with pytest.raises(InputError, match=r"\['lorry'\].*\['red', 'blue'\]"):
        SceneDataset(str(write_yolo_set(tmp_path)), split="train", metainfo={"classes": ("red", "lorry")})


def test_the_constructor_can_be_lazy_and_a_missing_folder_says_where_it_looked(tmp_path):
    dataset = SceneDataset(str(tmp_path / "absent"), metainfo={"classes": ("car",)}, lazy_init=True)
    assert dataset.metainfo["classes"] == ("car",)
    with pytest.raises(InputError, match="absent: no such folder"):
        dataset.full_init()


@pytest.mark.parametrize("name", ["turned.jpg", "deep.tif"])
def test_training_sees_images_as_detection_does(tmp_path, name):
    shown = np.full((120, 80, 3), 20, np.uint8)
    shown[10:50, 20:40] = 250
    (tmp_path / "images").mkdir(), (tmp_path / "labels").mkdir()
    if name == "deep.tif":
        write_raster(tmp_path / "images" / name, shown.astype(np.uint16) * 8)
    else:
        exif = Image.Exif()
        exif[274] = 6
        Image.fromarray(np.rot90(shown)).save(tmp_path / "images" / name, exif=exif, quality=98)
    (tmp_path / "labels" / name).with_suffix(".txt").write_text("0 0.375 0.25 0.25 0.33333333")
    item = SceneDataset(str(tmp_path), crop={"size": 512}, pipeline=PIPELINE)[0]
    blobs = BlobDetector().blobs(item["inputs"].permute(1, 2, 0).numpy())
    assert blobs.boxes == pytest.approx(item["data_samples"].gt_instances.bboxes.numpy(), abs=1e-3)


def test_a_set_that_does_not_fit_the_cache_is_not_decoded_for_every_crop(tmp_path, monkeypatch):
    opened, open_scene = [], LabelledScene.open
    monkeypatch.setattr(LabelledScene, "open", lambda scene, bands: opened.append(scene) or open_scene(scene, bands))
    dataset = SceneDataset(
        str(write_yolo_set(tmp_path, [(128, 128)] * 8)), split="train", crop={"size": 8}, cache_gb=1.5e-4
    )
    seen = {dataset[int(index)]["img_path"] for index in np.random.randint(len(dataset), size=4000)}
    assert len(seen) == 8
    assert len(opened) < 140


def marked_scene(root):
    """One 24-pixel car at (100, 100), and a white 8-pixel square at (700, 200), on black."""
    for part in ("images", "labels"):
        (root / part / "train").mkdir(parents=True)
    image = np.zeros((1000, 1000, 3), np.uint8)
    image[196:204, 696:704] = 255
    cv2.imwrite(str(root / "images/train/0.png"), image)
    (root / "labels/train/0.txt").write_text("0 0.1 0.1 0.024 0.012")
    return str(root / "images/train/0.png")


def revisiting(root, spot):
    image = marked_scene(root)
    pipeline = [{"type": "mmaerial.PackCropInputs"}]
    dataset = SceneDataset(str(root), split="train", crop={"size": 160}, revisit=1.0, pipeline=pipeline)
    for _ in range(300):
        dataset.note_false_alarm(image, spot)
    return dataset


@pytest.mark.parametrize("scale", [1, 2, 0.5])
def test_a_false_alarm_is_revisited_at_the_scale_at_which_it_arose(tmp_path, scale):
    crop = revisiting(tmp_path, Spot(np.array([700, 200]), scale))[0]
    assert crop["inputs"][0].sum() / 255 == pytest.approx((8 * scale) ** 2, rel=0.05)
    assert crop["data_samples"].crop_sources == [None]


def test_an_alarm_beside_a_label_is_not_trusted_to_be_false(tmp_path):
    assert revisiting(tmp_path, Spot(np.array([130, 100]), 1))[0]["data_samples"].crop_sources != [None]


def test_crops_at_a_wrong_scale_teach_no_object_and_span_what_probing_tries(tmp_path):
    marked_scene(tmp_path)
    crop, pipeline = {"size": 32, "zoom": (0.7, 1.45), "far_zoom": 1}, [{"type": "mmaerial.PackCropInputs"}]
    dataset = SceneDataset(str(tmp_path), split="train", crop=crop, revisit=0.1, pipeline=pipeline)
    np.random.seed(0)
    samples = [dataset[0]["data_samples"] for _ in range(300)]
    scales = np.array([abs(np.linalg.det(sample.crop_sources[0][1][:, :2])) ** -0.5 for sample in samples])
    assert not any(len(sample.gt_instances) for sample in samples)
    assert scales.min() < 0.14 < 3.6 < scales.max()
    assert not ((scales > 0.7) & (scales < 1.45)).any()


def test_joined_crops_give_the_losses_of_separate_ones(tmp_path):
    config = Config.fromfile(config_path("kestrel/kestrel_dota-vehicles.py"))
    changes = {"data_root": str(write_yolo_set(tmp_path, lengths=(26, 36))), "metainfo": None, "crop": {"size": 64}}
    dataset, model = DATASETS.build({**config.train_dataloader.dataset, **changes}), MODELS.build(config.model)
    crops = [dataset[0] for _ in range(12)]
    assert sum(len(crop["data_samples"].ignored_instances) for crop in crops[1:])

    def losses(batch):
        return {name: loss.item() for name, loss in model(**model.data_preprocessor(batch, True), mode="loss").items()}

    assert losses(join_crops(crops)) == pytest.approx(losses(pseudo_collate(crops)))


def test_indices_pick_whole_scenes(tmp_path):
    root, tiling = str(write_yolo_set(tmp_path)), {"size": 80, "overlap": 16}
    for indices, names in ((2, "01"), (-1, "3"), ([3, 1], "31")):
        tiles = SceneDataset(root, split="val", test_mode=True, tiling=tiling, indices=indices)
        assert "".join(tiles.get_data_info(n)["img_path"][-5] for n in range(len(tiles))) == "".join(
            n * 4 for n in names
        )


@pytest.mark.parametrize("whole_scenes", [False, True])
def test_a_test_items_labels_lie_on_its_pixels(tmp_path, whole_scenes):
    marked_scene(tmp_path)
    (tmp_path / "labels/train/0.txt").write_text("0 0.7 0.2 0.008 0.008")
    settings = {"scale": 0.5, "tiling": {"size": 256, "overlap": 16}, "whole_scenes": whole_scenes}
    dataset = SceneDataset(str(tmp_path), split="train", test_mode=True, pipeline=PIPELINE, **settings)
    (item,) = [item for item in map(dataset.__getitem__, range(len(dataset))) if len(item["data_samples"].gt_instances)]
    blobs = BlobDetector().blobs(item["inputs"].permute(1, 2, 0).numpy())
    factor = item["data_samples"].get("scale_factor", [1])[0]
    assert blobs.boxes == pytest.approx(item["data_samples"].gt_instances.bboxes.numpy() * factor, abs=0.01)


def test_a_crops_source_and_zoom_follow_stock_transforms(tmp_path):
    marked_scene(tmp_path)
    moves = [{"type": "RandomFlip", "prob": 1.0}, {"type": "Resize", "scale_factor": 0.5}]
    pipeline = [*moves, {"type": "mmaerial.PackCropInputs"}]
    item = SceneDataset(str(tmp_path), split="train", crop={"size": 2400}, revisit=0.1, pipeline=pipeline)[0]
    (centre,) = BlobDetector().blobs(item["inputs"].permute(1, 2, 0).numpy()).quads.mean(1)
    assert item["data_samples"].crop_sources[0][1] @ [*centre, 1] == pytest.approx([700, 200], abs=2)
    assert item["data_samples"].crop_zooms == [0.5]


def test_nothing_is_taught_or_tested_outside_the_checked_area(tmp_path, monkeypatch):
    marked_scene(tmp_path)
    labels = read_labels(tmp_path, split="train")
    labels = replace(labels, scenes=[labels.scenes[0].within(shapely.box(50, 50, 200, 200))])
    monkeypatch.setattr(scene_dataset, "read_labels", lambda *_, **__: labels)
    crops = SceneDataset(str(tmp_path), crop={"size": 64, "near_object": 0})
    assert all((crops[0]["img"] == 0).any() for _ in range(20))
    assert SceneDataset(str(tmp_path), crop={"size": 2400})[0]["img"].max() < 255
    assert len(SceneDataset(str(tmp_path), test_mode=True, tiling={"size": 256, "overlap": 16})) == 1
