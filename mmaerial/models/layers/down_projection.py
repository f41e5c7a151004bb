"""The down-projection unit (Haris et al.), with which DAR-Net halves its maps (section 3.4)."""

from torch import Tensor, nn

from mmaerial.models.layers.conv import conv_norm


class DownProjection(nn.Module):
    """Halve the map, enlarge it again, and add a halved copy of what that round trip got wrong."""

    def __init__(self, in_channels: int, channels: int, norm_cfg: dict | None) -> None:
        super().__init__()
        self.down = conv_norm(in_channels, channels, 4, norm_cfg, stride=2)
        self.up = nn.ConvTranspose2d(channels, in_channels, 4, 2, 1)
        self.correct = conv_norm(in_channels, channels, 4, norm_cfg, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        low = self.down(x)
        return low + self.correct(self.up(low) - x)
