"""Exporting a trained dense model, so that it runs without torch."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.registry import DATASETS

from mmaerial.inference.settings import Settings
from mmaerial.models import CentreCellHead
from mmaerial.predictors.catalogue import EXPORTED_SUFFIXES
from mmaerial.predictors.checkpoints import load_model
from mmaerial.predictors.exported import SHAPE_STEP, ExportedDetector
from mmaerial.predictors.metadata import Metadata
from mmaerial.rasters.raster import halved
from mmaerial.scenes.tile_detector import SCOUT_STRIDE
from mmaerial.utils.atomic_writes import staging_folder
from mmaerial.utils.errors import InputError
from mmaerial.utils.telemetry import import_quietly
from mmaerial.workflows.export import onnx_graph
from mmaerial.workflows.export.thresholds import Trials

_CALIBRATION_CROPS = 256


def export(
    config_path: Path, checkpoint: Path, out: Path, *, int8: bool = True, score: float | None = None
) -> Metadata:
    """Write ONNX, or OpenVINO for an ``out`` that ends in ``.xml``.

    Calibration and thresholds use the config's training data, never its validation data.
    """
    if out.suffix not in EXPORTED_SUFFIXES:
        raise InputError(f"{out}: must end in .onnx, or in .xml for OpenVINO")
    Settings(score=score)  # refuses one that is out of range
    model, config, spec = load_model(config_path, checkpoint)
    if not isinstance(getattr(model, "bbox_head", None), CentreCellHead):
        raise InputError(f"{config_path}: only models with a CentreCellHead, as Kestrel and DAR-Net have, export")
    dataset = DATASETS.build(config.train_dataloader.dataset)
    np.random.seed(0)
    picks = np.random.randint(len(dataset), size=_CALIBRATION_CROPS * int8).tolist()
    crops = [np.ascontiguousarray(dataset[pick]["inputs"].permute(1, 2, 0).numpy()) for pick in picks]

    with staging_folder(out) as folder:
        graph = folder / f"{out.stem}.onnx"
        metadata = Metadata(spec, model.bbox_head.stride, model.data_preprocessor.pad_size_divisor)
        if getattr(model, "scout", None):
            _write_graph(model, graph, list(map(halved, crops)), of_scout=True)
            metadata = replace(metadata, scout_graph=graph.read_bytes())
        _write_graph(model, graph, crops, of_scout=False)
        onnx_graph.write_metadata(graph, metadata)

        trials = Trials.of(ExportedDetector(graph), dataset)
        score = trials.best_score() if score is None else score
        spec = replace(spec, score=score, floor=round(score / 2, 2))
        can_pack = not SCOUT_STRIDE % metadata.stride and not SHAPE_STEP % metadata.size_divisor
        threshold = trials.scout_threshold(spec.score) if metadata.scout_graph and can_pack else None
        metadata = replace(metadata, spec=spec, scout_threshold=threshold)
        onnx_graph.write_metadata(graph, metadata)

        if out.suffix == ".xml":
            openvino = import_quietly("openvino")
            openvino.save_model(openvino.Core().read_model(graph), folder / out.name, compress_to_fp16=False)
            graph.with_suffix(".bin").replace(out.with_suffix(".bin"))
        (folder / out.name).replace(out)
    return metadata


def _write_graph(model: Any, path: Path, calibration: list[np.ndarray], *, of_scout: bool) -> None:
    onnx_graph.write_float(model, path, of_scout=of_scout)
    if calibration:
        onnx_graph.quantise(path, calibration, model.data_preprocessor)
