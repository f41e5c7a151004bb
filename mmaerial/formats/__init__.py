"""Label and result formats, one module each."""

from typing import TYPE_CHECKING, Any

from mmaerial.formats.labels import LabelledScene, LabelSet

if TYPE_CHECKING:
    from mmaerial.formats.reading import READERS, read_labels

__all__ = ["READERS", "LabelSet", "LabelledScene", "read_labels"]


def __getattr__(name: str) -> Any:
    """The readers are imported at their first use, which detection never makes."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mmaerial.formats import reading

    return getattr(reading, name)
