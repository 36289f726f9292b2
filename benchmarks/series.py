"""Series models with default settings: the cascaded tanks, public series, and a long Duffing record."""

import os
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from contenders import timed
from policy import run_parts
from workloads import Array, NoData

from marquardt import NARX


def record(name: str) -> Array:
    if "MARQUARDT_DATA" not in os.environ:
        raise NoData("MARQUARDT_DATA is not set")
    return np.loadtxt(Path(os.environ["MARQUARDT_DATA"], "series", f"{name}.csv"), delimiter=",", skiprows=1)


def rmse(found: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((found - y) ** 2)))


def tanks() -> str:
    (u, y), (new_u, new_y) = record("cascaded_tanks_train").T, record("cascaded_tanks_test").T
    models = [NARX(random_state=seed) for seed in range(5)]
    seconds = statistics.median(timed(lambda: model.fit(u, y)) for model in models)  # noqa: B023
    errors = [rmse(model.simulate(new_u, new_y[:50])[50:], new_y[50:]) for model in models]
    result = f"median {statistics.median(errors):.3f}, worst {max(errors):.3f}; {seconds:.1f} s a fit"
    return f"Cascaded tanks: free-run RMSE on the test record, five seeds: {result}"


def against_linear(name: str, u: Array | None, y: Array) -> str:
    """On the last quarter, beside least squares on the same lags."""
    cut = 3 * len(y) // 4
    model = NARX().fit(None if u is None else u[:cut], y[:cut])
    linear = NARX(model.lags_, model.input_lags_ or "auto", hidden_layer_sizes=(), max_iter=0)
    linear.fit(None if u is None else u[:cut], y[:cut])
    start = cut - model.depth_
    ours, other = (each.errors(None if u is None else u[start:], y[start:]) for each in (model, linear))
    one_step = f"one step {ours.one_step:.3g} (linear {other.one_step:.3g}, naive {ours.naive_one_step:.3g})"
    free_run = f"free run {ours.free_run:.3g} (linear {other.free_run:.3g}, naive {ours.naive_free_run:.3g})"
    return f"{name}: RMSE on the last quarter: {one_step}; {free_run}"


def furnace() -> str:
    return against_linear("Gas furnace", *record("gas_furnace").T)


def sunspots() -> str:
    return against_linear("Sunspots", None, record("sunspots_yearly")[:, 1])


def dax() -> str:
    return against_linear("DAX", None, record("eustock")[:, 3])


def duffing_record(steps: int, seed: int) -> tuple[Array, Array]:
    """x″ + 0.5x′ + x + x³ = u, driven by smoothed noise, sampled every 0.2 with 0.2% of noise."""
    random, (x, v), y = np.random.default_rng(seed), (0.0, 0.0), []
    u = np.convolve(random.normal(0, 0.35, steps), np.hanning(9), "same")
    for force in u.tolist():
        y.append(x)
        for _ in range(10):
            v += 0.02 * (force - 0.5 * v - x - x**3)
            x += 0.02 * v
    return u, np.array(y) + random.normal(0, 0.002 * np.std(y), steps)


def duffing() -> str:
    (u, y), (new_u, new_y), model = duffing_record(100_000, 0), duffing_record(10_000, 1), NARX()
    seconds = timed(lambda: model.fit(u, y))
    share = rmse(model.simulate(new_u, new_y[:50]), new_y) / new_y.std()
    return f"Duffing oscillator, 100,000 steps: free-run error {share:.2%} of the spread; {seconds:.0f} s"


def report(case: Callable[[], str]) -> None:
    try:
        print(case(), flush=True)
    except NoData as reason:
        print(f"{case.__name__} is skipped: {reason}")


if __name__ == "__main__":
    cases = (tanks, furnace, sunspots, dax, duffing)
    run_parts(__doc__, {case.__name__: partial(report, case) for case in cases})
