"""Reading checkpoints, stock ones included, without running code from them."""

import hashlib
import os
import warnings
from pathlib import Path
from typing import Any

import torch
from mmengine.runner import CheckpointLoader

from mmaerial.utils.errors import InputError, blame
from mmaerial.utils.paths import WEIGHTS_ROOT

_BUNDLED = "mmaerial://"


class _Inert:
    """Stands in for whatever else a checkpoint pickles, such as MMEngine's log history."""

    def __init__(self, *args: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


def read_checkpoint(path: Path, map_location: Any = "cpu") -> dict:
    """Its tensors and plain data."""
    with blame(path, "is not a readable checkpoint", Exception):
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if _is_zip(path) else []
        stand_ins: list[Any] = [(type("Inert", (_Inert,), {}), name) for name in names]
        with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            checkpoint = torch.load(path, map_location, weights_only=True)
        checkpoint.get("meta", {}).pop("config", None)  # Python source, which resuming would run
        if hub := checkpoint.get("message_hub"):
            for part in ("log_scalars", "runtime_info"):
                hub[part] = {key: value for key, value in hub.get(part, {}).items() if not isinstance(value, _Inert)}
        return checkpoint


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


@CheckpointLoader.register_scheme(_BUNDLED)
def load_bundled(name: str, map_location: Any) -> dict:
    paths = {f"{_BUNDLED}{path.stem}": path for path in sorted(WEIGHTS_ROOT.glob("*.pth"))}
    if name not in paths:
        raise InputError(f"{name}: no such weights, only {', '.join(paths)}")
    return read_checkpoint(paths[name], map_location)


# MMEngine's own loaders refuse a stock file under torch 2.6 and later, and trust any download.


@CheckpointLoader.register_scheme("", force=True)
def load_from_local(filename: str, map_location: Any) -> dict:
    return read_checkpoint(Path(os.path.expanduser(filename)), map_location)


@CheckpointLoader.register_scheme(["http://", "https://"], force=True)
def load_from_http(url: str, map_location: Any) -> dict:
    path = Path(torch.hub.get_dir(), "checkpoints", f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.pth")
    if not path.exists():
        with blame(url, "cannot be downloaded", OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(url, str(path), progress=False)
    return read_checkpoint(path, map_location)
