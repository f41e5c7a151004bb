"""The loss on scores, towards labels or towards a teacher."""

from torch import Tensor
from torch.nn import functional as F


def quality_focal_errors(logits: Tensor, wanted: Tensor) -> Tensor:
    """The quality focal loss (Li et al.) of each logit."""
    return F.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * (logits.sigmoid() - wanted).square()
