"""What a job says on standard error while it runs."""

import sys
import time
from typing import Any

_QUIET_SECONDS = 1.0  # a job that is over by then never loads the bar
_LAYOUT = "{percentage:3.0f}%|{bar}| {n:.1f}/{total} images [{elapsed}<{remaining}]"


class Progress:
    def __init__(self, images: int) -> None:
        self._images, self._start = images, time.monotonic()
        self._bar: Any = None

    def reach(self, images: float) -> None:
        if self._bar is not None:
            self._bar.update(images - self._bar.n)
        elif time.monotonic() - self._start > _QUIET_SECONDS and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=self._images, initial=images, bar_format=_LAYOUT, leave=False)

    def say(self, message: str) -> None:
        message = message.encode(errors="backslashreplace").decode()
        if self._bar is None:
            print(message, file=sys.stderr, flush=True)
        else:
            self._bar.write(message, sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
