"""Labels and predictions in MMDetection's and MMRotate's own containers."""

from mmaerial.structures.instances import as_detections, as_instances, box_tensor, box_type_of
from mmaerial.structures.turned_boxes import TurnedBoxes

__all__ = ["TurnedBoxes", "as_detections", "as_instances", "box_tensor", "box_type_of"]
