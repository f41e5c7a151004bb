"""Where the package keeps its configs and weights."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

CONFIG_ROOT = (_PACKAGE / ".mim" / "configs").resolve()
WEIGHTS_ROOT = _PACKAGE / "weights"
