"""Users' arrays, lists and frames as arrays that the extension can borrow."""

import datetime
import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import column_or_1d, validate_data

from . import _columns
from ._columns import Cells, Floats, Texts, aligned


class Inputs(NamedTuple):
    """A model's inputs."""

    cells: Floats | list[Cells]
    names: list[str] | None = None
    unknown_is_missing: bool = True


@dataclass
class Rows:
    """Rows to learn from."""

    inputs: Inputs
    targets: Floats
    target_names: list[str]
    labels: list[str] | None = None
    """If given, the one target column holds indices into these."""
    labels_are_truths: bool = False
    weights: Floats | None = None
    groups: Cells | None = None
    time: Cells | None = None


def inputs(estimator: BaseEstimator, X: Any, *, reset: bool) -> Inputs:
    """`X`, copied only if it is not of floats. Records or checks its names and width."""
    if estimator.unknown not in ("error", "missing"):
        raise ValueError(f'unknown: must be "error" or "missing", not {estimator.unknown!r}')
    return Inputs(_matrix(estimator, X, reset=reset), None, estimator.unknown == "missing")


def _matrix(estimator: BaseEstimator, X: Any, *, reset: bool) -> Floats | list[Cells]:
    # scikit-learn's checks take far longer than predicting a row; a plain array needs none of them.
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32)
    if not plain and (columns := _mixed_columns(X)):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return columns
    if not plain or hasattr(estimator, "feature_names_in_"):
        floats = [np.float64, np.float32]
        X = validate_data(
            estimator, X, reset=reset, dtype=floats, accept_sparse=True, ensure_all_finite=False
        )
    elif reset:
        estimator.n_features_in_ = X.shape[1]
    elif X.shape[1] != estimator.n_features_in_:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return aligned(X.toarray() if hasattr(X, "toarray") else X)


def _mixed_columns(X: Any) -> list[Cells]:
    """The columns of a table that no array of floats would do justice to; otherwise none."""
    if hasattr(X, "iloc") and X.ndim == 2 and _is_one_float_type(set(X.dtypes)):
        return []
    if (columns := _columns.columns_of(X)) is not None:
        return [_columns.cells(column) for column in columns]
    table = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    if not isinstance(table, np.ndarray) or table.ndim != 2:
        return []
    if table.dtype.kind in "US":
        # Such an array makes text of numbers too, so it is read as a file is.
        found = [_columns.cells(column) for column in table.T]
        return [
            column._replace(are_labels=False) if isinstance(column, Texts) else column for column in found
        ]
    has_objects = table.dtype.kind == "O" and any(map(_needs_its_type, table.flat))
    if has_objects or np.ma.is_masked(table) or _columns.has_long_integers(table):
        return [_columns.cells(column) for column in table.T]
    return []


def _is_one_float_type(types: set[Any]) -> bool:
    return len(types) == 1 and all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in types)


def _needs_its_type(cell: Any) -> bool:
    if isinstance(cell, int):
        return abs(cell) > _columns.EXACT_INTEGERS
    kinds = (str, bytes, datetime.date, datetime.time, datetime.timedelta)
    return isinstance(cell, kinds) or type(cell).__name__ == "NAType"


def declared_categories(X: Any) -> list[int]:
    """The places of a frame's columns whose type says that they are categories."""
    if not hasattr(X, "columns"):
        return []
    types = X.schema.types if hasattr(X, "column_names") else getattr(X, "dtypes", ())
    return [place for place, data_type in enumerate(types) if _columns.is_categorical(data_type)]


def doubles(values: Any, name: str) -> Floats:
    """Targets or weights as doubles, in which NaN is left for the library to judge."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.ndim in (1, 2):
        return aligned(values)
    if np.ma.is_masked(values):
        values = values.astype(np.float64).filled(np.nan)
    elif columns := _columns.columns_of(values):
        values = np.column_stack([_with_nan(column) for column in columns])
    elif hasattr(values, "isna") or hasattr(values, "null_count"):
        values = _with_nan(values)
    return aligned(
        check_array(values, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name=name)
    )


def _with_nan(column: Any) -> NDArray[Any]:
    """A series as an array, with NaN for each missing value."""
    found = _columns.cells(column)
    return np.array([*found.texts, np.nan], dtype=object)[found.places] if isinstance(found, Texts) else found


def weights(sample_weight: Any, rows: int) -> Floats | None:
    """One weight for each row, or none."""
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    values = doubles(sample_weight, "sample_weight")
    if values.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {values.shape}; give one weight for each of the {rows} rows"
        )
    return values


def target_names(y: Any, count: int, letter: str = "y") -> list[str]:
    """The names of a frame's columns or of a series, or else made-up ones."""
    names = getattr(y, "column_names", getattr(y, "columns", [getattr(y, "name", None)]))
    texts = [name for name in names if isinstance(name, str) and name]
    if len(set(texts)) == count:
        return texts
    return [letter] if count == 1 else [f"{letter}{index}" for index in range(count)]


def classes(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels in order, and each row's index among them, or −1 for a missing value."""
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU":
        return np.unique(y, return_inverse=True)
    labels, is_known = _known_labels(y)
    try:
        distinct, found = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError("y mixes labels of different types; give every row a like label") from error
    indices = np.full(len(is_known), -1)
    indices[is_known] = found
    return distinct, indices


def _known_labels(y: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The labels that are not missing, and which rows have them."""
    # Missing values would turn whole numbers into floats, and among text into "nan".
    if hasattr(y, "to_pylist") and not hasattr(y, "columns"):
        y = y.to_pylist()
    elif hasattr(y, "to_list") and not isinstance(y.dtype, np.dtype):
        y = y.to_list()
    if isinstance(y, list | tuple) or np.ma.is_masked(y):
        y = np.array(y.tolist() if np.ma.is_masked(y) else y, dtype=object)
    if not (type(y) is np.ndarray and y.dtype.kind == "O"):
        y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            "y has several columns, and MLPClassifier predicts one class for each row. For one-hot "
            "targets use y.argmax(axis=1); for multilabel ones, sklearn.multioutput.MultiOutputClassifier"
        )
    y = column_or_1d(y, warn=True)
    is_known = np.array([not _columns.is_missing(label) for label in y]) if y.dtype.kind == "O" else y == y
    labels = y[is_known]
    if labels.dtype.kind == "O" and all(
        isinstance(label, int | float | np.number | np.bool_) for label in labels
    ):
        labels = np.array(labels.tolist())
    return labels, is_known


def label_keys(labels: NDArray[Any]) -> list[float] | list[str]:
    """What the model finds each label by: the number if it is one or is true or false, or else its text."""
    if labels.dtype.kind in "iufb" and all(
        abs(label) <= _columns.EXACT_INTEGERS for label in labels.tolist()
    ):
        return [float(label) for label in labels]
    return [unicodedata.normalize("NFC", str(label)) for label in labels]


def squeezed(values: Floats) -> Floats:
    """A single column as a vector."""
    return values[:, 0] if values.shape[1] == 1 else values
