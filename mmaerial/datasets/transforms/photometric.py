"""Other cameras and other light, each in one or two OpenCV calls."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from numpy import random

from mmaerial.rasters.raster import BLANK
from mmaerial.registry import TRANSFORMS

_GREY = np.full((3, 3), 1 / 3)
_COLOUR = np.eye(3) - _GREY
_HUE_TURN = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)


@TRANSFORMS.register_module()
class ColourJitter(BaseTransform):
    """Random brightness, contrast, saturation, hue and white balance, as one matrix. Some crops turn grey."""

    def __init__(self, strength: float = 1.0, grey: float = 0.05) -> None:
        self.strength, self.grey = strength, grey

    def transform(self, results: dict) -> dict:
        brightness, contrast, saturation, hue, *balance = random.uniform(-self.strength, self.strength, 7)
        colour = (np.cos(0.4 * hue) * _COLOUR + np.sin(0.4 * hue) * _HUE_TURN) * 1.7**saturation
        gains = 1.35**brightness * 1.07 ** np.array(balance)[:, None]
        if random.random() < self.grey:
            colour, gains = 0 * colour, gains[:1]
        contrast = 1.45**contrast
        matrix = np.column_stack([(_GREY + colour) * contrast, np.full(3, BLANK * (1 - contrast))]) * gains
        results["img"] = cv2.transform(results["img"], matrix)
        return results


@TRANSFORMS.register_module()
class RandomCoarsen(BaseTransform):
    """Makes a crop look like a coarse JPEG that was enlarged, as satellite scenes are before detection."""

    def __init__(self, prob: float = 0.2, factors: Sequence[float] = (1.3, 3.0)) -> None:
        self.prob, self.factors = prob, factors

    def transform(self, results: dict) -> dict:
        if random.random() < self.prob:
            image = results["img"]
            shrink = 1 / random.uniform(self.factors[0], self.factors[1])
            size = max(1, round(image.shape[1] * shrink)), max(1, round(image.shape[0] * shrink))
            coarse = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            _, saved = cv2.imencode(".jpg", coarse, [cv2.IMWRITE_JPEG_QUALITY, random.randint(60, 98)])
            results["img"] = cv2.resize(np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR)), image.shape[1::-1])
        return results
