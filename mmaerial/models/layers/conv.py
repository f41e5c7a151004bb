from mmcv.cnn import ConvModule

BATCH_NORM = {"type": "BN"}


def conv_norm(
    in_channels: int,
    channels: int,
    size: int,
    norm_cfg: dict | None = BATCH_NORM,
    *,
    stride: int = 1,
    dilation: int = 1,
    relu: bool = True,
) -> ConvModule:
    """Convolution, normalisation and ReLU, padded so that the map shrinks by exactly ``stride``."""
    return ConvModule(
        in_channels,
        channels,
        size,
        stride,
        padding=(dilation * (size - 1) + 2 - stride) // 2,
        dilation=dilation,
        norm_cfg=norm_cfg,
        act_cfg={"type": "ReLU"} if relu else None,
    )
