"""The libraries that run an exported network: a ``(1, H, W, 3)`` uint8 BGR batch in, the head's map out."""

import os
import platform
from collections import Counter
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any

import numpy as np

from mmaerial.predictors.metadata import KEY
from mmaerial.utils.errors import InputError
from mmaerial.utils.telemetry import import_quietly

_USUAL_BYTES, _MOST_FIXED_SHAPES = 3 * 80 * 2**20, 4


class OpenVino:
    """One tile to a core, which keeps cores busier than sharing each tile among them."""

    def __init__(self, path: Path) -> None:
        openvino = import_quietly("openvino")
        # By name: `read_model` tries every other framework's reader on a bad file, noisily.
        reader = openvino.frontend.FrontEndManager().load_by_framework(
            "ir" if path.suffix.lower() == ".xml" else "onnx"
        )
        model = reader.convert(reader.load(str(path)))
        place = ["framework", KEY]
        self.metadata = model.get_rt_info(place).astype(str) if model.has_rt_info(place) else None
        self.threads = _cores()
        self._compile = partial(openvino.Core().compile_model, device_name="CPU", config=_settings(self.threads))
        self._model, self._any_shape = model, self._requests(model)
        self._fixed_shapes: dict[tuple[int, ...], SimpleQueue[Any]] = {}
        self._bytes_seen: Counter[tuple[int, ...]] = Counter()
        self._counting = Lock()

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        if self._has_become_usual(batch):
            fixed = self._model.clone()
            fixed.reshape(batch.shape)
            self._fixed_shapes[batch.shape] = self._requests(fixed)
        idle = self._fixed_shapes.get(batch.shape, self._any_shape)
        request = idle.get()
        try:
            return request.infer([batch], share_inputs=True)[0]
        finally:
            idle.put(request)

    def _has_become_usual(self, batch: np.ndarray) -> bool:
        """True once for a shape. Compiled for it, a network is a tenth faster, but compiling takes 0.1 s."""
        with self._counting:
            before = self._bytes_seen[batch.shape]
            self._bytes_seen[batch.shape] += batch.nbytes
            return before < _USUAL_BYTES <= before + batch.nbytes and len(self._fixed_shapes) < _MOST_FIXED_SHAPES

    def _requests(self, model: Any) -> SimpleQueue[Any]:
        compiled = self._compile(model)
        idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self.threads):
            idle.put(compiled.create_infer_request())
        return idle


def _settings(threads: int) -> dict[str, object]:
    return {
        "NUM_STREAMS": threads,
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": "f32",  # for layers that are not int8; bf16 would round scores
    }


class OnnxRuntime:
    def __init__(self, path: Path) -> None:
        onnxruntime = import_quietly("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.metadata = self._session.get_modelmeta().custom_metadata_map.get(KEY)
        self.threads = _cores()

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0]


BACKENDS: dict[str, type[OpenVino | OnnxRuntime]] = {"openvino": OpenVino, "onnxruntime": OnnxRuntime}


def fastest_backend(path: Path) -> str:
    """OpenVINO on x86, and ONNX Runtime elsewhere, where OpenVINO has few int8 kernels; else the other."""
    order = list(BACKENDS) if platform.machine().lower() in ("x86_64", "amd64") else list(BACKENDS)[::-1]
    order = ["openvino"] if path.suffix.lower() == ".xml" else order
    for name in order:
        if find_spec(name):
            return name
    raise InputError(f"{path}: needs a runtime; run `pip install {order[0]}`")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
