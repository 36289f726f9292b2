"""Categories, labels and gaps from frames and arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import mixed_frame
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import cross_val_score

from marquardt import ExtrapolationWarning, MLPRegressor, load
from marquardt._columns import cells


def polars(frame):
    return pl.DataFrame({name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame})


FORMS = {
    "polars": polars,
    "polars categories": lambda frame: polars(frame).cast({"alloy": pl.Categorical}),
    "categories": lambda frame: frame.astype({"alloy": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "arrow": pa.table,
    "objects": lambda frame: frame.to_numpy(object),
    "lists": lambda frame: frame.to_numpy(object).tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_kind_of_frame_gives_one_model(form, regressor):
    X, y = mixed_frame()
    expected = clone(regressor).fit(X, y).predict(X)
    assert_array_equal(regressor.fit(form(X), y).predict(form(X)), expected)
    assert regressor.score(form(X), y) > 0.7


def test_an_unseen_category_is_a_gap_with_a_warning_or_else_an_error(regressor):
    X, y = mixed_frame()
    regressor.fit(X, y)
    with pytest.warns(ExtrapolationWarning, match=r'row 0, column "alloy".*"zinc"'):
        assert_array_equal(regressor.predict(X.assign(alloy="zinc")), regressor.predict(X.assign(alloy=None)))
    assert set(regressor.flags(X.assign(alloy="zinc"))) == {"gap"}
    with pytest.raises(ValueError, match=r'row 0, column "alloy".*"zinc".*unknown="missing"'):
        regressor.set_params(unknown="error").predict(X.assign(alloy="zinc"))
    with pytest.raises(ValueError, match=r'no category "zinc"; train afresh'):
        regressor.set_params(unknown="missing", warm_start=True).fit(X.assign(alloy="zinc"), y)


@pytest.mark.parametrize("columns", [["x", "c"], ["c"]])
def test_a_rare_level_costs_no_fold(columns):
    frame = pd.DataFrame({"x": np.linspace(0, 1, 60), "c": ["a", "b"] * 29 + ["p", "q"]})
    scores = cross_val_score(MLPRegressor((2,)), frame[columns], frame.x + (frame.c == "a"), cv=3)
    assert np.isfinite(scores).all()


CODES = ["02134", "2134", "250.1", "250.10", "9007199254740992", "9007199254740993", "NA"]
TEXT_COLUMNS = {
    "pandas": lambda cells: pd.DataFrame({"c": cells}),
    "pandas objects": lambda cells: pd.DataFrame({"c": cells}, dtype=object),
    "pandas categories": lambda cells: pd.DataFrame({"c": pd.Categorical(cells)}),
    "pandas on Arrow": lambda cells: pd.DataFrame({"c": cells}, dtype=pd.ArrowDtype(pa.string())),
    "polars": lambda cells: pl.DataFrame({"c": cells}),
    "polars categories": lambda cells: pl.DataFrame({"c": cells}, schema={"c": pl.Categorical}),
    "polars enum": lambda cells: pl.DataFrame({"c": cells}, schema={"c": pl.Enum(CODES[::-1])}),
    "arrow": lambda cells: pa.table({"c": cells}),
    "arrow dictionary": lambda cells: pa.table({"c": pa.array(cells).dictionary_encode()}),
    "objects": lambda cells: np.array(cells, dtype=object)[:, None],
}


@pytest.mark.parametrize("table", TEXT_COLUMNS.values(), ids=TEXT_COLUMNS)
def test_text_that_looks_like_numbers_stays_text(table):
    y = np.arange(70) % 7 * 5 % 7
    model = MLPRegressor((), alpha=1e-9).fit(table(CODES * 10), y)
    assert [name.split('"')[1] for name in model.networks_[0].inputs] == CODES[2:4] + CODES[:2] + CODES[4:]
    assert_allclose(model.predict(table(CODES)), y[:7], atol=1e-3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_integers_keep_their_digits(frame):
    codes = 2**53 + np.arange(40) % 4
    model = MLPRegressor((), alpha=1e-9, categorical=["c"]).fit(frame({"c": codes}), codes % 4)
    assert_allclose(model.predict(frame({"c": codes[:4]})), [0, 1, 2, 3], atol=1e-3)


def test_measurements_that_were_left_as_text_are_numbers(regressor, X, y):
    frame = pd.DataFrame(X.round(1)).add_prefix("x")
    frame.loc[3, "x0"] = np.nan
    as_text = frame.assign(x0=frame.x0.astype(str).fillna("?").replace("nan", "?"))
    assert_array_equal(
        clone(regressor).fit(as_text, y).predict(frame), regressor.fit(frame, y).predict(frame)
    )


def test_codes_in_single_precision_and_masked_cells_are_gaps(regressor, X, y):
    X, is_gap = X.astype("f4"), np.arange(X.size).reshape(X.shape) % 17 == 0
    expected = clone(regressor).fit(np.where(is_gap, np.nan, X), y).predict(X)
    coded = np.where(is_gap, np.float32(-999.9), X)
    with pytest.raises(ValueError, match=r"missing=-999\.9;"):
        regressor.fit(coded, y)
    assert_array_equal(clone(regressor).fit(np.ma.array(coded, mask=is_gap), y).predict(X), expected)
    for table in (coded, coded.astype("f8")):
        assert_array_equal(regressor.set_params(missing=-999.9).fit(table, y).predict(X), expected)


def test_failed_runs_are_named_and_the_remedy_works(regressor, X, y):
    failed = X[:, 0] > 1.3
    with pytest.raises(ValueError, match=r"1e30 stands in \d+ rows.*missing=1e30;"):
        regressor.fit(X, np.where(failed, 1e30, y))
    regressor.set_params(missing=1e30).fit(X, np.where(failed, 1e30, y))
    assert regressor.score(X, np.where(failed, 1e30, y)) == regressor.score(X[~failed], y[~failed]) > 0.9


GAPPY = {
    "NaN": lambda y, gaps: np.where(gaps, np.nan, y),
    "masked": lambda y, gaps: np.ma.array(y, mask=gaps),
    "nullable": lambda y, gaps: pd.Series(y).convert_dtypes().mask(gaps),
    "polars": lambda y, gaps: pl.Series(y).scatter(np.flatnonzero(gaps), None),
    "arrow": lambda y, gaps: pa.array(y, mask=gaps),
}


@pytest.mark.parametrize("gappy", GAPPY.values(), ids=GAPPY)
def test_rows_without_a_target_are_left_out_of_fit_and_score(gappy, regressor, classifier, X, y, bands):
    gaps, weights = np.arange(len(y)) % 5 == 0, np.linspace(1, 2, len(y))
    for model, target, metric in ((regressor, y, r2_score), (classifier, bands, accuracy_score)):
        predicted = clone(model).fit(X[~gaps], target[~gaps]).predict(X)
        assert_array_equal(model.fit(X, gappy(target, gaps)).predict(X), predicted)
        expected = metric(target[~gaps], predicted[~gaps], sample_weight=weights[~gaps])
        assert model.score(X, gappy(target, gaps), weights) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", ["str", "category", "string[pyarrow]", "Int64"])
def test_groups_may_be_a_series_values(dtype, X, y):
    sites = pd.Series(np.arange(len(y)) % 6).astype(str).astype(dtype)
    model = MLPRegressor((2,), max_iter=5).fit(X, y, groups=sites.values)
    assert "whole groups" in model.estimate_.method


@pytest.mark.parametrize("dtype", ["Float64", "double[pyarrow]", "Int64", "boolean"])
def test_nullable_numbers_reach_the_library_as_arrays(dtype):
    found = cells(pd.Series([1, None, 0]).astype(dtype))
    assert_array_equal(found, np.array([1, np.nan, 0]), strict=True)


def test_gaps_in_inputs_and_in_one_target_cost_no_row(X, y):
    random, both = np.random.default_rng(2), np.c_[y, -2 * y]
    holed, both[random.random(len(y)) < 0.3, 1] = np.where(random.random(X.shape) < 0.1, np.nan, X), np.nan
    model = MLPRegressor((8,), alpha=0.1).fit(holed, both)
    assert model.t_ == model.n_iter_ * len(X)
    assert model.score(X, np.c_[y, -2 * y]) > 0.9


def test_new_gaps_and_empty_rows_are_flagged(classifier, X, bands):
    rows = np.array([X[0], [np.nan, 0, 0], [np.nan] * 3])
    with pytest.warns(ExtrapolationWarning, match="2 of 3"):
        assert classifier.fit(X, bands).predict(rows)[[0, 2]].tolist() == [bands[0], None]
    assert classifier.flags(rows).tolist() == ["", "gap", "empty"]


def test_a_loggers_code_stops_the_fit_and_is_remembered(regressor, X, y, tmp_path):
    coded, holed = X.copy(), X.copy()
    coded[::10, 2], holed[::10, 2] = -200, np.nan
    with pytest.raises(ValueError, match=r"missing=-200.*allow_codes=True"):
        regressor.fit(coded, y)
    expected = clone(regressor).fit(holed, y).predict(holed)
    regressor.set_params(missing=-200).fit(coded, y).save(tmp_path / "m.mq")
    assert_array_equal(load(tmp_path / "m.mq").predict(coded), expected)


def test_identifiers_are_left_out_and_keep_their_place_in_the_jacobian(regressor):
    X, y = mixed_frame()
    X.insert(0, "specimen", [f"S{row}" for row in range(len(X))])
    with pytest.warns(UserWarning, match="'specimen' is left out"):
        slopes = regressor.fit(X, y).jacobian(X[1:2])[0, 0]
    assert (slopes != 0).tolist() == [False, True, False, True, False, True]
