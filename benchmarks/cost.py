"""The cost of tables that are large in one way, and how well time limits and Ctrl-C are kept."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from contenders import timed
from policy import run_parts
from processes import added_megabytes
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from workloads import Array, friedman

from marquardt import NARX, MLPClassifier, MLPRegressor, _options

TEST_ROWS = 2000
Table = tuple[pd.DataFrame, Array]


def columns(rows: int, count: int) -> Table:
    random = np.random.default_rng(3)
    X = random.normal(size=(rows, count))
    return pd.DataFrame(X).add_prefix("x"), X[:, :5].sum(axis=1) + random.normal(0, 0.5, rows)


def levels(rows: int, count: int) -> Table:
    random = np.random.default_rng(3)
    level = np.arange(rows) % count
    x = random.normal(size=rows)
    y = x + random.normal(size=count)[level] + random.normal(0, 0.3, rows)
    return pd.DataFrame({"c": [f"L{index}" for index in level], "x": x}), y


def classes(rows: int, count: int) -> Table:
    random = np.random.default_rng(3)
    label = np.arange(rows) % count
    X = 1.5 * random.normal(size=(count, 10))[label] + random.normal(size=(rows, 10))
    return pd.DataFrame(X).add_prefix("x"), np.array([f"K{index}" for index in label])


def outputs(rows: int, count: int) -> Table:
    random = np.random.default_rng(3)
    X = random.random((rows, 3))
    t = np.linspace(0, 1, count)
    curves = X[:, :1] * np.exp(-3 * X[:, 1:2] * t) * np.cos(6 * t + X[:, 2:])
    return pd.DataFrame(X).add_prefix("x"), curves + random.normal(0, 0.01, curves.shape)


def tall(rows: int, count: int) -> Table:
    random = np.random.default_rng(3)
    X = random.random((rows, count))
    return pd.DataFrame(X).add_prefix("x"), friedman(*X.T) + random.normal(size=rows)


@dataclass(frozen=True)
class Case:
    make: Callable[[int, int], Table]
    rows: int
    count: int

    def __str__(self) -> str:
        large = "columns" if self.make is tall else self.make.__name__
        return f"{self.rows:,} rows, {self.count:,} {large}"

    def estimator(self, **settings: Any) -> Any:
        return (MLPClassifier if self.make is classes else MLPRegressor)(**settings)

    def measure(self, model: Any, spell_out: bool = False) -> tuple[float, float]:
        """The seconds of a fit, and its RMSE or log-loss on new rows."""
        X, y = self.make(self.rows + TEST_ROWS, self.count)
        if spell_out:
            X = pd.get_dummies(X, dtype=float)
        seconds = timed(partial(model.fit, X[: self.rows], y[: self.rows]))
        X, y = X[self.rows :], y[self.rows :]
        if self.make is classes:
            return seconds, log_loss(y, model.predict_proba(X), labels=model.classes_)
        return seconds, float(np.sqrt(np.mean((model.predict(X) - y) ** 2)))

    def linear_error(self) -> float:
        peer = LogisticRegression(max_iter=1000) if self.make is classes else RidgeCV(np.logspace(-3, 4, 15))
        return self.measure(peer, spell_out=True)[1]


LARGE = [
    Case(columns, 50, 2000),
    Case(columns, 500, 5000),
    Case(levels, 7500, 1500),
    Case(classes, 5000, 500),
    Case(outputs, 300, 500),
]
LIMITED: list[tuple[Case, dict[str, Any]]] = [
    (Case(tall, 5000, 10), {"max_time": 0.1}),
    (Case(tall, 5000, 10), {"max_time": 0.5}),
    (Case(tall, 20_000, 10), {"max_time": 2, "folds": 5}),
    (Case(tall, 2_000_000, 10), {"max_time": 3}),
    (Case(columns, 500, 5000), {"max_time": 2}),
    (Case(classes, 5000, 500), {"max_time": 2}),
    (Case(outputs, 300, 500), {"max_time": 1}),
    (Case(columns, 5000, 957), {"max_time": 2, "hidden_layer_sizes": (100,), "solver": "lm"}),
]


def default_fit(case: Case, policy: list[str]) -> tuple[float, float, float]:
    """Its seconds, its error, and the megabytes that it adds at its peak, with the table's."""
    warnings.simplefilter("ignore")
    _options.POLICY[:] = policy
    results: list[tuple[float, float]] = []
    memory = added_megabytes(lambda: results.append(case.measure(case.estimator())))
    return *results[0], memory


def sizes() -> None:
    print("| Table | Seconds | Added MB | Error | Ridge or logistic regression |\n" + "|---" * 5 + "|")
    for large in LARGE:
        for case in (Case(large.make, large.rows, large.count // 10), large):
            # A process of its own has a peak of its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
                seconds, error, memory = pool.submit(default_fit, case, _options.POLICY).result()
            cells = f"{seconds:.1f} | {memory:.0f} | {error:.3g} | {case.linear_error():.3g}"
            print(f"| {case} | {cells} |", flush=True)


def record() -> tuple[Array, Array]:
    random = np.random.default_rng(3)
    u = np.repeat(random.uniform(-1, 1, 4000), 5)
    y = np.zeros(len(u))
    for step in range(1, len(u)):
        y[step] = 0.8 * y[step - 1] + np.tanh(2 * u[step - 1])
    return u, y + random.normal(0, 0.02, len(u))


def limits() -> None:
    print("| Table | Options | Seconds | Error | Ridge or logistic regression |\n" + "|---" * 5 + "|")
    for case, settings in LIMITED:
        seconds, error = case.measure(case.estimator(**settings))
        options = ", ".join(f"`{name}={value}`" for name, value in settings.items())
        print(f"| {case} | {options} | {seconds:.2f} | {error:.3g} | {case.linear_error():.3g} |", flush=True)
    for lags in (3, 1000):
        seconds = timed(partial(NARX(lags, max_time=2).fit, *record()))
        print(f"| A series of 20,000 steps | `lags={lags}`, `max_time=2` | {seconds:.2f} | | |", flush=True)


def delay_of_interrupt(fit: Callable[[], object], after: float) -> float:
    """The seconds that a fit goes on for after Ctrl-C; 0 if it ended before."""
    timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    with contextlib.suppress(KeyboardInterrupt):
        timer.start()
        fit()
        timer.cancel()
    return max(time.perf_counter() - start - after, 0)


def interrupts() -> None:
    # A shell's background jobs ignore the signal otherwise.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    print("| Table | Longest wait after Ctrl-C, s |\n|---|---|")
    cases = [*LARGE, Case(tall, 5000, 10), Case(tall, 500_000, 10)]
    fits = {str(case): partial(case.estimator().fit, *case.make(case.rows, case.count)) for case in cases}
    fits["A series of 20,000 steps, 1,000 lags"] = partial(NARX(1000).fit, *record())
    for name, fit in fits.items():
        delays = [delay_of_interrupt(fit, after) for after in (0.3, 1, 2, 3.5)]
        print(f"| {name} | {max(delays):.2f} |", flush=True)


if __name__ == "__main__":
    run_parts(__doc__, {"sizes": sizes, "limits": limits, "interrupts": interrupts})
