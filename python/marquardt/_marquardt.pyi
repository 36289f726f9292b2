from os import PathLike
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import Inputs, Rows
from ._columns import Floats
from ._narx import Problem
from ._options import Run
from ._trust import Flags

__all__ = [
    "FLAGS",
    "VERSION",
    "Classes",
    "Columns",
    "Estimate",
    "Model",
    "Series",
    "Training",
    "compare",
    "fit",
    "fit_series",
    "forecast",
    "one_step",
    "read_patterns",
    "run_command",
    "series_errors",
    "series_report",
    "solver_settings",
    "thread_count",
]

FLAGS: list[str]
VERSION: str

@final
class Columns:
    inputs: list[str]
    targets: list[str]
    offered: list[str]
    left_out: list[tuple[str, str]]
    named: bool
    are_encoded: bool
    transformed: list[str]

@final
class Classes:
    labels: list[str]
    values: list[float]
    numeric: bool
    coding: str

@final
class Training:
    rows: int
    loss: float
    layers: list[int]
    output_activation: str | None
    solver: str
    alpha: float
    iterations: int
    stop_reason: str
    stop: str
    is_out_of_budget: bool
    gradient_error: float | None
    history: list[tuple[str, list[float]]]

@final
class Estimate:
    errors: list[float | None]
    linear_errors: list[float | None]
    rows: int
    method: str

@final
class Series:
    inputs: list[str]
    lags: list[int]
    input_lags: list[int]
    depth: int
    sequence: str | None
    errors: list[list[float | None]]

@final
class Model:
    def __new__(cls, contents: bytes) -> Self: ...
    def __getnewargs__(self) -> tuple[bytes]: ...
    @staticmethod
    def load(path: str | PathLike[str]) -> Model: ...
    def save(self, path: str | PathLike[str]) -> None: ...
    def predict(self, inputs: Inputs, threads: int | None) -> tuple[Floats, Flags]: ...
    def intervals(self, inputs: Inputs, level: float, threads: int | None) -> tuple[list[Floats], Flags]: ...
    def jacobian(self, inputs: Inputs, threads: int | None) -> Floats: ...
    def influence(
        self, inputs: Inputs, threads: int | None
    ) -> tuple[list[tuple[str, float]], list[list[str]]]: ...
    def export(
        self, path: str | PathLike[str], to: str, name: str | None, float: bool, derivatives: bool
    ) -> str: ...
    def report(self, path: str | PathLike[str] | None, rows: Rows) -> str: ...
    def find_classes(self, labels: list[str]) -> list[int | None]: ...
    def known_targets(self, rows: Rows) -> NDArray[np.bool_]: ...
    def accuracy(self, rows: Rows) -> float: ...
    def columns(self) -> Columns: ...
    def classes(self) -> Classes | None: ...
    def training(self) -> Training: ...
    def estimate(self) -> Estimate | None: ...
    def series(self) -> Series | None: ...
    def options(self) -> dict[str, Any]: ...
    def is_dense(self) -> bool: ...
    def shares(self) -> list[float]: ...
    def evidence(self) -> tuple[list[float], float | None]: ...
    def inputs(self) -> list[list[str]]: ...
    def layers(self) -> list[list[tuple[Floats, Floats]]]: ...

def compare(
    rows: Rows, validation: Rows | None, test: Rows | None, study: str, options: str, threads: int | None
) -> list[dict[str, Any]]: ...
def fit(
    rows: Rows, validation: Rows | None, options: str, start: Model | None, run: Run
) -> tuple[Model, BaseException | None]: ...
def fit_series(problem: Problem, options: str, run: Run) -> tuple[Model, BaseException | None]: ...
def forecast(model: Model, table: Inputs, level: float) -> list[Floats]: ...
def one_step(model: Model, table: Inputs) -> Floats: ...
def series_errors(model: Model, table: Inputs) -> list[list[float | None]]: ...
def series_report(model: Model, path: str | PathLike[str] | None, table: Inputs) -> str: ...
def read_patterns(path: str | PathLike[str], widths: tuple[int, int] | None) -> tuple[Floats, Floats]: ...
def run_command(arguments: list[str]) -> int: ...
def solver_settings(name: str) -> list[str]: ...
def thread_count(threads: int | None) -> int: ...
