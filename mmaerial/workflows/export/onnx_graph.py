"""A dense model as an ONNX graph, in float or int8."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import torch

from mmaerial.predictors.metadata import KEY, Metadata
from mmaerial.utils.telemetry import import_quietly
from mmaerial.utils.training_stack import muted_logging

_INPUT, _OUTPUT = "tiles", "map"


class _Graph(torch.nn.Module):
    """From uint8 BGR tiles, channels last, to the map of the head or of the scout."""

    def __init__(self, model: Any, of_scout: bool) -> None:
        super().__init__()
        self.model, self.of_scout = model, of_scout

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        preprocessor = self.model.data_preprocessor
        images = tiles.permute(0, 3, 1, 2).float()
        images = images.flip(1) if preprocessor._channel_conversion else images
        images = (images - preprocessor.mean) / preprocessor.std
        return (
            self.model.scout(images) if self.of_scout else self.model.bbox_head(self.model.extract_feat(images))[0][0]
        )


def write_float(model: torch.nn.Module, path: Path, *, of_scout: bool = False) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Graph(model, of_scout).eval(),
            (torch.zeros(1, 128, 128, 3, dtype=torch.uint8),),
            path,
            input_names=[_INPUT],
            output_names=[_OUTPUT],
            dynamic_axes={_INPUT: {1: "height", 2: "width"}, _OUTPUT: {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )


def quantise(path: Path, crops: Iterable[np.ndarray], preprocessor: Any) -> None:
    """Rewrite a float graph in int8, with ranges taken from ``(H, W, 3)`` BGR crops."""
    quantization = import_quietly("onnxruntime.quantization")
    feeds = ({_INPUT: crop[None]} for crop in crops)
    graph = onnx.load(path).graph
    sensitive = [graph.node[-1].name, *(node.name for node in graph.node if "channel_mlp" in node.name)]
    # The pixels keep their whole range: clipped like the maps, they would lose all that lies in shadow.
    pixels = next(node for node in graph.node if node.op_type == "Div").output[0]
    darkest, brightest = ((value - preprocessor.mean) / preprocessor.std for value in (0, 255))
    whole_range = {"rmin": np.float32(darkest.min()), "rmax": np.float32(brightest.max())}
    with muted_logging():  # it advises preprocessing that torch's exporter has already done
        quantization.quantize_static(
            path,
            path,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=sensitive,
            # The mean of each crop's extremes. The extremes of all would cost a point of AP.
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": {pixels: [whole_range]}},
            per_channel=True,
            reduce_range=True,  # 7-bit weights: full ones overflow on x86 without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )


def write_metadata(path: Path, metadata: Metadata) -> None:
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {KEY: metadata.to_json()})
    onnx.save(model, path)
