"""Outputs appear under their final name only when whole, and never in place of an input."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmaerial.utils.errors import InputError, blame


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    taken = {_identity(path) for path in inputs}
    for out in outputs:
        if _identity(out) in taken:
            raise InputError(f"{out}: is also an input, or another output; choose another name")
        if out.is_dir() and any(out.iterdir()):
            raise InputError(f"{out}: is a folder with files in it, which may have been corrected; choose another name")
        taken.add(_identity(out))


@contextmanager
def staging_folder(out: Path) -> Iterator[Path]:
    """A temporary folder beside ``out``, from which a rename is atomic."""
    with blame(out, "cannot be written", OSError):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".mmaerial-", dir=out.parent) as folder:
            yield Path(folder)


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A path to write a file or folder to, which becomes ``out`` if nothing goes wrong."""
    with staging_folder(out) as folder:
        yield folder / out.name
        (folder / out.name).replace(out)


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
