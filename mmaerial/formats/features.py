"""The attribute columns that the map formats share."""

import numpy as np

from mmaerial.formats.labels import LabelledScene
from mmaerial.scenes.detections import map_attributes


def feature_columns(scene: LabelledScene) -> dict[str, np.ndarray]:
    name = str(scene.image).encode(errors="backslashreplace").decode()
    columns = {"image": np.full(len(scene.objects), name, object), **map_attributes(scene.objects)}
    return columns if scene.zones is None else {**columns, "zone": np.array(scene.zones, object)}
