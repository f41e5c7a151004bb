"""Registered networks and their parts."""

from mmaerial.models.backbones import VGG16, DARNet, KestrelNet, ZFNet
from mmaerial.models.dense_heads import CentreCellHead, ScoredRPNHead
from mmaerial.models.detectors import DistilledDetector, ScoutedDetector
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
    "DistilledDetector",
    "HubWeights",
    "HyperFeatureMap",
    "KestrelNet",
    "ScoredRPNHead",
    "Scout",
    "ScoutedDetector",
    "TurnsAndFlips",
    "ZFNet",
]
