"""What is known of an image, apart from its pixels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference


@dataclass(frozen=True)
class Scene:
    """An image's size and place, and how it is searched.

    Attributes:
        scale, squeeze: as in :class:`Tiling`; ``scale_reason`` says how they were chosen.
        trust: a factor on scores, below 1 where nothing in the picture bears the scale out.
        uncountable: why the image has no count, such as imagery too coarse. It is then not searched.
    """

    width: int
    height: int
    georeference: "Georeference | None" = None
    scale: float = 1.0
    squeeze: tuple[float, float] = (1.0, 1.0)
    scale_reason: str = ""
    uncountable: str = ""
    trust: float = 1.0
