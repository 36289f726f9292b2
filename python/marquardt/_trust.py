"""How far a model and its predictions can be trusted."""

import warnings
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._columns import Floats

Doubts = tuple[NDArray[np.uint8], str] | None
"""Each row's place from 1 among the extension's doubts, and a sentence on them; None if no row has any."""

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
    """Sets of inputs that depend exactly on each other, so that their separate influences mean nothing."""


def estimate_of(fields: dict[str, Any] | None, method: str | None) -> Estimate | None:
    """From a model's description."""
    if fields is None or method is None:
        return None
    own, linear = (np.array(fields[name], dtype=float) for name in ("errors", "linear"))
    if len(own) == 1:
        return Estimate(float(own[0]), float(linear[0]), fields["rows"], method)
    return Estimate(own, linear, fields["rows"], method)


def warn_of(result: _Result, doubts: Doubts) -> _Result:
    """Passes `result` on, with a warning to the caller of `predict` if any row is doubted."""
    if doubts is not None:
        warnings.warn(f"{doubts[1]}; flags(X) marks them", ExtrapolationWarning, stacklevel=4)
    return result
