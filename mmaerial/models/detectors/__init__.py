from mmaerial.models.detectors.distilled import DistilledDetector
from mmaerial.models.detectors.scouted import ScoutedDetector
from mmaerial.models.detectors.taught import TaughtDetector

__all__ = ["DistilledDetector", "ScoutedDetector", "TaughtDetector"]
