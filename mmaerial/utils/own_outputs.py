"""Marks on the pictures and folders that we write, so that no later search takes them for imagery."""

import zlib
from pathlib import Path

_MARK = b"drawn by mmaerial"
_FOLDER_MARK = ".mmaerial-output"
IMAGE_FOLDER_FORMATS = (".yolo", ".dota", ".voc")
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")
_PNG_HEADER_BYTES, _MARKED_WITHIN = 33, 256


def marked_picture(content: bytes) -> bytes:
    """A JPEG or PNG from OpenCV, with a comment after its first header."""
    if content.startswith(b"\x89PNG"):
        chunk = b"tEXtComment\0" + _MARK
        at, comment = _PNG_HEADER_BYTES, (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    else:
        at, comment = 4 + int.from_bytes(content[4:6]), b"\xff\xfe" + (len(_MARK) + 2).to_bytes(2) + _MARK
    return content[:at] + comment + content[at:]


def is_own_picture(path: Path) -> bool:
    try:
        if path.suffix.lower() not in _PICTURE_SUFFIXES or not path.is_file():
            return False
        with path.open("rb") as file:
            return _MARK in file.read(_MARKED_WITHIN)
    except OSError:
        return False  # whoever reads it as an image will say what is wrong


def mark_folder(folder: Path) -> None:
    (folder / _FOLDER_MARK).write_text(
        "Written by mmaerial, which passes over this folder when it searches above it.\n"
    )


def is_own_folder(folder: Path) -> bool:
    return folder.suffix.lower() in IMAGE_FOLDER_FORMATS or (folder / _FOLDER_MARK).exists()
