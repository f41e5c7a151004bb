"""The `mmaerial` command. Each module handles one command's arguments, and imports its work when run."""

import argparse
import io
import sys
from collections.abc import Sequence

from mmaerial import InputError, __version__
from mmaerial.cli import convert, detect, doctor, evaluate, export, init, models
from mmaerial.utils.errors import reason_of

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "mmaerial",
        description="Find vehicles in aerial images of any size.",
        epilog="example: mmaerial detect photo.jpg",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (detect, evaluate, init, export, convert, models, doctor):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example:\n  {module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names that the terminal cannot show
    try:
        return options.run(options)
    except (InputError, MemoryError) as error:
        print(f"mmaerial: {reason_of(error)}", file=sys.stderr)
    except OSError as error:  # a full disk, say
        print(f"mmaerial: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("mmaerial: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 1
