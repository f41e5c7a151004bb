"""Small pictures of an image, by which it is compared with others."""

import cv2
import numpy as np

from mmaerial.rasters.raster import Raster, reduction_step

THUMBNAIL_SIDE = 400  # of a drone photo, in which a car is then 10 to 40 pixels long
CORNER = np.dtype([("pixel", "<f4", 2), ("descriptor", "u1", 32)])
_CORNERS = 300


def grey_thumbnail(raster: Raster, side: int) -> np.ndarray:
    scale = side / max(raster.width, raster.height)
    small = raster.reduced(reduction_step(scale))
    grey = cv2.cvtColor(small.read_all().pixels, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (max(1, round(raster.width * scale)), max(1, round(raster.height * scale))))


def corners_in(thumbnail: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """ORB features, the strongest first, as ``CORNER`` records in the pixels of a photo of this width and height."""
    # Neighbours are taken from about one height, so one level of the pyramid is enough.
    orb = cv2.ORB.create(_CORNERS, nlevels=1, edgeThreshold=16, fastThreshold=12)
    keypoints, descriptors = orb.detectAndCompute(thumbnail, None)  # type: ignore[call-overload]
    corners = np.zeros(len(keypoints), CORNER)
    if keypoints:
        corners["pixel"] = (np.array(cv2.KeyPoint.convert(keypoints)) + 0.5) * size / thumbnail.shape[::-1]
        corners["descriptor"] = descriptors
    return corners[np.argsort([-keypoint.response for keypoint in keypoints], kind="stable")]
