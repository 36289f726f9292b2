"""Times Marquardt at the edges of its range: most accurate, tiny, many outputs, tall and large."""

import argparse
import multiprocessing
import statistics
import warnings

import numpy as np
import sklearn.neural_network
from contenders import ours, scikit_learn, timed
from processes import added_megabytes
from sklearn.metrics import log_loss
from workloads import STANDARD, Array, Workload, friedman, standardised

from marquardt import MLPClassifier, MLPRegressor

NAMED = {work.name: work for work in STANDARD}


def teacher(X: Array, sizes: list[int], seed: int = 0) -> Array:
    """A random tanh network's outputs."""
    random = np.random.default_rng(seed)
    for index, units in enumerate(sizes):
        weights = random.normal(0, 1 / np.sqrt(X.shape[1]), (X.shape[1], units)).astype(X.dtype)
        X = (np.tanh(X) if index else X) @ weights + random.normal(0, 0.5, units)
    return X


def accuracy() -> str:
    X, fresh = np.linspace(-1, 1, 400)[:, None], np.random.default_rng(1).uniform(-1, 1, (2000, 1))
    errors, times = [], []
    for seed in range(3):
        model = MLPRegressor((20, 20), goal=1e-18, random_state=seed)
        times.append(timed(lambda: model.fit(X, teacher(X, [3, 3, 1], seed))))  # noqa: B023
        errors.append(np.sqrt(np.mean((model.predict(fresh) - teacher(fresh, [3, 3, 1], seed)[:, 0]) ** 2)))
    result = f"worst test RMSE {max(errors):.1e}, in at most {max(times):.2f} s"
    return f"1-20-20-1 on three 1-3-3-1 teachers | {result}"


def precision() -> str:
    work = Workload("peaks", NAMED["peaks"].source, (20, 20), 1e-9)
    X, y = work.load()
    run = ours(work, X, y, 0, 120)
    return f"peaks, goal 1e-9 | training error {work.loss(run.predicted, y):.1e} in {run.seconds:.1f} s"


def tiny() -> str:
    X = np.linspace(0, 2 * np.pi, 50)[:, None]
    work, y = Workload("sine", lambda: (X, X), (5,), 1e-4), np.sin(X)
    runs = [ours(work, X, y, seed, 1) for seed in range(21)]
    times = [run.seconds if work.loss(run.predicted, y) <= work.goal else np.inf for run in runs]
    return f"1-5-1 on 50 points of a sine, goal 1e-4 | {1e3 * statistics.median(times):.2f} ms"


def many_outputs() -> str:
    X = np.random.default_rng(0).normal(size=(5000, 100))
    model = MLPRegressor((10,), solver="lm", alpha=0, max_iter=10).fit(X, teacher(X, [20, 100]))
    return f"an lm iteration of 100-10-100 on 5,000 rows | {np.diff(model.history_['seconds']).mean():.3f} s"


def tall() -> str:
    random, work = np.random.default_rng(0), NAMED["friedman-tall"]
    X = random.uniform(size=(5_000_000, 10))
    y = standardised(friedman(*X.T) + 0.1 * random.standard_normal(len(X)))
    added = added_megabytes(lambda: MLPRegressor(work.hidden, goal=work.goal).fit(X, y))

    def seconds(rows: int) -> float:
        runs = [ours(work, X[:rows], y[:rows], seed, 60) for seed in range(5)]
        return statistics.median(
            run.seconds if work.loss(run.predicted, y[:rows]) <= work.goal else np.inf for run in runs
        )

    few, many = seconds(500_000), seconds(5_000_000)
    memory = f"{added:.0f} MB added to {(X.nbytes + y.nbytes) / 1e6:.0f} MB of data"
    return f"friedman-tall on 5 million rows | {many:.2f} s, {many / few:.1f} times that of 500,000; {memory}"


def large() -> str:
    random = np.random.default_rng(0)
    mixing = random.normal(size=(784, 784)) / np.sqrt(np.arange(1, 785))[:, None]
    X = standardised(random.normal(size=(60_000, 784)) @ mixing).astype(np.float32)
    y = np.unique(teacher(X, [30, 10]).argmax(axis=1), return_inverse=True)[1]
    work = Workload("large", lambda: (X, y), (100,), 0, classify=True)
    adam, spent = sklearn.neural_network.MLPClassifier((100,), "tanh", alpha=0, random_state=0), 0.0
    while spent < 60:
        spent += timed(lambda: adam.partial_fit(X, y, classes=np.unique(y)))
    goal = min(log_loss(y, adam.predict_proba(X)), work.loss(scikit_learn(work, X, y, 0, 60).predicted, y))
    model = MLPClassifier((100,), goal=goal, max_time=120)
    added = added_megabytes(lambda: model.fit(X, y))
    result = f"{model.loss_:.1e} in {model.history_['seconds'][-1]:.1f} s, {added:.0f} MB added"
    return f"784-100-10 on 60,000 rows; scikit-learn's better log-loss after 60 s is {goal:.1e} | {result}"


def memory() -> str:
    def added(rows: int) -> float:
        X = np.random.default_rng(0).normal(size=(rows, 256))
        y = teacher(X, [10, 2])
        return added_megabytes(lambda: MLPRegressor((25,), solver="lm", alpha=0, max_iter=1).fit(X, y))

    return f"lm on 256-25-2 | {added(20_000):.0f} MB added for 20,000 rows, {added(40_000):.0f} MB for 40,000"


CASES = {case.__name__: case for case in (accuracy, precision, tiny, many_outputs, tall, large, memory)}


def report(name: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        print(f"| {CASES[name]()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    print("| Case | Result |\n|---|---|", flush=True)
    for name in parser.parse_args().cases or CASES:
        # A process each, so that no case reuses memory that another has freed.
        process = multiprocessing.Process(target=report, args=(name,))
        process.start()
        process.join()


if __name__ == "__main__":
    main()
