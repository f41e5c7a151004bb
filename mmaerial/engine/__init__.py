"""Hooks, loops and optimisation."""

from mmaerial.engine.checkpoint_files import read_checkpoint
from mmaerial.engine.checkpoint_hook import PlainCheckpointHook
from mmaerial.engine.false_alarm_hook import FalseAlarmHook
from mmaerial.engine.least_rates import LeastRateConstructor
from mmaerial.engine.loop import CropTrainLoop
from mmaerial.engine.muon import ConvMuon
from mmaerial.engine.parallel import AnyDeviceParallel
from mmaerial.engine.precision import AutoPrecisionOptimWrapper
from mmaerial.engine.scene_loops import SceneTestLoop, SceneValLoop
from mmaerial.engine.visualization_hook import TileVisualizationHook

__all__ = [
    "AnyDeviceParallel",
    "AutoPrecisionOptimWrapper",
    "ConvMuon",
    "CropTrainLoop",
    "FalseAlarmHook",
    "LeastRateConstructor",
    "PlainCheckpointHook",
    "SceneTestLoop",
    "SceneValLoop",
    "TileVisualizationHook",
    "read_checkpoint",
]
