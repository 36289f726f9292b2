"""Error and time with default settings on 22 public tables, beside CatBoost's on the same folds."""

import argparse
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
from contenders import timed
from policy import parse_with_policy
from workloads import Array

import marquardt

# Every third table. These show whether the defaults carry over, so never tune on them.
HELD_OUT = ["boston", "diamonds", "pol", "churn", "glass", "orange_juice", "soybean"]
LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Table:
    name: str
    classify: bool
    X: pd.DataFrame
    y: Array

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """The rows to train and to test on. Larger tables test on fewer of their five folds."""
        rows = len(self.y)
        folds = np.array_split(np.random.default_rng(0).permutation(rows), 5)
        for fold in range(5 if rows < 1000 else 2 if rows < 5000 else 1):
            yield np.concatenate(folds[:fold] + folds[fold + 1 :]), folds[fold]

    def text_columns(self) -> list[str]:
        return list(self.X.select_dtypes(exclude=["number", "bool"]))


@dataclass(frozen=True)
class Result:
    error: float
    seconds: float


def tables() -> Iterator[Table]:
    folder = Path(os.environ["MARQUARDT_DATA"], "suite")
    index = pd.read_csv(folder / "index.csv")
    for name, task in zip(index["name"], index["task"], strict=True):
        frame = pd.read_csv(folder / f"{name}.csv", keep_default_na=False, na_values=[""])
        yield Table(name, task == "classification", frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy())


def row_losses(model: Any, table: Table, X: pd.DataFrame, y: Array) -> Array:
    """Squared errors, or minus the logarithms of the true classes' probabilities."""
    if not table.classify:
        return np.asarray((model.predict(X) - y) ** 2)
    is_true_class = np.asarray(model.classes_) == y[:, None]
    probabilities = (model.predict_proba(X) * is_true_class).sum(axis=1)
    return np.asarray(-np.log(np.maximum(probabilities, LEAST_PROBABILITY)))


def measure(make: Callable[[], Any], table: Table, X: pd.DataFrame) -> Result:
    """The RMSE or log-loss over all the rows tested, and the mean seconds of a fit."""
    losses, times = [], []
    for train, test in table.splits():
        model = make()
        times.append(timed(partial(model.fit, X.iloc[train], table.y[train])))
        losses.append(row_losses(model, table, X.iloc[test], table.y[test]))
    loss = float(np.concatenate(losses).mean())
    return Result(loss if table.classify else loss**0.5, float(np.mean(times)))


def ours(table: Table, seed: int) -> Result:
    kind = marquardt.MLPClassifier if table.classify else marquardt.MLPRegressor
    return measure(partial(kind, random_state=seed), table, table.X)


def catboost(table: Table) -> Result:
    import catboost

    kind = catboost.CatBoostClassifier if table.classify else catboost.CatBoostRegressor
    texts = table.text_columns()
    # Its target statistics of 35 categories for 19 classes take many minutes.
    options = {"one_hot_max_size": 16} if table.name == "soybean" else {}
    make = partial(kind, cat_features=texts, verbose=False, allow_writing_files=False, **options)
    return measure(make, table, table.X.fillna(dict.fromkeys(texts, "missing")))


def summarize(label: str, pairs: list[tuple[Result, Result]]) -> None:
    if not pairs:
        return
    errors = [mine.error / peer.error for mine, peer in pairs]
    times = [mine.seconds / peer.seconds for mine, peer in pairs]
    wins = sum(ratio < 1 for ratio in errors)
    print(
        f"{label}: {geometric_mean(errors):.3f} of CatBoost's error, lower on {wins} "
        f"of {len(pairs)}; {geometric_mean(times):.2f} of its time, at most {max(times):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="names of tables; by default those that may be tuned on")
    parser.add_argument("--all", action="store_true", help="also run the tables that nothing was tuned on")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parse_with_policy(parser)
    warnings.simplefilter("ignore", marquardt.ExtrapolationWarning)
    print("| Table | Rows | Columns | Marquardt | CatBoost | Ratio | Fit, s | CatBoost's, s |")
    print("|---|---|---|---|---|---|---|---|")
    results = []
    for table in tables():
        is_wanted = arguments.all or table.name not in HELD_OUT
        if not (table.name in arguments.names if arguments.names else is_wanted):
            continue
        mine, peer = ours(table, arguments.seed), catboost(table)
        results.append((table, (mine, peer)))
        rows, columns = table.X.shape
        print(
            f"| {table.name} | {rows} | {columns} | {mine.error:.4g} | {peer.error:.4g} "
            f"| {mine.error / peer.error:.2f} | {mine.seconds:.1f} | {peer.seconds:.1f} |",
            flush=True,
        )
    print()
    summarize("All", [pair for _, pair in results])
    summarize("Numbers", [pair for table, pair in results if not table.classify])
    summarize("Classes", [pair for table, pair in results if table.classify])
    summarize("Held out", [pair for table, pair in results if table.name in HELD_OUT])


if __name__ == "__main__":
    main()
