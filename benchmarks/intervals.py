"""Pooled over ten folds: how often 95% intervals hold, and how near the estimate is to the test error."""

import argparse
import warnings

import numpy as np
from accuracy import HELD_OUT, STANDARD
from policy import parse_with_policy
from sklearn.model_selection import KFold
from workloads import Array, NoData

from marquardt import MLPRegressor

USUAL = ["concrete", "energy", "kin8nm", "power_plant", "wine_quality_red"]


def measure(X: Array, y: Array) -> str:
    errors, inside, flagged, estimates = [], [], [], []
    for train, test in KFold(10, shuffle=True, random_state=0).split(X):
        model = MLPRegressor().fit(X[train], y[train])
        lower, upper = model.predict_interval(X[test], 0.95)
        errors.extend(model.predict(X[test]) - y[test])
        inside.extend((lower <= y[test]) & (y[test] <= upper))
        flagged.extend(model.flags(X[test]) != "")
        assert model.estimate_ is not None
        estimates.append(model.estimate_.error)
    error, estimate = (np.sqrt(np.mean(np.array(values) ** 2)) for values in (errors, estimates))
    honesty = f"{error:.3g} | {estimate:.3g} | {estimate / error - 1:+.0%}"
    return f"{np.mean(inside):.1%} | {honesty} | {np.mean(flagged):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=USUAL, help="names from the accuracy benchmark")
    tables = parse_with_policy(parser).tables
    warnings.simplefilter("ignore")
    print("| Table | Held | Test RMSE | Estimate | Off by | Flagged |\n|---|---|---|---|---|---|")
    for case in (case for case in STANDARD + HELD_OUT if case.name in tables):
        try:
            X, y = case.source()
            print(f"| {case.name} | {measure(X.astype(float), y.astype(float))} |", flush=True)
        except NoData as reason:
            print(f"| {case.name} | skipped: {reason} | | | | |")


if __name__ == "__main__":
    main()
