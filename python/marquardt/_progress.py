"""What a running fit reports."""

import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.exceptions import ConvergenceWarning

from . import _marquardt

_BAR_WIDTH = 30
_SECONDS_BETWEEN_DRAWINGS = 0.1


class Progress(NamedTuple):
    """The state after one iteration, as a `callback` receives it. Iteration 0 is the start."""

    iteration: int
    loss: float
    validation_loss: float | None
    seconds: float
    network: int
    """Tells apart the networks of a fit, which train side by side and each count their own iterations."""
    done: float
    """Roughly what share of the whole fit is done. It may end sooner."""


class Observer:
    """Passes each iteration to the user's callback, and draws a bar on standard error if asked."""

    def __init__(self, callback: Callable[[Progress], object] | None, *, verbose: bool) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback: must be a function or None, not {callback!r}")
        self._callback = callback
        self._verbose = verbose
        self._next_drawing = 0.0

    @property
    def is_needed(self) -> bool:
        """Whether it has anything to do."""
        return self._verbose or self._callback is not None

    def __call__(self, *fields: Any) -> object:
        state = Progress(*fields)
        if self._verbose and state.seconds >= self._next_drawing:
            self._next_drawing = state.seconds + _SECONDS_BETWEEN_DRAWINGS
            bar = ("█" * int(_BAR_WIDTH * state.done)).ljust(_BAR_WIDTH, "░")
            validation = "" if state.validation_loss is None else f", validation {state.validation_loss:.4g}"
            self._draw(f"{bar} iteration {state.iteration}, loss {state.loss:.4g}{validation}", end="")
        return self._callback and self._callback(state)

    def announce(self, overview: str) -> None:
        """Say how the columns were understood."""
        if self._verbose:
            print(overview, end="", file=sys.stderr)

    def finish(self, training: _marquardt.Training) -> None:
        """Replace the bar by a last line."""
        if self._verbose:
            summary = f"{training.solver}, {training.iterations} iterations, loss {training.loss:.4g}"
            self._draw(f"{summary}; {training.stop}", end="\n")

    @staticmethod
    def _draw(line: str, end: str) -> None:
        print("\r" + line.ljust(90), end=end, file=sys.stderr, flush=True)


def warn_if_unfinished(training: _marquardt.Training, has_limit: bool) -> None:
    """Warn the caller of `fit` if training diverged, or met a limit that the caller gave."""
    if training.stop_reason == "diverged":
        warnings.warn(f"Training {training.stop}", ConvergenceWarning, stacklevel=3)
    if training.is_out_of_budget and has_limit:
        message = f"Training {training.stop} before it converged; allow it more"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
