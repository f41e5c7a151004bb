"""The libraries that run an exported network: an RGB picture in, its map out. Graphs take ``(1, H, W, 3)`` BGR."""

import ctypes
import io
import os
import platform
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from typing import Any
from weakref import WeakSet

import cv2
import numpy as np

from mmaerial.predictors.metadata import KEY
from mmaerial.utils.errors import InputError, blame
from mmaerial.utils.telemetry import import_quietly
from mmaerial.utils.threads import lasting_pool, usable_cores

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider", "mps": "CoreMLExecutionProvider"}
_OPENVINO_DEVICES = {"cpu": "CPU", "xpu": "GPU"}  # by torch's names

Graph = Path | bytes  # a file, or the content of an ONNX file


class OpenVino:
    """One tile to a core, which keeps cores busier than sharing each tile among them."""

    # The bindings set themselves up in the first call, and deadlock if two threads make it at once.
    _calling: AbstractContextManager[Any] = Lock()

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        openvino = import_quietly("openvino")
        # By name: `read_model` tries every other framework's reader on a bad file, noisily.
        is_ir = isinstance(graph, Path) and graph.suffix.lower() == ".xml"
        reader = openvino.frontend.FrontEndManager().load_by_framework("ir" if is_ir else "onnx")
        self._model = reader.convert(reader.load(str(graph) if isinstance(graph, Path) else io.BytesIO(graph)))
        place = ["framework", KEY]
        self.metadata = self._model.get_rt_info(place).astype(str) if self._model.has_rt_info(place) else None
        # It would split the channels itself, far more slowly than OpenCV, unless compiled for one shape.
        planar = openvino.preprocess.PrePostProcessor(self._model)
        planar.input().tensor().set_layout(openvino.Layout("NCHW"))
        planar.input().model().set_layout(openvino.Layout("NHWC"))
        self._model = planar.build()
        self.threads, self._core = usable_cores(), openvino.Core()
        kind, colon, number = device.partition(":")
        self._device = _OPENVINO_DEVICES[kind] + f".{number}" * bool(colon and kind != "cpu")
        if kind != "cpu" and not any(name.startswith(self._device) for name in self._core.available_devices):
            raise InputError(f"{device}: OpenVINO finds no such device, only {', '.join(self._core.available_devices)}")
        self._forget_compiled()
        _LOADED.add(self)
        self._compiled()  # compiling takes 0.1 s, in which the caller can decode its image

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        batch = np.empty((1, 3, *picture.shape[:2]), np.uint8)
        cv2.split(picture, list(batch[0, ::-1]))
        idle = self._compiled().result()
        request = idle.get()
        try:
            with OpenVino._calling:
                output = request.infer([batch], share_inputs=True)[0]
                OpenVino._calling = nullcontext()
            return output[0]
        finally:
            idle.put(request)

    def _forget_compiled(self) -> None:
        self._compiling: Future[SimpleQueue[Any]] | None = None
        self._lock = Lock()

    def _compiled(self) -> Future[SimpleQueue[Any]]:
        with self._lock:
            if self._compiling is None:
                self._compiling = lasting_pool("compiling", 2).submit(self._requests)
            return self._compiling

    def _requests(self) -> SimpleQueue[Any]:
        """For any shape. One compiled for a shape is a tenth faster, but rounds otherwise, which changes counts."""
        settings: dict[str, object] = {"INFERENCE_PRECISION_HINT": "f32"}  # beside int8; bf16 would round scores
        if self._device == "CPU":
            settings |= {"NUM_STREAMS": self.threads, "INFERENCE_NUM_THREADS": self.threads}
            settings["ENABLE_CPU_PINNING"] = False
        compiled = self._core.compile_model(self._model, self._device, settings)
        idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self.threads):
            idle.put(compiled.create_infer_request())
        return idle


_LOADED: WeakSet[OpenVino] = WeakSet()


def _finish_compiling() -> None:
    wait([network._compiling for network in _LOADED if network._compiling])


def _abandon_compiled() -> None:
    """A compiled model's threads do not survive a fork. Using it would wait for them, and so would freeing it."""
    for network in _LOADED:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(dict(vars(network))))
        network._forget_compiled()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_compiling, after_in_child=_abandon_compiled)


class OnnxRuntime:
    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        onnxruntime = import_quietly("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        kind, _, number = device.partition(":")
        provider = _PROVIDERS[kind]
        advice = "; for CUDA, install onnxruntime-gpu in its place" * (kind == "cuda")
        if provider not in onnxruntime.get_available_providers():
            raise InputError(f"{device}: this ONNX Runtime cannot use it{advice}")
        # Timing every convolution anew for each input shape would cost more than it gains.
        settings = {"device_id": number or "0", "cudnn_conv_algo_search": "HEURISTIC"} if kind == "cuda" else {}
        self._session = onnxruntime.InferenceSession(graph, options, [(provider, settings)])
        if provider not in self._session.get_providers():  # it falls back to the CPU in silence
            raise InputError(f"{device}: ONNX Runtime could not start on it; is there one, with its driver?")
        self.metadata = self._session.get_modelmeta().custom_metadata_map.get(KEY)
        self.threads = usable_cores()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        batch = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)[None]
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})[0][0]


RUNTIMES: dict[str, type[OpenVino | OnnxRuntime]] = {"openvino": OpenVino, "onnxruntime": OnnxRuntime}


def fastest_runtime(path: Path, device: str = "cpu") -> str:
    """OpenVINO on x86, and ONNX Runtime elsewhere, where OpenVINO has few int8 kernels; else the other."""
    kind = device.partition(":")[0]
    able = {"openvino": kind in _OPENVINO_DEVICES, "onnxruntime": kind in _PROVIDERS and path.suffix.lower() != ".xml"}
    order = [name for name in RUNTIMES if able[name]]
    if not order:
        devices = _OPENVINO_DEVICES if path.suffix.lower() == ".xml" else {**_PROVIDERS, **_OPENVINO_DEVICES}
        raise InputError(f"{device}: {path.name} runs only on {', '.join(devices)}")
    order = order if platform.machine().lower() in ("x86_64", "amd64") else order[::-1]
    for name in order:
        if find_spec(name):
            return name
    raise InputError(f"{path}: needs a runtime; run `pip install {order[0]}{'-gpu' * (kind == 'cuda')}`")


def load_network(runtime: str, graph: Graph, device: str, name: Path) -> OpenVino | OnnxRuntime:
    with blame(name, "is not a readable model", Exception):
        return RUNTIMES[runtime](graph, device)
