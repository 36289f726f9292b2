"""Test error with default settings, beside scikit-learn's MLP and CatBoost on the same splits."""

import argparse
import statistics
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sklearn.neural_network
from contenders import timed
from policy import parse_with_policy
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from workloads import Array, Data, NoData, friedman, ishigami, sampled, table

import marquardt


@dataclass(frozen=True)
class Case:
    name: str
    source: Callable[[], Data]
    splits: int
    classify: bool = False


def one_target(name: str, targets: int, column: int) -> Callable[[], Data]:
    """One of a table's targets, without the others."""

    def read() -> Data:
        X, y = table(name, targets)()
        return X, y[:, column]

    return read


def with_noise_columns() -> Data:
    X, y = table("kin8nm")()
    return np.column_stack([X.astype(float), np.random.default_rng(0).normal(size=(len(X), 20))]), y


def complete_rows() -> Data:
    X, y = table("auto_mpg")()
    complete = (X != "").all(axis=1)
    return X[complete], y[complete]


STANDARD = [
    Case("yacht", table("yacht"), 5),
    Case("energy", one_target("energy", 2, 0), 5),
    Case("concrete", table("concrete"), 5),
    Case("wine_quality_red", table("wine_quality_red"), 5),
    Case("kin8nm", table("kin8nm"), 1),
    Case("kin8nm+noise", with_noise_columns, 1),
    Case("power_plant", table("power_plant"), 1),
    Case("naval", one_target("naval", 2, 1), 1),
    Case("protein", table("protein"), 1),
    Case("lymphography", table("lymphography"), 20, classify=True),
    Case("sonar", table("sonar"), 20, classify=True),
    Case("waveform", table("waveform"), 5, classify=True),
    Case("pendigits", table("pendigits"), 2, classify=True),
    Case("letter", table("letter"), 1, classify=True),
]

# These show whether the defaults carry over. Never tune on them.
HELD_OUT = [
    Case("auto_mpg", complete_rows, 5),
    Case("diabetes", partial(load_diabetes, return_X_y=True), 5),
    Case("energy-cooling", one_target("energy", 2, 1), 3),
    Case("friedman", sampled(friedman, 2000, 10, 0, 1, noise=1), 1),
    Case("ishigami", sampled(ishigami, 600, 3, -np.pi, np.pi), 1),
    Case("breast_cancer", partial(load_breast_cancer, return_X_y=True), 5, classify=True),
    Case("digits", partial(load_digits, return_X_y=True), 2, classify=True),
]


def scikit_learn(case: Case, solver: str) -> Any:
    kind = sklearn.neural_network.MLPClassifier if case.classify else sklearn.neural_network.MLPRegressor
    model = make_pipeline(StandardScaler(), kind(solver=solver, random_state=0))
    return model if case.classify else TransformedTargetRegressor(model, transformer=StandardScaler())


def catboost(case: Case) -> Any:
    import catboost

    kind = catboost.CatBoostClassifier if case.classify else catboost.CatBoostRegressor
    return kind(verbose=False, allow_writing_files=False)


def measure(make: Callable[[], Any], case: Case, X: Array, y: Array) -> tuple[float, float]:
    """The mean RMSE or percentage wrong, and the mean seconds of a fit. Each split tests on a tenth."""
    errors, times = [], []
    for split in range(case.splits):
        train, test = np.split(np.random.default_rng(split).permutation(len(X)), [round(0.9 * len(X))])
        model = make()
        times.append(timed(partial(model.fit, X[train], y[train])))
        found = model.predict(X[test]).ravel()
        errors.append(
            100 * np.mean(found != y[test]) if case.classify else np.sqrt(np.mean((found - y[test]) ** 2))
        )
    return statistics.fmean(errors), statistics.fmean(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="names of tables; by default the standard ones")
    parser.add_argument("--held-out", action="store_true", help="run the tables that nothing was tuned on")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parse_with_policy(parser)
    warnings.simplefilter("ignore", marquardt.ExtrapolationWarning)
    print(
        "| Table | Rows | Marquardt | Its fit, s | scikit-learn MLP | CatBoost |\n|---|---|---|---|---|---|"
    )
    chosen = [case for case in STANDARD + HELD_OUT if case.name in arguments.cases]
    for case in chosen or (HELD_OUT if arguments.held_out else STANDARD):
        try:
            X, y = case.source()
        except NoData as reason:
            print(f"| {case.name} | skipped: {reason} | | | | |")
            continue
        X, y = X.astype(float), np.unique(y, return_inverse=True)[1] if case.classify else y.astype(float)
        error, seconds = measure(
            marquardt.MLPClassifier if case.classify else marquardt.MLPRegressor, case, X, y
        )
        peers = "|"
        if not arguments.no_peers:
            better = min(
                measure(partial(scikit_learn, case, solver), case, X, y)[0] for solver in ("adam", "lbfgs")
            )
            peers = f"{better:.3g} | {measure(partial(catboost, case), case, X, y)[0]:.3g}"
        print(f"| {case.name} | {len(X)} | {error:.3g} | {seconds:.1f} | {peers} |", flush=True)


if __name__ == "__main__":
    main()
