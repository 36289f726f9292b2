"""The problems that are timed: data, a network, and a training loss to reach."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Data = tuple[Array, Array]


class NoData(Exception):
    """A workload needs a public data set that is not at hand."""


@dataclass(frozen=True)
class Workload:
    name: str
    source: Callable[[], Data]
    hidden: tuple[int, ...]
    goal: float
    classify: bool = False
    favourite: str = "BLAS LM, f32"
    """The peer to run first, so that slower ones can be stopped early. It has no effect on the result."""

    def load(self) -> Data:
        """Standardised inputs, with standardised target columns or class numbers."""
        X, y = self.source()
        if self.classify:
            return standardised(X), np.unique(y, return_inverse=True)[1]
        return standardised(X), standardised(y.reshape(len(y), -1))

    def loss(self, predicted: Array, y: Array) -> float:
        """Mean squared error of values, or mean log-loss of probabilities, in double precision."""
        predicted = predicted.astype(float)
        if self.classify:
            return float(-np.log(np.maximum(predicted[np.arange(len(y)), y], 1e-300)).mean())
        return float(((predicted.reshape(y.shape) - y) ** 2).mean())


def standardised(values: Array) -> Array:
    values = values.astype(float)
    spread = values.std(axis=0)
    return np.ascontiguousarray((values - values.mean(axis=0)) / np.where(spread > 0, spread, 1))


def table(name: str, targets: int = 1) -> Callable[[], Data]:
    """A public table whose last columns are its targets."""

    def read() -> Data:
        if "MARQUARDT_DATA" not in os.environ:
            raise NoData("MARQUARDT_DATA is not set")
        path = Path(os.environ["MARQUARDT_DATA"], "tables", f"{name}.csv")
        cells = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
        return cells[:, :-targets], cells[:, -1] if targets == 1 else cells[:, -targets:]

    return read


def sampled(
    function: Callable[..., Array], rows: int, inputs: int, low: float, high: float, noise: float = 0
) -> Callable[[], Data]:
    """A function of `inputs` arguments at uniform random points."""

    def draw() -> Data:
        random = np.random.default_rng(0)
        X = random.uniform(low, high, (rows, inputs))
        y = function(*X.T)
        return X, y + noise * random.standard_normal(y.shape) if noise else y

    return draw


def peaks(x: Array, y: Array) -> Array:
    return np.asarray(
        3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
        - np.exp(-((x + 1) ** 2) - y**2) / 3
    )


def friedman(*x: Array) -> Array:
    return np.asarray(10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4])


def ishigami(a: Array, b: Array, c: Array) -> Array:
    return np.asarray(np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a))


def arm(*joints: Array) -> Array:
    """The tip's position and direction, for a planar arm of unit links."""
    angles = np.cumsum(joints, axis=0)
    return np.column_stack([np.cos(angles).sum(axis=0), np.sin(angles).sum(axis=0), np.sin(angles[-1])])


def spirals(x: Array, y: Array) -> Array:
    return np.asarray((np.arctan2(y, x) / (2 * np.pi) + 1.5 * np.hypot(x, y)) % 1 * 3).astype(int)


BATCHES, LBFGS = "torch-lm, batches", "scikit-learn L-BFGS"

STANDARD = [
    Workload("sinc", sampled(lambda x: np.sinc(10 * x), 20_000, 1, -1, 1), (20,), 1e-5, favourite=BATCHES),
    Workload("concrete", table("concrete"), (30,), 0.02),
    Workload("kin8nm", table("kin8nm"), (50,), 0.052),
    Workload("peaks", sampled(peaks, 2048, 2, -3, 3), (20, 20), 1e-6),
    Workload("sarcos", table("sarcos_test", targets=7), (30,), 0.027, favourite=LBFGS),
    Workload("yacht-wide", table("yacht"), (50, 50), 1e-6),
    Workload(
        "friedman-tall", sampled(friedman, 500_000, 10, 0, 1, noise=0.1), (20,), 4.5e-4, favourite=BATCHES
    ),
    Workload("pendigits", table("pendigits"), (20,), 0.003, classify=True, favourite=LBFGS),
    Workload("letter", table("letter"), (50,), 0.12, classify=True, favourite=LBFGS),
]

# Other sizes, depths and output counts, which show whether the figures carry over. Never tune on these.
HELD_OUT = [
    Workload("ishigami", sampled(ishigami, 6000, 3, -np.pi, np.pi), (16, 16), 2e-5),
    Workload("arm", sampled(arm, 60_000, 4, -1.5, 1.5, noise=0.02), (24, 12), 1e-3, favourite=BATCHES),
    Workload("energy", table("energy", targets=2), (25,), 2e-3),
    Workload("power-plant", table("power_plant"), (12, 12, 12), 0.046),
    Workload("spirals", sampled(spirals, 8000, 2, -1, 1), (24, 24), 0.03, classify=True, favourite=LBFGS),
    Workload("waveform", table("waveform"), (40,), 0.02, classify=True, favourite=LBFGS),
]
