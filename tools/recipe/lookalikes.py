"""Made-up pictures that hold no vehicle, but rows of small things of a vehicle's shape."""

import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy import random
from PIL import Image, ImageDraw, ImageFont

from tools.benchmarks.validation import pixels_of
from tools.recipe.sprites import paint

_SIDE = 320
_LETTERS = list(string.ascii_lowercase * 3 + string.ascii_uppercase + string.digits * 2 + " " * 22 + ".,-()[]&%")


def lookalike(grounds: Sequence[Path]) -> np.ndarray:
    """``grounds`` are tiles with no vehicle."""

    def ground() -> np.ndarray:
        return cv2.resize(pixels_of(grounds[random.randint(len(grounds))]), (_SIDE, _SIDE))

    draw = random.random()
    if draw < 0.45:
        return _page()
    if draw < 0.7:  # as a camera sees the ground when it looks towards the horizon
        rows = np.vstack([ground() for _ in range(random.randint(2, 5))])
        return cv2.resize(rows, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return _panels(ground())


@cache
def _fonts() -> list[Path]:
    folder = Path(matplotlib.get_data_path(), "fonts/ttf")
    found = [*folder.glob("DejaVu*"), *folder.glob("STIXGeneral*"), folder / "cmr10.ttf", folder / "cmtt10.ttf"]
    return sorted(path for path in found if "Display" not in path.name)


def _page() -> np.ndarray:
    paper, ink = (np.full(3, 248), np.full(3, 20)) if random.random() < 0.7 else (paint(), paint())
    page, height = np.full((2 * _SIDE, 2 * _SIDE, 3), paper, np.uint8), int(12 * 7 ** random.random())
    is_stroked, font = random.random() < 0.3, random.randint(len(_fonts()))
    canvas, face = Image.fromarray(page), ImageFont.truetype(_fonts()[font], height)
    for y in range(0, 2 * _SIDE, round(height * random.uniform(1.1, 2))):
        text, colour = "".join(random.choice(_LETTERS, random.randint(30, 140))), tuple(map(int, ink))
        if is_stroked:
            cv2.putText(page, text, (5, y), font % 8, height / 28, colour, 1 + height // 20, cv2.LINE_AA)
        else:
            ImageDraw.Draw(canvas).text((5, y), text, colour, face)
    return cv2.resize(page if is_stroked else np.asarray(canvas), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _panels(ground: np.ndarray) -> np.ndarray:
    """Blocks with a grid of like panels on them: windows in a wall, hatches on a barge, solar cells on a roof."""
    picture = ground.astype(np.float32)
    for _ in range(random.randint(2, 6)):
        size = np.round(random.uniform(6, 30) * random.permutation([1, random.uniform(0.35, 1)])).astype(int)
        pitch, counts = size + random.randint(1, 12, 2), random.permutation([random.randint(1, 7), 8])
        corner, wall, panel = random.randint(-40, _SIDE - 40, 2), paint(), paint()
        cv2.rectangle(picture, (corner - 4).tolist(), (corner + pitch * counts).tolist(), wall.tolist(), -1)
        for start in corner + np.array(list(np.ndindex(*counts))) * pitch:
            cv2.rectangle(
                picture, start.tolist(), (start + size).tolist(), (panel * random.normal(1, 0.08)).tolist(), -1
            )
            cv2.rectangle(picture, start.tolist(), (start + size).tolist(), (wall * 0.6).tolist(), 1)
    stained = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.5, 1.2)) * 0.85 + 0.15 * ground
    return stained.clip(0, 255).astype(np.uint8)
