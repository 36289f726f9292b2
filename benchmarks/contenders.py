"""Marquardt and its peers, each set up at its best, and each stopped as soon as it reaches the goal."""

import itertools
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.optimize
import sklearn.neural_network
import threadpoolctl
from blas_lm import BlasLM
from workloads import Array, Workload

import marquardt

# Peers watch their loss in single precision. Aiming a little low keeps rounding from costing them a run.
MARGIN = 0.999


@dataclass
class Run:
    seconds: float
    predicted: Array
    curve: list[tuple[float, float]]
    """Seconds and loss after each iteration."""


Contender = Callable[[Workload, Array, Array, int, float], Run]
"""Trains on a workload's inputs and targets from a seed, for at most so many seconds."""


def timed(job: Callable[[], object]) -> float:
    with warnings.catch_warnings(action="ignore"):
        started = time.perf_counter()
        job()
        return time.perf_counter() - started


def ours(work: Workload, X: Array, y: Array, seed: int, limit: float, solver: str = "auto") -> Run:
    kind = marquardt.MLPClassifier if work.classify else marquardt.MLPRegressor
    model = kind(work.hidden, solver=solver, goal=work.goal, max_time=limit, random_state=seed)
    seconds = timed(lambda: model.fit(X, y))
    predicted = model.predict_proba(X) if isinstance(model, marquardt.MLPClassifier) else model.predict(X)
    return Run(seconds, predicted, list(zip(model.history_["seconds"], model.history_["loss"], strict=True)))


def blas_lm(work: Workload, X: Array, y: Array, seed: int, limit: float, dtype: type) -> Run:
    model = BlasLM([X.shape[1], *work.hidden, y.shape[1]], dtype, seed)
    # NumPy and SciPy each bring a pool of threads, and the two would fight.
    pools = threadpoolctl.ThreadpoolController()
    numpys = [pool["filepath"] for pool in pools.info() if "numpy" in pool["filepath"]]
    with pools.select(filepath=numpys).limit(limits=1):
        seconds = timed(lambda: model.fit(X, y, MARGIN * work.goal, limit))
    return Run(seconds, model.predict(X), model.curve)


def scikit_learn(work: Workload, X: Array, y: Array, seed: int, limit: float) -> Run:
    """L-BFGS on single precision. It has no goal, so SciPy's minimiser is handed a callback that has."""
    kind = sklearn.neural_network.MLPClassifier if work.classify else sklearn.neural_network.MLPRegressor
    model = kind(
        hidden_layer_sizes=work.hidden, activation="tanh", solver="lbfgs", alpha=0, tol=0, random_state=seed
    )
    model.set_params(max_iter=10**6, max_fun=10**7)
    inputs, targets = X.astype(np.float32), y if work.classify else y.astype(np.float32).squeeze()
    curve: list[tuple[float, float]] = []

    def watch(intermediate_result: Any) -> None:
        curve.append((time.perf_counter() - started, intermediate_result.fun * (1 if work.classify else 2)))
        if curve[-1][1] <= MARGIN * work.goal or curve[-1][0] > limit:
            raise StopIteration

    def watched(*arguments: Any, options: dict[str, Any], **keywords: Any) -> Any:
        return minimize(*arguments, options=options | {"ftol": 0}, callback=watch, **keywords)

    minimize, scipy.optimize.minimize = scipy.optimize.minimize, watched
    try:
        with threadpoolctl.threadpool_limits(1):
            started = time.perf_counter()
            seconds = timed(lambda: model.fit(inputs, targets))
    finally:
        scipy.optimize.minimize = minimize
    return Run(seconds, model.predict_proba(X) if work.classify else model.predict(X), curve)


def torch_lm(work: Workload, X: Array, y: Array, seed: int, limit: float, batch: int | None) -> Run:
    import torch
    import torch_levenberg_marquardt as tlm

    torch.manual_seed(seed)
    sizes = [X.shape[1], *work.hidden, int(y.max()) + 1 if work.classify else y.shape[1]]
    layers = [
        part for pair in itertools.pairwise(sizes) for part in (torch.nn.Linear(*pair), torch.nn.Tanh())
    ]
    network = torch.nn.Sequential(*layers[:-1])
    loss = tlm.loss.CrossEntropyLoss() if work.classify else tlm.loss.MSELoss()
    inputs = torch.tensor(X, dtype=torch.float32)
    targets = torch.tensor(y) if work.classify else torch.tensor(y, dtype=torch.float32)
    curve: list[tuple[float, float]] = []

    def fit() -> None:
        started = time.perf_counter()
        module = tlm.training.LevenbergMarquardtModule(
            network, loss, solve_method="solve", max_batch_size=20_000
        )
        while time.perf_counter() - started < limit:
            rows = torch.randint(len(X), (batch,)) if batch else slice(None)
            _, value, stuck, _ = module.training_step(inputs[rows], targets[rows])
            curve.append((time.perf_counter() - started, float(value)))
            # All rows are looked at only once a batch suggests that the goal is met.
            with torch.no_grad():
                if stuck or (value <= work.goal and loss(network(inputs), targets) <= MARGIN * work.goal):
                    return

    seconds = timed(fit)
    outputs = network.double()(torch.tensor(X)).detach()
    return Run(seconds, (outputs.softmax(dim=1) if work.classify else outputs).numpy(), curve)


def peers(work: Workload, rows: int) -> dict[str, Contender]:
    """The peers that can run a workload."""
    found: dict[str, Contender] = {"scikit-learn L-BFGS": scikit_learn}
    if not work.classify:
        found["BLAS LM, f32"] = partial(blas_lm, dtype=np.float32)
        found["BLAS LM, f64"] = partial(blas_lm, dtype=np.float64)
    if rows > 4000:
        found["torch-lm, batches"] = partial(torch_lm, batch=4000)
    return found | {"torch-lm": partial(torch_lm, batch=None)}
