"""Check a folder of labelled images, and write a config to train on it."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.label_options import add_format

EXAMPLE = "mmaerial init my-data && mim train mmaerial kestrel_my-data.py --gpus 0"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="the data set's folder, as it lies")
    add("--model", choices=("kestrel", "darnet", "hfm-rcnn"), default="kestrel", help="(default: %(default)s)")
    add("--out", type=Path, metavar="CONFIG", help="(default: MODEL_DATA.py, here)")
    add_format(parser)


def run(options: Namespace) -> int:
    from mmaerial.workflows.init.project import write_project
    from mmaerial.workflows.init.splits import Survey

    survey = Survey.of(options.data, options.format)
    config = options.out or Path(f"{options.model}_{options.data.resolve().stem}.py")
    sizing, sheet = write_project(survey, options.model, config)
    print(*survey.lines(), sep="\n")
    scale = (
        f"each scene's {survey.train.classes[0]} to {sizing.object_length} px" if sizing.object_length else sizing.scale
    )
    print(f"Scale: {scale}; crops of {sizing.crop} px; tiles overlap by {sizing.overlap} px")
    print(f"Wrote {config}. Check that the boxes in {sheet} fit, then:")
    print(f"  mim train mmaerial {shlex.quote(str(config))} --gpus 0")
    print(f"  mmaerial detect IMAGE --model {shlex.quote(f'work_dirs/{config.stem}')}")
    return 0
