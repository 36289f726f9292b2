"""Time series and dynamic systems."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from . import _arrays, _marquardt, _options
from ._arrays import Inputs
from ._columns import Floats
from ._files import Fitted, Path, Report
from ._progress import Observer, Progress, warn_if_unfinished

Lags = int | Sequence[int] | Literal["auto"]

_RECORD = "(record)"
_SHARED = ("hidden_layer_sizes", "activation", "solver", "alpha", "n_networks", "max_iter", "max_time")


class SeriesErrors(NamedTuple):
    """RMSE in the units of `y`, or an array with one for each output. NaN is a run that diverged."""

    one_step: float | Floats
    free_run: float | Floats
    naive_one_step: float | Floats
    """The naive forecast repeats the last measured value."""
    naive_free_run: float | Floats


class Problem(NamedTuple):
    """Records in one table, and the lags to fit them with."""

    table: Inputs
    targets: list[str]
    sequence: str | None
    """The column that tells records apart."""
    lags: list[int] | None
    input_lags: list[int] | None


class NARX(Fitted):
    """A network that predicts a system's outputs `y` from their own past, and from that of any inputs `u`.

    It is fitted one step ahead, and then refined on its own simulation error. A record is an array or a
    frame with a row for each step, in which NaN is missing. Several records are a list of those.

    Parameters
    ----------
    lags : int, sequence of int or "auto", default="auto"
        The outputs' last so many steps, or these lags.
    input_lags : int, sequence of int or "auto", default="auto"
        The same for the inputs, whose lags may include 0. By default they follow `lags`.
    hidden_layer_sizes : sequence of int or "auto", default="auto"
        The layers beside the linear path; `()` gives a linear model.
    activation, solver, alpha, n_networks, max_iter, max_time, missing, allow_codes, random_state, n_jobs
        As for `MLPRegressor`. `max_iter` counts for each stage of each network.
    verbose, callback
        Likewise. Iterations count from 0 in each stage.

    Attributes
    ----------
    lags_, input_lags_ : list of int
    depth_ : int
        How many measured steps a run needs to start from.
    estimate_ : SeriesErrors
        On blocks of time that were held out. With no inputs, a free run there is ten steps long.
    stop_reason_ : str
        As for `MLPRegressor`.
    """

    # An estimator that 0.1.0 pickled has neither of these, and finds them here.
    verbose = False
    callback: Callable[[Progress], object] | None = None

    def __init__(
        self,
        lags: Lags = "auto",
        input_lags: Lags = "auto",
        *,
        hidden_layer_sizes: Sequence[int] | int | Literal["auto"] = "auto",
        activation: str = "tanh",
        solver: str = "auto",
        alpha: float | Literal["auto"] = "auto",
        n_networks: int | Literal["auto"] = "auto",
        max_iter: int | None = None,
        max_time: float | None = None,
        missing: Sequence[float] | float | None = None,
        allow_codes: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
        callback: Callable[[Progress], object] | None = None,
    ) -> None:
        self.lags = lags
        self.input_lags = input_lags
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.solver = solver
        self.alpha = alpha
        self.n_networks = n_networks
        self.max_iter = max_iter
        self.max_time = max_time
        self.missing = missing
        self.allow_codes = allow_codes
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.callback = callback

    def fit(self, u: Any, y: Any) -> Self:
        """Train on inputs `u`, or None if there are none, and outputs `y`."""
        table, inputs, outputs = _joined(u, y, None)
        columns = {
            "missing": _options.texts(self.missing),
            "allow_codes": self.allow_codes,
            "keep_identifiers": True,
        }
        options = _options.named(self, _SHARED) | {
            "seed": _options.seed(self.random_state),
            "columns": columns,
        }
        if set(inputs) & set(outputs):
            raise ValueError("u and y have a column of the same name; rename one")
        sequence = _RECORD if _is_list(y) else None
        problem = Problem(
            table, outputs, sequence, _listed("lags", self.lags), _listed("input_lags", self.input_lags)
        )
        observer = Observer(self.callback, verbose=self.verbose)
        model, interruption = _marquardt.fit_series(
            problem, _options.to_json(options), _options.run(self, observer)
        )
        self._adopt(model)
        training = model.training()
        observer.finish(training)
        if interruption is not None:
            raise interruption
        warn_if_unfinished(training, self.max_iter is not None or self.max_time is not None)
        return self

    def simulate(self, u: Any, y_start: Any) -> Floats:
        """A free run as long as `u`, which begins with `y_start`: at least `depth_` measured steps."""
        return self._run(u, y_start, len(u), 0.5)[0]

    def simulate_interval(self, u: Any, y_start: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of intervals about `simulate`, which grow along the run."""
        _, lower, upper = self._run(u, y_start, len(u), level)
        return lower, upper

    def forecast(self, y: Any, steps: int) -> Floats:
        """The `steps` that follow a series with no inputs."""
        return self._run(None, y, len(y) + steps, 0.5)[0][len(y) :]

    def forecast_interval(self, y: Any, steps: int, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of intervals about `forecast`."""
        _, lower, upper = self._run(None, y, len(y) + steps, level)
        return lower[len(y) :], upper[len(y) :]

    def predict(self, u: Any, y: Any) -> Floats:
        """Each step from the measured ones before it; NaN where there are too few. Records are joined."""
        return _arrays.squeezed(_marquardt.one_step(self._fitted(), self._table(u, y)))

    def errors(self, u: Any, y: Any) -> SeriesErrors:
        """The errors on a record, one step ahead and running free."""
        return _errors(_marquardt.series_errors(self._fitted(), self._table(u, y)))

    def report(self, path: Path | None, u: Any, y: Any) -> Report:
        """Write a page that shows how the model does on a record. A notebook shows the result inline."""
        return Report(_marquardt.series_report(self._fitted(), path, self._table(u, y)))

    def _table(self, u: Any, y: Any) -> Inputs:
        self._fitted()
        table = _joined(u, y, (self._inputs, self._outputs))[0]
        return table._replace(
            names=[self._sequence if name == _RECORD else name for name in table.names or []]
        )

    def _run(self, u: Any, start: Any, length: int, level: float) -> list[Floats]:
        model = self._fitted()
        known, _ = _matrix(start, "y", self._outputs)
        if len(known) > length:
            raise ValueError(
                f"there are {len(known)} measured steps in a run of {length}; give fewer, or a longer run"
            )
        y = np.vstack([known, np.full((length - len(known), known.shape[1]), np.nan)])
        unknown = np.isnan(y).any(axis=1)
        # The values, the lower ends and the upper ends.
        results = [y.copy() for _ in range(3)]
        if unknown.any():
            forecasts = _marquardt.forecast(model, self._table(u, y), level)
            for result, found in zip(results, forecasts, strict=True):
                if len(found) != unknown.sum():
                    raise ValueError("the measured steps hold a code for a gap; give NaN in its place")
                result[unknown] = found
        return [_arrays.squeezed(result) for result in results]

    def _adopt(self, model: _marquardt.Model) -> None:
        series = model.series()
        assert series is not None, "a NARX fits only series"
        self._model = model
        self._inputs = series.inputs
        self._outputs = model.columns().targets
        self._sequence = series.sequence or _RECORD
        self.lags_ = series.lags
        self.input_lags_ = series.input_lags
        self.depth_ = series.depth
        self.estimate_ = _errors(series.errors)
        self.stop_reason_ = model.training().stop_reason


def _errors(targets: list[list[float | None]]) -> SeriesErrors:
    figures = np.array(targets, dtype=float).T
    return SeriesErrors(*(figures[:, 0].tolist() if len(targets) == 1 else figures))


def _listed(name: str, lags: Any) -> list[int] | None:
    if isinstance(lags, str) and lags == "auto":
        return None
    if isinstance(lags, numbers.Integral):
        first = min(int(lags), 1)
        last = min(int(lags), 10**4)
        listed = list(range(first, last + 1))
    else:
        listed = list(np.ravel(lags))
    if not all(isinstance(lag, numbers.Integral) and int(lag) >= 0 for lag in listed):
        raise ValueError(f'{name}: must be "auto", a number of steps or a list of lags, not {lags!r}')
    return [int(lag) for lag in listed]


def _is_list(records: Any) -> bool:
    """Whether these are several records. A list of lists is one, with a list for each step."""
    return isinstance(records, list | tuple) and len(records) > 0 and getattr(records[0], "shape", ()) != ()


def _matrix(record: Any, letter: str, names: list[str] | None) -> tuple[Floats, list[str]]:
    """One record's columns and their names. `names` are those that a fitted model needs."""
    if names and hasattr(record, "columns") and set(names) <= set(record.columns):
        record = record[names]
    values = np.empty((0, 0)) if record is None else _arrays.doubles(record, letter)
    values = values[:, None] if values.ndim == 1 else values
    if names is not None and len(names) != values.shape[1]:
        raise ValueError(f"{letter} has {values.shape[1]} columns and the model needs {len(names)}")
    return values, names or _arrays.target_names(record, values.shape[1], letter)


def _joined(u: Any, y: Any, names: tuple[list[str], list[str]] | None) -> tuple[Inputs, list[str], list[str]]:
    """All records in one table, with the names of its inputs and outputs."""
    has_several = _is_list(y)
    outputs = list(y) if has_several else [y]
    if u is None:
        inputs = [None] * len(outputs)
    elif has_several:
        inputs = list(u)
    else:
        inputs = [u]
    if len(inputs) != len(outputs):
        raise ValueError(f"u has {len(inputs)} records and y has {len(outputs)}; make them equal")
    blocks = []
    for number, (record_u, record_y) in enumerate(zip(inputs, outputs, strict=True)):
        u_values, input_names = _matrix(record_u, "u", names[0] if names else None)
        y_values, output_names = _matrix(record_y, "y", names[1] if names else None)
        steps = len(y_values)
        if record_u is not None and len(u_values) != steps:
            raise ValueError(
                f"u has {len(u_values)} steps and y has {steps} in record {number}; make them equal"
            )
        # The first record's names hold for the others.
        names = (input_names, output_names)
        u_values = u_values.reshape(steps, len(input_names))
        blocks.append(np.column_stack([u_values, y_values, np.full(steps, number)]))
    columns = input_names + output_names
    if has_several:
        columns.append(_RECORD)
    return Inputs(np.vstack(blocks)[:, : len(columns)], columns), input_names, output_names
