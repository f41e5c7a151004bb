"""List the configs and the bundled weights."""

from argparse import ArgumentParser, Namespace
from itertools import groupby

EXAMPLE = "mmaerial models"


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import BUNDLED, named_configs
    from mmaerial.utils.paths import WEIGHTS_ROOT

    print(f"Bundled models in {WEIGHTS_ROOT}, whose README.md has their terms; the first is the default")
    print(*(f"  {name}" for name in BUNDLED), sep="\n")
    for folder, configs in groupby(named_configs().values(), lambda path: path.parent):
        print(f"Configs in {folder}", *(config.stem for config in configs), sep="\n  ")
    return 0
