"""OpenVINO and ONNX Runtime report usage, and store an identifier, unless stopped before they are imported."""

import os
import sys
from importlib import import_module
from typing import Any

_CONVERTER = "openvino.tools.ovc"


def import_quietly(name: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # it falls back to a stub
    if name != "openvino" or name in sys.modules:
        return import_module(name)

    # Its converter, which is what reports, takes half of the import. It is left for whoever asks for it.
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        openvino = import_module(name)
    finally:
        del sys.modules[_CONVERTER]
    vars(openvino)["convert_model"] = lambda *args, **kwargs: import_module(_CONVERTER).convert_model(*args, **kwargs)
    return openvino
