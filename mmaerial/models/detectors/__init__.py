from mmaerial.models.detectors.distilled import DistilledDetector
from mmaerial.models.detectors.scouted import ScoutedDetector

__all__ = ["DistilledDetector", "ScoutedDetector"]
