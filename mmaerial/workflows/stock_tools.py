"""Running the train and test scripts that MMDetection ships."""

import os
import runpy
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from mmaerial.utils.errors import InputError


def stock_tool(name: str) -> Path:
    spec = find_spec("mmdet")
    if spec is None or spec.origin is None:
        raise InputError("MMDetection is not installed; `mmaerial doctor` prints the commands that install it")
    return Path(spec.origin).parent / ".mim" / "tools" / f"{name}.py"


def run_stock_tool(name: str) -> None:
    if sys.argv[1:] == ["-h"]:  # mim asks this before every run, and the stock script takes seconds to answer
        print(f"usage: {name}.py CONFIG ...; --help lists the options, which are MMDetection's")
        return
    try:
        script = stock_tool(name)
        _adapt_to_cpu()
        import_module("mmaerial.engine")  # whose loader opens stock checkpoints
        _keep_load_from()
        runpy.run_path(str(script), run_name="__main__")
    except InputError as error:
        sys.exit(f"mmaerial: {error}")


def _keep_load_from() -> None:
    """``--resume`` clears ``load_from``, so one from ``--cfg-options`` is also given to ``PlainCheckpointHook``."""
    for place, argument in reversed(list(enumerate(sys.argv))):
        if argument.startswith("load_from="):
            sys.argv.insert(place, argument.replace("load_from", "start_from", 1))


def _adapt_to_cpu() -> None:
    """Do beforehand what MMEngine can only do on a GPU."""
    import torch

    if torch.cuda.is_available():
        return
    if "--amp" in sys.argv:
        sys.argv.remove("--amp")
        print("--amp is for GPUs; on a CPU, AutoPrecisionOptimWrapper already uses bfloat16 where there is any")
    if "RANK" in os.environ and {"pytorch", "--launcher=pytorch"} & set(sys.argv):
        torch.distributed.init_process_group("gloo")
