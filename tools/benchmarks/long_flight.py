"""A flight of 2,000 photos: the share of the run that matching takes, and its memory"""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

_PHOTO = (1024, 768)
_LINES, _PHOTOS_IN_LINE = 40, 50


def run(options: Namespace, scratch: Path) -> None:
    # Imported here, so that the timed process holds only what the command does.
    import numpy as np

    from tools.benchmarks.flights import GSD, ground_of
    from tools.benchmarks.inputs import large_scenes
    from tools.benchmarks.measure import header, row, run_process
    from tools.benchmarks.simulation import lawnmower

    ground, random = ground_of(large_scenes(options.data)[0]), np.random.default_rng(0)
    width, height = _PHOTO
    # The ground is the scene, over and over. Cutting photos from it is many times as fast as warping them.
    endless = np.pad(ground.picture, ((0, height), (0, width), (0, 0)), "wrap")
    extent = (width * GSD * (0.8 + (_LINES - 1.01) / 4), height * GSD * (0.8 + (_PHOTOS_IN_LINE - 1.01) / 4))
    photos = []
    for number, shot in enumerate(lawnmower(extent, GSD, _PHOTO)):
        corner = np.round([-shot.north / GSD - height / 2, shot.east / GSD - width / 2]).astype(int)
        top, left = corner % ground.picture.shape[:2]
        photo = np.rot90(endless[top : top + height, left : left + width], round(shot.yaw / 90))
        photos.append(shot.as_tagged(random).save(scratch / f"{number:04}.jpg", photo, ground))

    header("Photos", "Seconds", "Each photo, ms", "Matching, ms", "Share", "Features, read ahead, ms", "Peak MB")
    for count in (len(photos) // 4, len(photos)):
        out = scratch / f"{count}.gpkg"
        job = run_process(sys.executable, "-m", __name__, "detect", *photos[:count], "--out", out)
        matching, features = job.report
        share = f"{matching / job.seconds:.0%}"
        each = 1000 / count
        row(count, job.seconds, job.seconds * each, matching * each, share, features * each, job.megabytes)


def _timed_command() -> None:
    """The command, followed by the seconds that it spent on alignment and identity, and on tags and features."""
    from mmaerial.cli import main
    from mmaerial.surveys import survey, views

    aligning: list[float] = []
    viewing: list[float] = []

    def timed(function: Callable, spent: list[float]) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **keywords)
            spent.append(time.perf_counter() - start)
            return result

        return call

    views.view_of, survey.survey = timed(views.view_of, viewing), timed(survey.survey, aligning)
    status = main(sys.argv[1:])
    assert aligning and viewing, "the command took its functions before they were wrapped"
    print(json.dumps([sum(aligning), sum(viewing)]))
    sys.exit(status)


if __name__ == "__main__":
    _timed_command()
