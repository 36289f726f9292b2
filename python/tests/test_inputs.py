"""Arrays, frames and labels of every kind."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone


def packed(X):
    records = np.zeros(X.shape, dtype="u1,f8")
    records["f1"] = X
    return records["f1"]


FORMS = {
    **{code: lambda X, code=code: X.astype(code) for code in ["f2", "f4", ">f8", "g", "i1", "u8", "O"]},
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=-1)[..., ::2],
    "reversed": lambda X: np.flip(np.flip(X).copy()),
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "packed": packed,
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_form_of_an_array_changes_nothing(form, regressor, X, y):
    # Small whole numbers are exact in every type.
    X, y = np.round(10 * X + 20), np.round(10 * y + 20)
    expected = clone(regressor).fit(X, y).predict(X)
    assert_array_equal(regressor.fit(form(X), form(y)).predict(form(X)), expected)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_keep_their_names(library, regressor, X, y):
    frame = library.DataFrame(dict(zip("abc", X.T, strict=True)))
    targets = library.DataFrame({"u": y, "v": -y})
    expected = clone(regressor).fit(X, np.c_[y, -y]).predict(X)
    assert_array_equal(regressor.fit(frame, targets).predict(frame), expected)
    assert regressor.feature_names_in_.tolist() == ["a", "b", "c"]
    with pytest.raises(ValueError, match="same order"):
        regressor.predict(frame[["b", "a", "c"]])


LABELS = {
    "integers": np.array([10, -1, 2], dtype="i1"),
    "huge": np.array([2**62, 2**62 + 1, 0]),
    "floats": np.array([3.0, 1.0, 20.0], dtype="f4"),
    "booleans": np.array([True, False, False]),
    "text": np.array(["é, b", "", "nan"]),
    "padded": np.array(["a", " a", "a "]),
    "digits": np.array(["10", "9", "09"]),
    "bytes": np.array([b"a", b"b", b"c"]),
    "objects": np.array(["z", "y", "x"], dtype=object),
    "dates": np.array(["2020-01-01", "1999-12-31", "2010-06-01"], dtype="datetime64[D]"),
}


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_labels_come_back_as_they_went_in(labels, classifier, X, bands):
    predicted = classifier.fit(X, labels[bands]).predict(X)
    assert predicted.dtype == labels.dtype
    assert np.mean(predicted == labels[bands]) > 0.95
    assert_array_equal(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)], predicted)


@pytest.mark.parametrize(
    "series", [pd.Series, pd.Categorical, pl.Series, lambda text: pl.Series(text, dtype=pl.Categorical)]
)
def test_labels_in_a_series(series, classifier, X, bands):
    labels = np.array(["low", "middle", "high"])[bands].tolist()
    assert classifier.fit(X, series(labels)).score(X, labels) > 0.95


def test_a_failed_fit_names_the_cell_and_keeps_the_last_model(regressor, X, y):
    expected = regressor.fit(X, y).predict(X)
    wider = np.c_[X, X]
    wider[7, 4] = np.inf
    with pytest.raises(ValueError, match=r"row 7.*infinite"):
        regressor.fit(wider, y)
    assert_array_equal(regressor.predict(X), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_numpy_makes_no_copy(wrap, dtype, regressor, tall):
    X = wrap(tall[0].astype(dtype))
    tracemalloc.start()
    try:
        regressor.set_params(max_iter=1).fit(X, tall[1]).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < np.asarray(X).nbytes / 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of peak memory")
def test_training_makes_at_most_one_copy():
    script = """
import pathlib, numpy, marquardt
def peak():
    return 1024 * int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
X = numpy.random.default_rng(0).random((200_000, 50))
before = peak()
marquardt.MLPRegressor((2,), solver="lbfgs", max_iter=1, n_jobs=2).fit(X, X[:, 0]).predict(X)
print((peak() - before) / X.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 1.4
