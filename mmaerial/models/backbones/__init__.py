from mmaerial.models.backbones.darnet import DARNet
from mmaerial.models.backbones.dinov2 import DINOv2
from mmaerial.models.backbones.kestrel import KestrelNet
from mmaerial.models.backbones.vgg import VGG16
from mmaerial.models.backbones.zf import ZFNet

__all__ = ["VGG16", "DARNet", "DINOv2", "KestrelNet", "ZFNet"]
