"""What a running fit reports."""

import sys
from collections.abc import Callable
from typing import NamedTuple

_BAR_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.1


class Progress(NamedTuple):
    """The state after one iteration, as a `callback` receives it. Iteration 0 is the start."""

    iteration: int
    max_iter: int
    loss: float
    validation_loss: float | None
    seconds: float


class Observer:
    """Passes each iteration to the user's callback, and draws a bar on standard error if asked."""

    def __init__(self, callback: Callable[[Progress], object] | None, *, verbose: bool) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback: must be a function or None, not {callback!r}")
        self._callback = callback
        self._verbose = verbose
        self._next_drawing = 0.0

    def __call__(
        self, iteration: int, max_iter: int, loss: float, held: float | None, seconds: float
    ) -> object:
        if self._verbose and seconds >= self._next_drawing:
            self._next_drawing = seconds + _SECONDS_BETWEEN_DRAWINGS
            bar = ("█" * (_BAR_WIDTH * iteration // max(max_iter, 1))).ljust(_BAR_WIDTH, "░")
            validation = "" if held is None else f", validation {held:.4g}"
            self._draw(f"{bar} iteration {iteration}, loss {loss:.4g}{validation}", end="")
        return self._callback and self._callback(Progress(iteration, max_iter, loss, held, seconds))

    def finish(self, summary: str) -> None:
        """Replace the bar by a last line."""
        if self._verbose:
            self._draw(summary, end="\n")

    @staticmethod
    def _draw(line: str, end: str) -> None:
        print("\r" + line.ljust(90), end=end, file=sys.stderr, flush=True)
