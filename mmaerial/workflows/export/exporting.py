"""Exporting a trained dense model, so that it runs without torch."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import DATASETS

from mmaerial.datasets.scene_dataset import scene_datasets
from mmaerial.detector import Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.models import CentreCellHead
from mmaerial.predictors.catalogue import EXPORTED_SUFFIXES
from mmaerial.predictors.checkpoints import load_model
from mmaerial.predictors.metadata import Metadata
from mmaerial.scenes.tile_detector import MIN_SCORE
from mmaerial.utils.atomic_writes import staging_folder
from mmaerial.utils.errors import InputError
from mmaerial.utils.telemetry import import_quietly
from mmaerial.workflows.export import onnx_graph

_CALIBRATION_CROPS = 256
_THRESHOLD_SCENES = 100


def export(config_path: Path, checkpoint: Path, out: Path, *, int8: bool = True) -> Metadata:
    """Write ONNX, or OpenVINO for an ``out`` that ends in ``.xml``.

    Calibration and the score threshold use the config's training data, never its validation data.
    """
    if out.suffix not in EXPORTED_SUFFIXES:
        raise InputError(f"{out}: must end in .onnx, or in .xml for OpenVINO")
    model, config, spec = load_model(config_path, checkpoint)
    if not isinstance(getattr(model, "bbox_head", None), CentreCellHead):
        raise InputError(f"{config_path}: only models with a CentreCellHead, as Kestrel and DAR-Net have, export")
    crops = DATASETS.build(config.train_dataloader.dataset)

    with staging_folder(out) as folder:
        graph = folder / f"{out.stem}.onnx"
        onnx_graph.write_float(model, graph)
        if int8:
            np.random.seed(0)
            picks = np.random.randint(len(crops), size=_CALIBRATION_CROPS)
            onnx_graph.quantise(graph, (crops[int(pick)]["inputs"].permute(1, 2, 0).numpy() for pick in picks))
        metadata = Metadata(spec, model.bbox_head.stride, model.data_preprocessor.pad_size_divisor)
        onnx_graph.write_metadata(graph, metadata)
        metadata = replace(metadata, spec=replace(spec, score=_best_f1_threshold(graph, crops)))
        onnx_graph.write_metadata(graph, metadata)

        if out.suffix == ".xml":
            openvino = import_quietly("openvino")
            openvino.save_model(openvino.Core().read_model(graph), folder / out.name, compress_to_fp16=False)
            graph.with_suffix(".bin").replace(out.with_suffix(".bin"))
        (folder / out.name).replace(out)
    return metadata


def _best_f1_threshold(graph: Path, crops: Any) -> float:
    detector = Detector(graph, score=MIN_SCORE)
    scenes = [
        (scene, scale, dataset.bands)
        for dataset in scene_datasets(crops)
        for scene, scale in zip(dataset.scenes, dataset.scales, strict=True)
    ]
    comparisons = [
        Comparison.of(detector.detect(scene.image, scale=scale, bands=bands), scene.objects, scene.oriented)
        for scene, scale, bands in scenes[:: 1 + len(scenes) // _THRESHOLD_SCENES]
    ]
    best = Curve.of(comparisons).best_f1()
    return int(best["threshold"] * 100) / 100 if best["f1"] else detector.model.spec.score
