"""Checks of the installation, each with the command that mends it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

INSTALL_TORCH = 'pip install torch==2.9.1 torchvision==0.24.1 "setuptools<81" wheel ninja psutil packaging'
INSTALL_MMCV = "pip install --no-build-isolation --no-cache-dir --force-reinstall --no-deps mmcv==2.1.0"
_INSTALL_CORE = "pip install --force-reinstall .   # in the mmaerial checkout"
_INSTALL_EXTRA = 'pip install ".[train]"   # in the mmaerial checkout'

# Each runs in a process of its own, as a broken binary can crash the interpreter. What it prints is reported.
_DETECTION = (
    (
        "OpenCV",
        "import cv2; print(cv2.__version__)",
        'pip install --force-reinstall --no-deps "opencv-python-headless<4.13"   # the desktop build needs libGL',
    ),
    (
        "rasters",
        "import rasterio; print('GDAL', rasterio.__gdal_version__)",
        _INSTALL_CORE,
    ),
    (
        "bundled model",
        "import mmaerial, numpy; from mmaerial.predictors.catalogue import BUNDLED_MODEL;"
        "from mmaerial.predictors.runtimes import fastest_runtime;"
        "mmaerial.Detector().detect(numpy.zeros((64, 64, 3), 'uint8'));"
        "print('runs on', fastest_runtime(BUNDLED_MODEL))",
        _INSTALL_CORE,
    ),
)
_TRAINING = (
    (
        "torch",
        "import torch, torchvision; from torch import cuda;"
        "print(torch.__version__, 'on', cuda.get_device_name() if cuda.is_available() else 'the CPU; no GPU')",
        INSTALL_TORCH,
    ),
    (
        "MMCV's operators",
        "import mmcv.ops, torch; device = 'cuda' if torch.cuda.is_available() else 'cpu';"
        "mmcv.ops.nms(torch.ones(1, 4, device=device), torch.ones(1, device=device), 0.5);"
        "print(mmcv.__version__, 'compiled for', device)",
        f"{INSTALL_MMCV}   # compiles for 5 to 15 minutes",
    ),
    ("MMDetection", "import mmdet, mmaerial.models; print(mmdet.__version__)", _INSTALL_EXTRA),
    ("mim", "import mim; print(mim.__version__)", 'pip install openmim==0.3.7 "setuptools<81"'),
)
_OPTIONAL = (
    ("MMRotate", "import mmrotate; print(mmrotate.__version__)", _INSTALL_EXTRA),
    (
        "export",
        "import onnx, importlib.metadata as m; print('ONNX Runtime', m.version('onnxruntime'))",
        _INSTALL_EXTRA,
    ),
    ("Dask", "import distributed; print(distributed.__version__)", "pip install distributed"),
)


class Finding(NamedTuple):
    name: str
    detail: str
    mend: str | None  # None if all is well
    is_needed: bool


def findings() -> Iterator[Finding]:
    """The training stack is needed only if some of it is installed."""
    installed = {re.sub(r"[-_.]+", "-", each.name or "").lower() for each in metadata.distributions()}
    trains = bool(installed & {"mmcv", "mmengine", "mmdet", "onedl-mmdetection"})
    if {"mmdet", "onedl-mmdetection"} <= installed:
        mend = f"pip uninstall -y mmdet onedl-mmdetection && {_INSTALL_EXTRA}"
        yield Finding("MMDetection", "two distributions have overwritten each other", mend, True)
    if sys.version_info >= (3, 13):
        mend = "make the environment with Python 3.11 or 3.12"
        yield Finding("Python", "MMCV, which training needs, does not build on this version", mend, trains)
    for checks, is_needed in ((_DETECTION, True), (_TRAINING, trains), (_OPTIONAL, False)):
        for name, code, mend in checks:
            run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, errors="replace")
            lines = (run.stderr if run.returncode else run.stdout).strip().splitlines() or ["crashed"]
            yield Finding(name, lines[-1], mend if run.returncode else None, is_needed)
