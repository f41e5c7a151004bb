"""Outputs appear under their final name only when whole, and never in place of an input."""

import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmaerial.utils.errors import InputError, blame

_STEM_BYTES = 200  # of the 255 that a file's name may have


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, the outputs that could not be written or must not be."""
    taken, tried = {_identity(path) for path in inputs}, set()
    for out in outputs:
        with blame(out, "cannot be written", OSError):
            if _identity(out) in taken:
                raise InputError(f"{out}: is also an input, or another output; choose another name")
            if out.is_dir() and any(out.iterdir()):
                raise InputError(
                    f"{out}: is a folder with files in it, which may have been corrected; choose another name"
                )
            if out.exists() and not os.access(out, os.W_OK):
                raise InputError(f"{out}: cannot be written (it is read-only)")
            if out.parent not in tried:
                nearest = next(filter(os.path.lexists, out.absolute().parents))
                os.rmdir(tempfile.mkdtemp(prefix=".mmaerial-", dir=nearest))
        taken.add(_identity(out))
        tried.add(out.parent)


def short_stem(stem: str) -> str:
    """Leaves room in a file's name for what we add. Stems that differ still do."""
    whole = os.fsencode(stem)
    if len(whole) <= _STEM_BYTES:
        return stem
    return f"{whole[: _STEM_BYTES - 9].decode(errors='ignore')}~{zlib.crc32(whole):08x}"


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
    return (path.stat().st_dev, path.stat().st_ino) if os.path.exists(path) else os.path.realpath(path)
