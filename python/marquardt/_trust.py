"""How far a model and its predictions can be trusted."""

import warnings
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _marquardt
from ._columns import Floats

Flags = tuple[NDArray[np.uint8], str] | None
"""Each row's place from 1 among the extension's flags, and a sentence on them; None if no row has any."""

_Result = TypeVar("_Result")


class ExtrapolationWarning(UserWarning):
    """Some rows are unlike those that the model was trained on. `flags(X)` says which."""


class Estimate(NamedTuple):
    """The error to expect on new data: each target's RMSE, or the share of wrong classes."""

    error: float | Floats
    linear_error: float | Floats
    """A linear model's, on the same rows."""
    rows: int
    method: str


class Influence(NamedTuple):
    """The inputs of a model, on some rows."""

    ranking: dict[str, float]
    """How far predictions move when that input alone is taken from another row, over how far when all are."""
    dependent: list[list[str]]
    """Sets of inputs that depend on each other exactly or nearly, so that their own slopes mean little."""


def estimate_of(model: _marquardt.Model) -> Estimate | None:
    """With plain numbers if there is one target."""
    found = model.estimate()
    if found is None:
        return None
    errors = np.array(found.errors, dtype=float)
    linear_errors = np.array(found.linear_errors, dtype=float)
    if len(errors) == 1:
        return Estimate(float(errors[0]), float(linear_errors[0]), found.rows, found.method)
    return Estimate(errors, linear_errors, found.rows, found.method)


def warn_of(result: _Result, flags: Flags) -> _Result:
    """Passes `result` on, with a warning to the caller of `predict` if any row is flagged."""
    if flags is not None:
        _, sentence = flags
        warnings.warn(f"{sentence}; flags(X) marks them", ExtrapolationWarning, stacklevel=4)
    return result
