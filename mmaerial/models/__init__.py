"""Registered networks and their parts."""

from mmaerial.models.backbones import VGG16, DARNet, DINOv2, KestrelNet, ZFNet
from mmaerial.models.dense_heads import CentreCellHead, ScoredRPNHead
from mmaerial.models.detectors import DistilledDetector, ScoutedDetector, TaughtDetector
from mmaerial.models.hub_weights import HubWeights
from mmaerial.models.necks import HyperFeatureMap
from mmaerial.models.overlaps import ChunkedOverlaps
from mmaerial.models.preprocessor import CropPreprocessor
from mmaerial.models.scout import Scout
from mmaerial.models.tta import TurnsAndFlips

__all__ = [
    "VGG16",
    "CentreCellHead",
    "ChunkedOverlaps",
    "CropPreprocessor",
    "DARNet",
    "DINOv2",
    "DistilledDetector",
    "HubWeights",
    "HyperFeatureMap",
    "KestrelNet",
    "ScoredRPNHead",
    "Scout",
    "ScoutedDetector",
    "TaughtDetector",
    "TurnsAndFlips",
    "ZFNet",
]
