"""List the configs and the bundled weights."""

from argparse import ArgumentParser, Namespace
from itertools import groupby

EXAMPLE = "mmaerial models"


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import BUNDLED_CHECKPOINT, BUNDLED_MODEL, SLIM_MODEL, named_configs

    print(f"Bundled weights\n  {BUNDLED_MODEL} (the default model)\n  {BUNDLED_CHECKPOINT} (to fine-tune from)")
    print(f"  {SLIM_MODEL} (--model kestrel-slim: faster, and less accurate)")
    for folder, configs in groupby(named_configs().values(), lambda path: path.parent):
        print(f"Configs in {folder}", *(config.stem for config in configs), sep="\n  ")
    return 0
