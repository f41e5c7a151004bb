"""Find vehicles in aerial images of any size."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from mmaerial.utils.errors import InputError, UncountableError
from mmaerial.utils.paths import CONFIG_ROOT, WEIGHTS_ROOT

if TYPE_CHECKING:
    from mmaerial.detector import Detector
    from mmaerial.scenes.detections import Detections

__version__ = "0.6.0"
__all__ = ["WEIGHTS_ROOT", "Detections", "Detector", "InputError", "UncountableError", "config_path"]

# Imported on first use, so that `mmaerial --help` and config files do not wait for numpy.
_LAZY_MODULES = {"Detector": "mmaerial.detector", "Detections": "mmaerial.scenes.detections"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'mmaerial' has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)


def config_path(name: str) -> str:
    """The path of one of our configs, such as ``'darnet/darnet_dota-vehicles.py'``, for ``_base_``."""
    path = CONFIG_ROOT / name
    if not path.is_file():
        raise InputError(f"{name}: no such config in {CONFIG_ROOT}")
    return str(path)


def require_mmrotate() -> None:
    """Called by configs that are built on MMRotate, whose absence MMEngine would report as an unknown type."""
    if find_spec("mmrotate") is None:
        raise InputError("this config needs MMRotate: install onedl-mmrotate, as `mmaerial doctor` shows")
