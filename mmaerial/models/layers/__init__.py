from mmaerial.models.layers.attention import ReceptiveFieldAttention
from mmaerial.models.layers.conv import BATCH_NORM, conv_norm
from mmaerial.models.layers.down_projection import DownProjection
from mmaerial.models.layers.waterfall import DenseWaterfall

__all__ = ["BATCH_NORM", "DenseWaterfall", "DownProjection", "ReceptiveFieldAttention", "conv_norm"]
