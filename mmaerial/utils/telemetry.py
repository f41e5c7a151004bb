"""OpenVINO and ONNX Runtime report usage, and store an identifier, unless stopped before they are imported."""

import os
import sys
from importlib import import_module
from typing import Any


def import_quietly(name: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # it falls back to a stub
    return import_module(name)
