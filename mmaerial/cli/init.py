"""Check a folder of labelled images, and write a config to train on it."""

import math
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.detect import band_numbers
from mmaerial.cli.label_options import add_format, reader_options
from mmaerial.utils.errors import InputError

EXAMPLE = "mmaerial init my-data && mim train mmaerial kestrel_my-data.py --gpus 0"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="the data set's folder as it lies, or a corrected map")
    add(
        "--model",
        choices=("kestrel", "kestrel-open", "darnet", "hfm-rcnn"),
        default="kestrel",
        help="kestrel-open starts from the openly licensed weights (default: %(default)s)",
    )
    add("--out", type=Path, metavar="CONFIG", help="(default: MODEL_DATA.py, here)")
    add("--bands", type=band_numbers, metavar="R,G,B", help="one or three channels to train on, counted from 1")
    add("--gsd", type=float, metavar="METRES", help="the images' ground sample distance, if they do not say it")
    add_format(parser)


def run(options: Namespace) -> int:
    from mmaerial.workflows.init.plan import Plan
    from mmaerial.workflows.init.project import write_project
    from mmaerial.workflows.init.splits import Survey

    if options.gsd is not None and not 0 < options.gsd < math.inf:
        raise InputError(f"the ground sample distance ({options.gsd}) must be above 0")
    survey = Survey.of(options.data, options.format, reader_options(options))
    plan = Plan.of(survey, options.model, options.bands and tuple(options.bands), options.gsd)
    config = options.out or Path(f"{options.model}_{options.data.resolve().stem}.py")
    sheet = write_project(plan, config)
    print(*plan.lines(), sep="\n")
    print(f"Wrote {config}. Check that the boxes in {sheet} fit, then:")
    print(f"  mim train mmaerial {shlex.quote(str(config))} --gpus 0")
    print(f"  mmaerial detect IMAGE --model {shlex.quote(f'work_dirs/{config.stem}')}")
    return 0
