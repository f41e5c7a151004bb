"""Timing, scoring and printing, for all sections."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mmaerial.evaluation.results import Evaluation
from mmaerial.formats import LabelSet, table
from mmaerial.rasters import image_size

MMAERIAL = Path(sys.executable).with_name("mmaerial")

# A small go-between, as a child's peak memory starts from that of the process that forked it.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    lines: list[str]

    @property
    def vehicles(self) -> int:
        """The total that `mmaerial detect` printed."""
        return sum(int(line.rpartition(" ")[2]) for line in self.lines if "-vehicle: " in line)

    @property
    def report(self) -> Any:
        """The JSON on the last line that it printed."""
        return json.loads(self.lines[-1])


def run_process(*command: object, repeats: int = 1) -> Run:
    """The run with the median time."""
    # Installed packages have their bytecode, so let a checkout keep its own.
    runs, env = [], {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _WATCHER, *map(str, command)], capture_output=True, text=True, env=env
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
        *lines, figures = done.stdout.splitlines()
        seconds, megabytes = map(float, figures.split())
        runs.append(Run(seconds, megabytes, lines))
    return sorted(runs)[len(runs) // 2]


def warm_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one call that is not counted."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def megapixels(image: Path) -> float:
    width, height = image_size(image)
    return width * height / 1e6


def car_ap(results: Path, labels: LabelSet, rename: Mapping[str, str] | None = None) -> float:
    """AP50 of the first class, in its area form."""
    evaluation = Evaluation.of(results.name, table.read(results), labels, rename=rename)
    return evaluation.figures["classes"][labels.classes[0]]["ap_area"]


def header(*titles: str) -> None:
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    texts = (f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}" for cell in cells if isinstance(cell, float))
    print("|", " | ".join(next(texts) if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
