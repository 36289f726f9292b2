"""Default fits of few rows: simulators beside kriging, noisy tables beside linear models, and curves."""

import contextlib
import io
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from contenders import timed
from policy import run_parts
from scipy.special import expit
from simulations import CURVES, HELD_OUT, STANDARD, Simulator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from workloads import Array

from marquardt import MLPClassifier, MLPRegressor

POINTS_PER_INPUT = [5, 10, 20]
NOISY_ROWS = [8, 15, 30, 100]
TEST_ROWS = 2000
CURVE_RUNS = 120
# Each truth of four standard normal inputs, and the noise that is added to a number.
TRUTHS: dict[str, tuple[Callable[[Array], Any], float]] = {
    "linear": (lambda X: X @ [1.0, -0.7, 0.5, 0.2], 0.5),
    "smooth": (lambda X: 2 * np.sin(1.5 * X[:, 0]) + 0.5 * X[:, 1] ** 2 - 0.5, 0.3),
    "pure noise": (lambda X: 0 * X[:, 0], 1.0),
}


def gaussian_process(X: Array, y: Array, new: Array) -> Any:
    """The likelier of two kernels. Without restarts, it often takes a smooth function for noise."""
    scaler = MinMaxScaler().fit(X)
    lengths = np.ones(X.shape[1])
    fits = [
        GaussianProcessRegressor(
            ConstantKernel() * kernel, alpha=1e-8, normalize_y=True, n_restarts_optimizer=4, random_state=0
        ).fit(scaler.transform(X), y)
        for kernel in (RBF(lengths, (1e-2, 1e3)), Matern(lengths, (1e-2, 1e3), nu=2.5))
    ]
    return max(fits, key=lambda fit: fit.log_marginal_likelihood_value_).predict(scaler.transform(new))


def kriging(X: Array, y: Array, new: Array) -> Any:
    from smt.surrogate_models import KRG

    model = KRG(print_global=False)
    model.set_training_values(X, y)
    with contextlib.redirect_stdout(io.StringIO()):
        model.train()
    return model.predict_values(new)[:, 0]


def ours(X: Array, y: Array, new: Array) -> Any:
    return MLPRegressor().fit(X, y).predict(new)


def rmse(predicted: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((predicted - truth) ** 2)))


def estimate(model: MLPRegressor | MLPClassifier) -> float:
    assert model.estimate_ is not None
    return float(model.estimate_.error)


def median_error(method: Callable[..., Any], simulator: Simulator, points: int) -> float:
    new, truth = simulator.test(TEST_ROWS)
    designs = [simulator.design(points * len(simulator.ranges), seed) for seed in range(3)]
    return statistics.median(rmse(method(X, y, new), truth) for X, y in designs) / float(truth.std())


def simulators(chosen: dict[str, Simulator]) -> None:
    methods = {"Marquardt": ours, "Gaussian process": gaussian_process, "SMT kriging": kriging}
    print(f"| Simulator (inputs) | {' | '.join(methods)} |\n|---|---|---|---|")
    rows = []
    for name, simulator in chosen.items():
        errors = [
            [median_error(method, simulator, points) for points in POINTS_PER_INPUT]
            for method in methods.values()
        ]
        cells = " | ".join(", ".join(f"{error:.2g}" for error in of_method) for of_method in errors)
        print(f"| {name} ({len(simulator.ranges)}) | {cells} |", flush=True)
        rows.append(errors)
    ratios = np.array(rows) / np.array(rows)[:, 1:2]
    means = " | ".join(f"{mean:.2f}" for mean in np.exp(np.log(ratios).mean(axis=(0, 2))))
    worst = " | ".join(f"{ratio:.2f}" for ratio in ratios.max(axis=(0, 2)))
    print(f"| Over the Gaussian process's: geometric mean | {means} |\n| The same, at worst | {worst} |")


def noisy_numbers(truth: str, rows: int, seed: int) -> list[float]:
    """Our error, ridge's, our estimate over our error, and the share of new rows in our intervals."""
    function, noise = TRUTHS[truth]
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + TEST_ROWS, 4))
    y = function(X) + noise * random.normal(size=len(X))
    model = MLPRegressor().fit(X[:rows], y[:rows])
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 3, 25))).fit(X[:rows], y[:rows])
    error, peer = (rmse(fit.predict(X[rows:]), y[rows:]) for fit in (model, ridge))
    lower, upper = model.predict_interval(X[rows:], 0.95)
    return [
        error,
        peer,
        estimate(model) / error,
        np.mean((lower <= y[rows:]) & (y[rows:] <= upper)),
    ]


def noisy_classes(truth: str, rows: int, seed: int) -> list[float]:
    """Our log-loss, logistic regression's, and our estimate of the share that is wrong over that share."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + TEST_ROWS, 4))
    y = random.random(len(X)) < expit(2 * TRUTHS[truth][0](X))
    while len(set(y[:rows])) < 2:
        X, y = np.roll(X, 1, axis=0), np.roll(y, 1)
    model = MLPClassifier().fit(X[:rows], y[:rows])
    logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[:rows], y[:rows])
    error, peer = (log_loss(y[rows:], fit.predict_proba(X[rows:])) for fit in (model, logistic))
    return [error, peer, estimate(model) / (1 - model.score(X[rows:], y[rows:]))]


def noisy(seeds: int = 20) -> None:
    print("| Truth | Rows | Error over ridge's | Estimate over error | 95% intervals hold ", end="")
    print("| Classes: log-loss over logistic regression's | Estimate over error |\n" + "|---" * 7 + "|")
    for truth in TRUTHS:
        for rows in NOISY_ROWS:
            error, peer, estimate, held = np.transpose(
                [noisy_numbers(truth, rows, seed) for seed in range(seeds)]
            )
            cells = f"{error.mean() / peer.mean():.2f} | {np.median(estimate):.2f} | {held.mean():.1%}"
            error, peer, estimate = np.transpose([noisy_classes(truth, rows, seed) for seed in range(seeds)])
            cells += f" | {error.mean() / peer.mean():.2f} | {np.median(estimate):.2f}"
            print(f"| {truth} | {rows} | {cells} |", flush=True)


def curves() -> None:
    """The median RMSE of three designs."""
    print("| Curve (inputs) | Marquardt | Gaussian process |\n|---|---|---|")
    for name, curve in CURVES.items():
        new, truth = curve.test(TEST_ROWS)
        designs = [curve.design(CURVE_RUNS, seed) for seed in range(3)]
        errors = [
            statistics.median(rmse(method(X, Y, new), truth) for X, Y in designs)
            for method in (ours, gaussian_process)
        ]
        print(f"| {name} ({len(curve.ranges)}) | {errors[0]:.3g} | {errors[1]:.3g} |", flush=True)


def fit_times() -> None:
    for rows in (30, 100, 300):
        seconds = [timed(partial(MLPRegressor().fit, *each.design(rows, 0))) for each in STANDARD.values()]
        usual = statistics.median(seconds)
        print(f"{rows} rows take {usual:.2f} s in the median, and at most {max(seconds):.2f} s.")


PARTS: dict[str, Callable[[], None]] = {
    "simulators": lambda: simulators(STANDARD),
    "held-out": lambda: simulators(HELD_OUT),
    "noisy": noisy,
    "curves": curves,
    "times": fit_times,
}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)
