"""Users' arrays, lists and frames as arrays that the extension can borrow."""

import unicodedata
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

Floats = NDArray[np.floating[Any]]

# The largest size up to which a double holds every whole number.
_EXACT_INTEGERS = 2**53


Cells = Floats | tuple[NDArray[np.int64], list[str]]
"""One column: numbers, or the places of its cells among some texts, with −1 for a gap."""


class Inputs(NamedTuple):
    """A model's inputs."""

    cells: Floats | list[Cells]
    names: list[str] | None = None
    unknown_is_missing: bool = False


@dataclass
class Rows:
    """Rows to learn from."""

    inputs: Inputs
    targets: Floats
    target_names: list[str]
    labels: list[str] | None = None
    """If given, the one target column holds indices into these."""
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
    if not plain and (mixed := _mixed_columns(X)):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return [cells(column) for column in mixed]
    if not plain or hasattr(estimator, "feature_names_in_"):
        floats = [np.float64, np.float32]
        X = validate_data(
            estimator, X, reset=reset, dtype=floats, accept_sparse=True, ensure_all_finite=False
        )
    elif reset:
        estimator.n_features_in_ = X.shape[1]
    elif X.shape[1] != estimator.n_features_in_:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return _aligned(X.toarray() if hasattr(X, "toarray") else X)


def _mixed_columns(X: Any) -> list[Any]:
    """The columns of a table that holds more than plain numbers; otherwise none."""
    if hasattr(X, "iloc") and X.ndim == 2:
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in X.dtypes)
        return [] if plain else [column for _, column in X.items()]
    if hasattr(X, "get_columns"):
        return [] if all(dtype.is_float() or dtype.is_integer() for dtype in X.dtypes) else X.get_columns()
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.kind in "OU"):
        table = np.asarray(X, dtype=object)
        if table.ndim == 2 and any(isinstance(cell, str) for cell in table.flat):
            return list(table.T)
    return []


def cells(column: Any) -> Cells:
    """A series, an array or a list as one column. The library reads any text as it would a file's."""
    if hasattr(column, "isna"):
        plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub"
        column = column if plain else column.astype(object).where(~column.isna(), None)
    values = np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, not the shape {values.shape}")
    if values.dtype.kind in "fiub":
        return _aligned(values.astype(np.float64, copy=False))
    places: dict[Any, int] = {None: -1}
    listed = values.astype(str).tolist() if values.dtype.kind == "M" else values.tolist()
    found = np.array([places.setdefault(cell, len(places) - 1) for cell in listed], dtype=np.int64)
    return found, [str(int(cell) if isinstance(cell, bool) else cell) for cell in places][1:]


def declared_categories(X: Any) -> list[int]:
    """The places of a pandas frame's columns whose type says that they are categories."""
    return (
        [place for place, dtype in enumerate(getattr(X, "dtypes", ())) if str(dtype) == "category"]
        if hasattr(X, "columns")
        else []
    )


def _aligned(array: Floats) -> Floats:
    # A field of a packed record array has strides that are no whole number of elements.
    return array if array.flags.aligned else array.copy()


def doubles(values: Any, name: str) -> Floats:
    """Targets or weights as doubles, in which NaN is left for the library to judge."""
    if not (type(values) is np.ndarray and values.dtype == np.float64 and values.ndim in (1, 2)):
        values = check_array(
            values, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name=name
        )
    return _aligned(values)


def weights(sample_weight: Any, rows: int) -> Floats | None:
    """One weight for each row, or none."""
    if sample_weight is None:
        return None
    values = doubles(
        np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight, "sample_weight"
    )
    if values.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {values.shape}; give one weight for each of the {rows} rows"
        )
    return values


def target_names(y: Any, count: int, letter: str = "y") -> list[str]:
    """The names of a frame's columns or of a series, or else made-up ones."""
    names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    texts = [name for name in names if isinstance(name, str) and name]
    if len(set(texts)) == count:
        return texts
    return [letter] if count == 1 else [f"{letter}{index}" for index in range(count)]


def classes(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels in order, and each row's index among them."""
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU"):
        y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
        if y.ndim == 2 and y.shape[1] > 1:
            raise ValueError(
                "y has several columns, and MLPClassifier predicts one class for each row. For one-hot "
                "targets use y.argmax(axis=1); for multilabel ones, sklearn.multioutput.MultiOutputClassifier"
            )
        y = column_or_1d(y, warn=True)
        if y.dtype.kind == "f":
            check_classification_targets(y)
    try:
        return np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            "y mixes labels of different types, or has gaps; give every row a like label"
        ) from error


def label_keys(labels: NDArray[Any]) -> list[float] | list[str]:
    """What the model file calls each label: the number if it is one, or else its text."""
    if labels.dtype.kind in "iuf" and all(abs(label) <= _EXACT_INTEGERS for label in labels.tolist()):
        return [float(label) for label in labels]
    return [unicodedata.normalize("NFC", str(label)) for label in labels]


def squeezed(values: Floats) -> Floats:
    """A single column as a vector."""
    return values[:, 0] if values.shape[1] == 1 else values
