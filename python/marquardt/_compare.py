"""Solvers side by side, from the same starting weights."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from . import _arrays, _marquardt, _options
from ._base import BaseMLP
from ._columns import Floats


class Run(NamedTuple):
    """One fit of a comparison. A score is the accuracy, or the root mean squared error over all targets."""

    seed: int
    seconds: float
    iterations: int
    evaluations: int
    stop_reason: str
    reached: bool | None
    training_score: float
    test_score: float | None
    curve: Floats
    """A row of seconds and training loss for the start and for each iteration."""


class Trial(NamedTuple):
    """One solver on one network. The figures are means over its runs, and None where there is no figure."""

    solver: str
    hidden_layer_sizes: tuple[int, ...]
    seconds: float | None
    iterations: float | None
    evaluations: float | None
    reached: float | None
    """The share of runs that reached the goal."""
    training_score: float | None
    test_score: float | None
    speed: float | None
    """How many times as fast as the slowest solver on this network; with a goal, by time for each success."""
    note: str | None
    """Why it could not run."""
    runs: list[Run]


def compare(
    estimator: BaseMLP,
    X: Any,
    y: Any,
    *,
    solvers: Iterable[str] | str = (),
    hidden_layer_sizes: Iterable[Sequence[int] | int] = (),
    seeds: int | None = None,
    sample_weight: Any = None,
    X_val: Any = None,
    y_val: Any = None,
    X_test: Any = None,
    y_test: Any = None,
) -> list[Trial]:
    """Train with each solver on each network, from the same starting weights.

    Parameters
    ----------
    estimator : MLPRegressor or MLPClassifier
        Gives the task and the settings that all runs share, such as the goal; it is not changed.
        An `alpha` of "auto" is 0 here. Its `solver`, `verbose` and `callback` are not used.
        `loss`, `log_target` and `n_networks` hold for every run; inputs are never transformed.
    X, y, sample_weight, X_val, y_val
        As for `fit`.
    solvers : names, optional
        By default all but "auto".
    hidden_layer_sizes : list, optional
        An entry for each network, such as `[10, (20, 20)]`. By default the estimator's, or else 10 units.
    seeds : int, default=3
        Runs of each solver on each network, counting up from the estimator's `random_state`.
    X_test, y_test : optional
        Rows to score each run on.

    Returns
    -------
    list of Trial
        By network, and then by solver. `pandas.DataFrame` makes a table of it.
    """
    if not isinstance(estimator, BaseMLP):
        raise TypeError(
            f"estimator: must be an MLPRegressor or MLPClassifier, not {type(estimator).__name__}"
        )
    if (X_test is None) != (y_test is None):
        raise ValueError("X_test and y_test go together; give both")
    model = clone(estimator)
    rows, validation, options = model._problem(X, y, sample_weight, X_val, y_val, reset=True)
    test = None
    if X_test is not None:
        test = model._rows(_arrays.inputs(model, X_test, reset=False), y_test, reset=False)
    # A fit passes on only its own solver's settings; here each solver takes what it has a use for.
    options["settings"] = {setting: getattr(model, name) for name, setting in _options.SETTINGS.items()}
    names = [solvers] if isinstance(solvers, str) else solvers
    study: dict[str, Any] = {
        "solvers": [None if name == "auto" else name for name in names],
        "hidden_layer_sizes": [
            [sizes] if isinstance(sizes, numbers.Integral) else sizes for sizes in hidden_layer_sizes
        ],
    }
    if seeds is not None:
        study["seeds"] = seeds
    trials = _marquardt.compare(
        rows,
        validation,
        test,
        _options.to_json(study),
        _options.to_json(options),
        _options.threads(model.n_jobs),
    )
    return [_trial(fields) for fields in trials]


def _trial(fields: dict[str, Any]) -> Trial:
    fields["hidden_layer_sizes"] = tuple(fields["hidden_layer_sizes"])
    fields["runs"] = [_run(run) for run in fields["runs"]]
    return Trial(**fields)


def _run(fields: dict[str, Any]) -> Run:
    fields |= {"stop_reason": fields["stop"]["reason"], "curve": np.array(fields["curve"], dtype=float)}
    return Run(*(fields[name] for name in Run._fields))
