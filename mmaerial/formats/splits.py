"""Finding a split by its name, as data sets spell it."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from mmaerial.utils.errors import InputError

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_USUAL = {"train", "val", "test", "trainval"}


class MissingSplit(InputError):
    """The data set has no such split."""

    def __init__(self, root: Path, split: str, splits: Iterable[str], detail: str = "") -> None:
        super().__init__(root, split, sorted(splits), detail)

    def __str__(self) -> str:
        root, split, splits, detail = self.args
        others = f"its splits are {', '.join(splits)}" if splits else "it has no splits, so name none"
        return f"{root}: has no split {split!r}{detail and f' ({detail})'}; {others}"


def is_split_name(name: str) -> bool:
    return not _USUAL.isdisjoint(_words(name).split())


def choose_split(root: Path, split: str, names: Collection[str], *, by_words: bool = False) -> str:
    """The name that stands for ``split``. ``by_words`` lets it have further words, as ``instances_val2017`` has."""

    def spelt(wanted: str) -> list[str]:
        return (
            [name for name in names if name.casefold() == wanted.casefold()]
            or [name for name in names if _words(name) == _words(wanted)]
            or [name for name in names if by_words and f" {_words(wanted)} " in f" {_words(name)} "]
        )

    chosen = spelt(split)
    if not chosen and split == "train" and not spelt("val"):
        chosen = spelt("trainval")
    if not chosen:
        raise MissingSplit(root, split, names)
    if len(chosen) > 1:
        raise InputError(f"{root}: the split {split!r} could be {' or '.join(chosen)}; name one in full")
    return chosen[0]


def _words(name: str) -> str:
    words = " ".join(_SPELLINGS.get(word, word) for word in map(str.casefold, _WORD.findall(name)))
    return re.sub(r"\b(train (and )?val|val (and )?train)\b", "trainval", words)
