"""The experiments of Tio (1996), and a test of Barnard and Cole (1989): data, networks and settings."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from workloads import Array, Data, table

from marquardt import MLPClassifier, MLPRegressor, Run, compare

Runs = dict[str, list[Run]]
"""Each solver's runs, over all its networks, settings and seeds."""
Entry = tuple[str, int, dict[str, Any]]
"""A solver, a number of hidden units, and the solver's settings."""

BATCH = ["marquardt", "levenberg", "cg-le", "scg"]
# From the thesis's loosest goal down to what a straight line reaches on the DAX, which is 1.507e-4.
DAX_GOALS = [4e-4, 3e-4, 2.5e-4, 2e-4, 1.8e-4, 1.7e-4, 1.6e-4, 1.55e-4]
# About the lowest error that the smallest waveform network reaches from most starts.
WAVEFORM_GOAL = 8e-3
CUTOFF_GOALS = [4e-3, 4e-4, 4e-5]

_SHARED: dict[str, Any] = {"tol": 0, "max_iter": 1_000_000, "n_jobs": 1}
_TIO = {"output_activation": "half-logistic", "start_range": 0.5, "unscaled": True}
_ONE_OUTPUT = _TIO | {"class_coding": "one-output"}
# The listing waits for 1 to 4 rises in the validation error, and looks only every 50 passes in descent.
_PATIENCE = {
    "marquardt": 1,
    "levenberg": 1,
    "cg-le": 4,
    "scg": 4,
    "incremental-levenberg": 2,
    "steepest-descent": 100,
    "incremental-descent": 200,
}
_BARNARD = {"class_coding": "cutoff", "first_biases_only": True, "start_range": 3, "start_by_fan_in": True}


def lymphography(seeds: int, patience: int | None = None) -> Runs:
    """Stops on the validation rows, by default with the listing's patience. The settings are Table 4.3's."""
    training, (X_val, y_val), (X_test, y_test) = _split("lymphography", 108, 24, 14)
    momenta, rates = (0.1, 0.5, 0.9), (0.1, 0.2, 0.5)
    grids: dict[str, list[dict[str, Any]]] = {
        **{solver: [{}] for solver in BATCH},
        "incremental-levenberg": [_forgetting(p0, f) for p0 in (1, 1e3, 1e5) for f in (0.88, 0.92, 0.95)],
        "steepest-descent": [{"momentum": m} for m in momenta],
        "incremental-descent": [{"momentum": m, "learning_rate_init": r} for m in momenta for r in rates],
    }
    entries = [
        (solver, units, each | {"n_iter_no_change": patience or _PATIENCE[solver]})
        for solver, grid in grids.items()
        for units in (2, 3)
        for each in grid
    ]
    model = MLPClassifier(activation="half-logistic", classic=_ONE_OUTPUT, max_time=1)
    return _run(model, training, entries, seeds=seeds, X_val=X_val, y_val=y_val, X_test=X_test, y_test=y_test)


def waveform(seeds: int, goal: float | None = None) -> Runs:
    """Stops once every training row is correct, or at the goal. The settings are those of Table A-8."""
    training, _, (X_test, y_test) = _split("waveform", 188, 187, 125)
    entries: list[Entry] = [(solver, units, {}) for solver in BATCH for units in (2, 3, 5)]
    cells = [(2, 1, 0.88), (2, 1e3, 0.88), (2, 1e5, 0.88), (2, 1e3, 0.95)]
    cells += [(units, 1e3, 0.92) for units in (2, 3, 5)]
    entries += [("incremental-levenberg", units, _forgetting(p0, f)) for units, p0, f in cells]
    model = MLPClassifier(
        activation="half-logistic", classic=_ONE_OUTPUT | {"until_correct": True}, goal=goal, max_time=0.2
    )
    return _run(model, training, entries, seeds=seeds, X_test=X_test, y_test=y_test)


def dax(seeds: int) -> Runs:
    """Stops at the tightest goal. The settings are those of Table A-13."""
    entries: list[Entry] = [(solver, units, {}) for solver in BATCH for units in (6, 9, 12, 24)]
    entries += [("incremental-levenberg", units, _forgetting(1e3, 0.88)) for units in (6, 9)]
    return _run(_dax_model(), _dax_rows(), entries, seeds=seeds)


def powell_and_bfgs(seeds: int) -> dict[str, tuple[Runs, list[float]]]:
    """For each problem, the two solvers' runs and the goals to judge them at."""

    def both(model: MLPClassifier | MLPRegressor, data: Data, units: int) -> Runs:
        # A budget of iterations, unlike one of time, gives the same counts on every rerun.
        budget = {"max_iter": 3000, "max_time": None}
        return _run(model, data, [("cg-powell", units, budget), ("bfgs", units, budget)], seeds=seeds)

    model = MLPClassifier(activation="logistic", classic=_BARNARD, goal=CUTOFF_GOALS[-1])
    xor = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array([0, 1, 1, 0])
    problems = {"XOR": xor} | {
        name: _split(name, rows)[0]
        for name, rows in [("lymphography", 108), ("waveform", 188), ("sonar", 208)]
    }
    found = {name: (both(model, data, 5), CUTOFF_GOALS) for name, data in problems.items()}
    return found | {"DAX": (both(_dax_model(), _dax_rows(), 6), [DAX_GOALS[index] for index in (0, 3, -1)])}


def _run(model: MLPClassifier | MLPRegressor, data: Data, entries: Iterable[Entry], **given: Any) -> Runs:
    runs: Runs = defaultdict(list)
    for solver, units, settings in entries:
        estimator = type(model)(**model.get_params() | _SHARED | settings)
        (trial,) = compare(estimator, *data, solvers=solver, hidden_layer_sizes=[units], **given)
        runs[solver] += trial.runs
    return runs


def _forgetting(p0: float, factor: float) -> dict[str, Any]:
    return {"p0": p0, "forgetting_factor": factor}


def _split(name: str, *counts: int) -> list[Data]:
    """A table's first rows, in consecutive parts of these sizes."""
    X, y = table(name)()
    ends = np.cumsum(counts)
    return list(zip(np.split(X.astype(float), ends)[:-1], np.split(y, ends)[:-1], strict=True))


def _dax_model() -> MLPRegressor:
    return MLPRegressor(activation="half-logistic", classic=_TIO, goal=DAX_GOALS[-1], max_time=1)


def _dax_rows() -> Data:
    """A thousand closes with the two before each, scaled to the thesis's range of 0.2 to 0.8."""
    closes: Array = table("../series/eustock")()[1][:1002].astype(float)
    closes = 0.2 + 0.6 * (closes - closes.min()) / np.ptp(closes)
    return np.column_stack([closes[:-2], closes[1:-1]]), closes[2:]
