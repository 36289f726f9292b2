"""Small data, and estimators that leave nothing to `auto`."""

import contextlib
import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from marquardt import MLPClassifier, MLPRegressor, _options

PROGRAM = Path(sysconfig.get_path("scripts"), "marquardt")


def command(line):
    """What the command that pip installed prints."""
    return subprocess.check_output([PROGRAM, *line.split()], encoding="utf-8")


def refusal(line):
    """The message of a command that must fail."""
    done = subprocess.run([PROGRAM, *line.split()], capture_output=True, encoding="utf-8")
    assert done.returncode in (1, 2) and not done.stdout, done
    return done.stderr


FORMULA_FUNCTIONS = {
    "asinh": np.arcsinh,
    "above": lambda v, a, b: np.interp(v, [a, b], [0, 1]),
    "below": lambda v, a, b: np.interp(v, [a, b], [1, 0]),
    "ramp": lambda v, a, b: np.interp(v, [a, b], [-1, 1]),
    "laplace": lambda v, c, length, a: 1 - a + a * np.exp(-abs(v - c) / length),
    "cauchy": lambda v, c, length, a: 1 - a + a / (1 + ((v - c) / length) ** 2),
    "gaussian": lambda v, c, length, a: 1 - a + a * np.exp(-(((v - c) / length) ** 2)),
}


def from_formulas(model, X):
    """A regressor's first output, computed by NumPy from what `networks_` shows."""
    names = FORMULA_FUNCTIONS | dict(X.items())
    mean = 0
    for network in model.networks_:
        sums = np.column_stack([eval(formula, names) for formula in network.inputs])
        for depth, (weights, biases) in enumerate(zip(network.coefs, network.intercepts, strict=True)):
            sums = (np.tanh(sums) if depth else sums) @ weights + biases
        mean += network.share * sums[:, 0]
    return mean


def public(name):
    """A public data set."""
    if "MARQUARDT_DATA" not in os.environ:
        pytest.skip("needs MARQUARDT_DATA")
    return Path(os.environ["MARQUARDT_DATA"], name)


@contextlib.contextmanager
def policy(*assignments):
    """Fits within it have these other tuned numbers."""
    _options.POLICY[:] = assignments
    try:
        yield
    finally:
        _options.POLICY.clear()


def mixed_frame(rows=200, seed=0):
    """Numbers, categories and gaps, and a positive target that depends on them all."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "angle": random.uniform(-2, 2, rows),
            "alloy": random.choice(["brass", "steel", "étain"], rows).astype(object),
            "load": 10 ** random.uniform(1, 6, rows),
            "gravity": 9.81,
            "clock": 1000 + random.uniform(0, 50, rows),
        }
    )
    y = (
        3
        + np.sin(frame.angle)
        + (frame.alloy == "steel")
        + 0.2 * np.log10(frame.load)
        + 0.01 * (frame.clock - 1000)
    )
    frame.loc[::11, "angle"] = np.nan
    frame.loc[::13, "alloy"] = None
    return frame, (y + random.normal(0, 0.02, rows)).rename("wear")


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(-2, 2, (120, 3))


@pytest.fixture
def y(X):
    return np.sin(X[:, 0]) + X[:, 1] ** 2


@pytest.fixture
def bands(X):
    """Classes 0, 1 and 2, by the first input."""
    return np.digitize(X[:, 0], [-0.7, 0.7])


@pytest.fixture
def regressor():
    return MLPRegressor((6,), solver="lm", alpha=0.01, max_iter=30)


@pytest.fixture
def classifier():
    return MLPClassifier((4,), solver="lbfgs", alpha=0.01, max_iter=60)


@pytest.fixture
def tall():
    """Enough rows for the work to be shared among threads."""
    X = np.random.default_rng(1).uniform(-2, 2, (40_000, 8))
    return X, np.sin(X).sum(axis=1)
