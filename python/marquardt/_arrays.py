"""Users' arrays, lists and frames as arrays that the extension can borrow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

Floats = NDArray[np.floating[Any]]

# The largest size up to which a double holds every whole number.
_EXACT_INTEGERS = 2**53


@dataclass
class Rows:
    """Rows to learn from."""

    inputs: Floats
    input_names: list[str] | None
    targets: Floats
    target_names: list[str]
    labels: list[str] | None = None
    """If given, the one target column holds indices into these."""
    weights: Floats | None = None


def inputs(estimator: BaseEstimator, X: Any, *, reset: bool) -> Floats:
    """`X` as floats, copied only if it is of another type. Records or checks its names and width."""
    # scikit-learn's checks take far longer than predicting a row; a plain array needs none of them.
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in (np.float64, np.float32)
    if not plain or hasattr(estimator, "feature_names_in_"):
        X = validate_data(
            estimator,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            accept_sparse=True,
            ensure_all_finite=False,
        )
    elif reset:
        estimator.n_features_in_ = X.shape[1]
    elif X.shape[1] != estimator.n_features_in_:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    return _aligned(X.toarray() if hasattr(X, "toarray") else X)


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


def target_names(y: Any, count: int) -> list[str]:
    """The names of a frame's columns or of a series, or else made-up ones."""
    names = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
    texts = [name for name in names if isinstance(name, str) and name]
    if len(set(texts)) == count:
        return texts
    return ["y"] if count == 1 else [f"y{index}" for index in range(count)]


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
    # To the library, empty text is a gap.
    return [str(label) or "''" for label in labels]
