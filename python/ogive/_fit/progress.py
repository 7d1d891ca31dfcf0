"""Tells the user how far a fit has come."""

import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from .. import _native

QUIET_SECONDS = 2.0
"""A fit that ends sooner shows no bar."""


@dataclass(frozen=True)
class Progress:
    """How far a fit has come."""

    finished: int
    """The responses that are finished."""
    responses: int
    passes: int
    """The passes over the rows so far, each for one group of responses."""


class Reporter:
    def __init__(self, progress: bool | Callable[[Progress], object], responses: int) -> None:
        self._progress, self._responses, self._start = progress, responses, time.monotonic()
        self._counts = 0, 0
        self._bar: _native.Bar | None = None

    def __call__(self, finished: int, passes: int) -> None:
        self._counts = finished, passes
        if callable(self._progress):
            self._progress(Progress(finished, self._responses, passes))
        elif self._progress and (seconds := time.monotonic() - self._start) >= QUIET_SECONDS:
            if self._bar is None:
                self._bar = _native.Bar(self._responses, seconds, min(shutil.get_terminal_size().columns, 80) - 1)
            _write(self._bar.show(finished, passes))

    def next_part(self) -> Callable[[int, int], None]:
        """Takes the counts of a fit of further responses."""
        before = self._counts
        return lambda finished, passes: self(before[0] + finished, before[1] + passes)

    def close(self) -> None:
        if self._bar is not None:
            _write(self._bar.clear())


def _write(text: str) -> None:
    if text and sys.stderr is not None:
        print(text, end="", file=sys.stderr, flush=True)
