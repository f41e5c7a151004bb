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
            results["img"] = cv2.resize(_compressed(coarse, random.randint(50, 98)), image.shape[1::-1])
        return results


@TRANSFORMS.register_module()
class RandomSensor(BaseTransform):
    """Other bands than red, green and blue. Each argument is a share of the crops.

    Args:
        shuffle: the channels change places.
        false_colour: each channel becomes a random mix of all three.
        one_band: all become one random mix, of which a third is inverted, as infrared may show hot as black.
    """

    def __init__(self, shuffle: float = 0.12, false_colour: float = 0.2, one_band: float = 0.15) -> None:
        self.limits = np.cumsum([shuffle, false_colour, one_band])

    def transform(self, results: dict) -> dict:
        match np.searchsorted(self.limits, random.random()):
            case 0:
                matrix = random.permutation(np.eye(3))
            case 1:
                matrix = _GREY + (random.permutation(np.eye(3)) + random.normal(0, 0.7, (3, 3))) @ _COLOUR
                matrix *= 1.2 ** random.uniform(-1, 1, (3, 1))
            case 2:
                matrix = np.tile(random.dirichlet(np.ones(3)), (3, 1))
                if random.random() < 1 / 3:
                    matrix = np.column_stack([-matrix, np.full(3, 255)])
            case _:
                return results
        results["img"] = cv2.transform(results["img"], matrix)
        return results


@TRANSFORMS.register_module()
class RandomLight(BaseTransform):
    """Blotches of shadow on a share of the crops, and another gamma, often with haze, on a share."""

    def __init__(self, shadow: float = 0.28, tone: float = 0.45, most_gamma: float = 2.1) -> None:
        self.shadow, self.tone, self.most_gamma = shadow, tone, most_gamma

    def transform(self, results: dict) -> dict:
        image = results["img"]
        if random.random() < self.shadow:
            noise = random.randn(*random.randint(3, 12, 2)).astype(np.float32)
            field = cv2.resize(noise, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            depth = ((field - random.uniform(0, 0.7)) * random.uniform(3, 25)).clip(0, 1) * random.uniform(0.35, 0.85)
            # The air still glows over a shadow, which leaves a dark car in it very little contrast.
            glow = (random.uniform(0, 45) * random.uniform(0.7, 1.3, (1, 1, 3))).astype(np.uint8)
            image = cv2.blendLinear(image, cv2.resize(glow, image.shape[1::-1]), 1 - depth, depth)
        if random.random() < self.tone:
            curve = np.linspace(0, 1, 256) ** (self.most_gamma ** random.uniform(-1, 1))
            haze = max(0.0, random.uniform(-0.8, 0.55))
            image = cv2.LUT(image, (255 * (curve * (1 - haze) + haze * random.uniform(0.5, 0.95))).astype(np.uint8))
        results["img"] = image
        return results


@TRANSFORMS.register_module()
class RandomOptics(BaseTransform):
    """Sharpening or blur, noise and harsh JPEG compression, each on its share of the crops."""

    def __init__(self, sharpen: float = 0.3, blur: float = 0.05, noise: float = 0.12, jpeg: float = 0.1) -> None:
        self.sharpen, self.blur, self.noise, self.jpeg = sharpen, blur, noise, jpeg

    def transform(self, results: dict) -> dict:
        image, draw = results["img"], random.random()
        if draw < self.sharpen + self.blur:
            amount = random.uniform(0.4, 2.2) if draw < self.sharpen else -random.uniform(0.4, 0.9)
            soft = cv2.GaussianBlur(image, (0, 0), random.uniform(0.7, 1.8))
            image = cv2.addWeighted(image, 1 + amount, soft, -amount, 0)
        if random.random() < self.noise:
            grain, strength = np.frombuffer(random.bytes(image.size), np.uint8), random.uniform(0.02, 0.12)
            image = cv2.addWeighted(image, 1, grain.reshape(image.shape), strength, -127.5 * strength)
        if random.random() < self.jpeg:
            image = _compressed(image, random.randint(22, 60))
        results["img"] = image
        return results


def _compressed(image: np.ndarray, quality: int) -> np.ndarray:
    _, saved = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))
