"""Testing a stored model: stock metrics, datasets and tools agree with ours."""

import multiprocessing.dummy
import pickle
import runpy
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import torch
from mmdet.structures import DetDataSample
from mmdet.utils.benchmark import DatasetBenchmark
from mmengine import Config, init_default_scope

from mmaerial import WEIGHTS_ROOT, InputError, config_path
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats import LabelledScene, read_labels, table
from mmaerial.formats.writing import writer_for
from mmaerial.models import TurnsAndFlips
from mmaerial.structures import as_detections, as_instances
from mmaerial.workflows.stock_tools import stock_tool
from tests.helpers import ROOT, BlobDetector, assert_same_objects, painted, save, write_yolo_set
from tests.training import in_process, needs_mmrotate, runner_for

pytestmark = pytest.mark.upstream
STORED = ROOT / "tests/fixtures/071f42c"
CHECKPOINT = STORED / "kestrel_bars/iter_300.pth"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The stored Kestrel's config, on two scenes of several tiles each."""
    folder = tmp_path_factory.mktemp("project")
    data = write_yolo_set(folder / "bars", [(300, 200)] * 2, count=40, lengths=(22, 30), oriented=True)
    (folder / "mine.py").write_text(f"""
_base_ = [{str(STORED / "kestrel_from_init.py")!r}]
train_dataloader = dict(dataset=dict(data_root={str(data)!r}))
val_dataloader = test_dataloader = dict(dataset=dict(data_root={str(data)!r}, tiling=dict(size=128, overlap=48)))
load_from, log_level = {str(CHECKPOINT)!r}, "ERROR"
""")
    return folder / "mine.py"


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Runs one of MMDetection's scripts in this process."""
    in_process(monkeypatch, tmp_path)

    def call(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(stock_tool(name)), run_name="__main__")

    return call


def truth(project):
    return read_labels(project.parent / "bars", split="val").scenes


def assert_found(found, scene):
    assert_same_objects(found[found.scores > 0.3], shapely.polygons(scene.objects.quads), 0.5)


def metrics_of(config, folder, **changes):
    return runner_for(config, folder, **changes).test()


def test_out_holds_merged_scenes_which_the_analysis_tools_read(project, tool):
    tool("test", project, CHECKPOINT, "--out", "a.pkl")
    dumped = pickle.loads(Path("a.pkl").read_bytes())
    for sample, scene in zip(dumped, truth(project), strict=True):
        assert_found(as_detections(sample["pred_instances"]), scene)

    matrix = tool("analysis_tools/confusion_matrix", project, "a.pkl", ".")["calculate_confusion_matrix"]
    counts = matrix(runner_for(project).build_dataloader(Config.fromfile(project).test_dataloader).dataset, dumped, 0.3)
    assert np.trace(counts) == counts.sum() == sum(len(scene.objects) for scene in truth(project))
    tool("analysis_tools/analyze_results", project, "a.pkl", "ranked", "--topk", 1)
    assert all(float(path.stem.partition("_")[2]) > 0.3 for path in Path("ranked").glob("*/*.png"))
    assert len(list(Path("ranked").glob("*/*.png"))) == 2


@pytest.mark.parametrize("kind", ["train", "test"])
def test_mmdetections_dataset_benchmark_runs(project, kind):
    init_default_scope("mmdet")
    assert DatasetBenchmark(Config.fromfile(project), kind, 2, 1, 0).run(1)["avg_fps"] > 0


def test_a_split_without_labels_is_written_out_and_not_scored(project, tmp_path):
    shutil.copytree(project.parent / "bars/images/val", tmp_path / "dota/test/images")
    changes = {"test_dataloader.dataset": {"data_root": str(tmp_path / "dota"), "format": "dota", "split": "test"}}
    with pytest.raises(InputError, match="format_only"):
        metrics_of(project, tmp_path, **changes)
    changes["test_evaluator"] = {"format_only": True, "outfile_prefix": str(tmp_path / "out")}
    assert metrics_of(project, tmp_path, **changes) == {}
    for found, scene in zip(table.read(tmp_path / "out.csv").values(), truth(project), strict=True):
        assert_found(found, scene)
    assert next(tmp_path.glob("out.submission/**/Task1_red.txt")).read_text().startswith("0 ")


@pytest.mark.parametrize("whole_scenes", [False, True])
def test_the_stock_loop_scores_tiles_and_whole_scenes_as_ours_does(project, tmp_path, whole_scenes):
    changes = {"test_cfg.type": "TestLoop", "test_dataloader.dataset.whole_scenes": whole_scenes}
    assert metrics_of(project, tmp_path, **changes)["scene/mAP50_area"] > 0.95


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU uses MMEngine's own autocast")
def test_fp16_on_a_cpu_casts_the_layers_and_not_the_boxes(project, tmp_path, monkeypatch):
    monkeypatch.setattr("mmaerial.engine.precision.has_fast_bfloat16", lambda _: True)
    runner, seen = runner_for(project, tmp_path, **{"test_cfg.fp16": True}), set()
    layer = next(part for part in runner.model.modules() if isinstance(part, torch.nn.Conv2d))
    layer.register_forward_hook(lambda _, __, maps: seen.add(("layer", maps.dtype)))
    runner.model.register_forward_hook(lambda _, __, found: seen.add(("score", found[0].pred_instances.scores.dtype)))
    assert runner.test()["scene/mAP50_area"] > 0.95
    assert seen == {("layer", torch.bfloat16), ("score", torch.float32)}
    assert runner.model.extract_feat(torch.zeros(1, 3, 32, 32)) and ("layer", torch.float32) in seen


@pytest.mark.parametrize("model", [{"type": "mmaerial.TurnsAndFlips"}, None])
def test_tta_with_our_model_and_with_the_stock_one(project, tool, model):
    config = Config.fromfile(project)
    if not model:
        config.pop("tta_model"), config.pop("tta_pipeline")
    config.dump("tta.py")
    tool("test", "tta.py", CHECKPOINT, "--tta", "--out", "a.pkl")
    for sample, scene in zip(pickle.loads(Path("a.pkl").read_bytes()), truth(project), strict=True):
        found = as_detections(sample["pred_instances"])
        comparison = Comparison.of(found, scene.objects, oriented=bool(model))  # the stock one drops angles
        _, missed, false = comparison.outcomes(0.5, 0.3)
        assert len(missed) == 0 and len(false) <= 2


def test_turns_and_flips_bring_boxes_back_exactly_and_average_scores():
    class Blobs(torch.nn.Module):
        def test_step(self, data):
            (image,), (sample,) = data["inputs"], data["data_samples"]
            found = BlobDetector().blobs(image.permute(1, 2, 0).numpy())
            found = found[(np.ptp(found.quads, axis=1) @ [1, -1] > -10)]  # blind to the long bar when that is upright
            sample.pred_instances = as_instances(found.moved(np.reciprocal(sample.scale_factor)), "hbox")
            return [sample]

    image = painted(90, 50, [])
    image[4:12, 10:40], image[30:38, 60:70] = 255, 255
    sample = DetDataSample(metainfo={"img_shape": (50, 90), "ori_shape": (100, 45), "scale_factor": (2.0, 0.5)})
    (merged,) = TurnsAndFlips(Blobs()).test_step(
        {"inputs": [torch.from_numpy(image).permute(2, 0, 1)], "data_samples": [sample]}
    )
    assert merged.pred_instances.bboxes.tolist() == [[30, 60, 35, 76], [5, 8, 20, 24]]
    assert merged.pred_instances.scores.tolist() == pytest.approx([0.9, 0.45])


@pytest.fixture(scope="module")
def cars(tmp_path_factory, car_parks):
    """A drawn scene at the bundled model's scale, in DOTA's format and in COCO's. Every fifth car has no label."""
    folder, (picture, cars) = tmp_path_factory.mktemp("cars"), car_parks
    image = save(folder / "a.png", cv2.resize(picture, None, fx=0.65, fy=0.65, interpolation=cv2.INTER_AREA))
    labels = cars[np.arange(len(cars)) % 5 > 0].moved(0.65)
    classes = ("small-vehicle", "large-vehicle")
    for out, objects in ((folder / "a.dota", labels), (folder / "a.json", labels.upright())):
        writer_for(out)(out, [LabelledScene(image, objects)], classes)
    return folder, {"classes": classes}


def bundled_scores(folder, dataset, *metrics):
    changes = {
        "test_dataloader.dataset": {"_delete_": True, "test_mode": True, **dataset},
        "test_evaluator": list(metrics),
    }
    config = Config.fromfile(config_path("kestrel/kestrel_dota-vehicles.py"), format_python_code=False)
    config.test_evaluator = None
    config.dump(folder / "bundled.py")
    return metrics_of(folder / "bundled.py", folder, load_from=str(WEIGHTS_ROOT / "kestrel.pth"), **changes)


def pipeline(*loading):
    return [{"type": "LoadImageFromFile"}, {"type": "Resize", "scale_factor": 1.0}, *loading, {"type": "PackDetInputs"}]


@pytest.mark.parametrize("ours", [False, True])
def test_the_bundled_weights_score_alike_under_coco_metric(cars, ours):
    folder, metainfo = cars
    dataset = {"type": "CocoDataset", "ann_file": "a.json", "data_prefix": {"img": ""}, "data_root": str(folder)}
    dataset["pipeline"] = pipeline({"type": "LoadAnnotations"})
    coco = {"type": "CocoMetric", "ann_file": str(folder / "a.json"), "proposal_nums": (100, 300, 1000)}
    if ours:
        dataset = {"type": "mmaerial.SceneDataset", "data_root": str(folder / "a.json"), "pipeline": pipeline()}
        dataset["tiling"] = {"size": 512, "overlap": 64}
    scores = bundled_scores(folder, {**dataset, "metainfo": metainfo}, coco, {"type": "mmaerial.SceneMetric"})
    assert 0.5 < scores["scene/mAP50_area"] < 0.95
    assert scores["coco/bbox_mAP_50"] == pytest.approx(scores["scene/mAP50_area"], abs=0.01)
    assert scores["coco/bbox_mAP_75"] == pytest.approx(scores["scene/coco_mAP_75"], abs=0.002)


@needs_mmrotate
@pytest.mark.parametrize("ours", [False, True])
def test_the_bundled_weights_score_alike_under_dota_metric(cars, ours, monkeypatch):
    monkeypatch.setattr("mmrotate.evaluation.functional.mean_ap.get_context", lambda _: multiprocessing.dummy)  # faster
    folder, metainfo = cars
    dataset = {"type": "mmrotate.DOTADataset", "ann_file": "labelTxt", "data_prefix": {"img_path": "images"}}
    as_rbox = {"type": "mmrotate.ConvertBoxType", "box_type_mapping": {"gt_bboxes": "rbox"}}
    dataset["pipeline"] = pipeline({"type": "LoadAnnotations", "box_type": "qbox"}, as_rbox)
    if ours:
        dataset = {"type": "mmaerial.SceneDataset", "tiling": {"size": 512, "overlap": 64}, "pipeline": pipeline()}
    dataset |= {"data_root": str(folder / "a.dota"), "metainfo": metainfo}
    dota = {"type": "mmrotate.DOTAMetric", "eval_mode": "area"}
    scores = bundled_scores(folder, dataset, dota, {"type": "mmaerial.SceneMetric"})
    assert 0.5 < scores["scene/mAP50_area"] < 0.95
    assert scores["dota/mAP"] == pytest.approx(scores["scene/mAP50_area"], abs=0.002)
