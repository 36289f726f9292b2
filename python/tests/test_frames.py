"""Categories and gaps from frames, and the binary formats that other programs write."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import command, mixed_frame, public
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from marquardt import ExtrapolationWarning, MLPRegressor, load

QUICK = "-t wear --hidden 6 --solver lm --alpha 0.01 --max-iter 30 --folds 0"


def polars(frame):
    return pl.DataFrame({name: [None if pd.isna(cell) else cell for cell in frame[name]] for name in frame})


FORMS = {
    "polars": polars,
    "polars categories": lambda frame: polars(frame).cast({"alloy": pl.Categorical}),
    "categories": lambda frame: frame.astype({"alloy": "category"}),
    "nullable": lambda frame: frame.convert_dtypes(),
    "objects": lambda frame: frame.to_numpy(object),
    "lists": lambda frame: frame.to_numpy(object).tolist(),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_kind_of_frame_gives_one_model(form, regressor):
    X, y = mixed_frame()
    expected = clone(regressor).fit(X, y).predict(X)
    assert_array_equal(regressor.fit(form(X), y).predict(form(X)), expected)
    assert regressor.score(form(X), y) > 0.7


WRITERS = {
    "rows.csv": lambda table, path: table.to_csv(path),
    "rows.parquet": lambda table, path: polars(table).write_parquet(path),
    "snappy.parquet": lambda table, path: polars(table).write_parquet(path, compression="snappy"),
    "rows.xlsx": lambda table, path: table.to_excel(path, startrow=3, startcol=2, index=False),
    "rows.ods": lambda table, path: table.to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_model_of_its_frame(name, regressor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = (part.round(6) for part in mixed_frame())
    WRITERS[name](X.assign(wear=y, day=pd.Timestamp("2024-05-17")), name)
    command(f"train {name} {QUICK} -o m.mq")
    printed = pd.read_csv(io.StringIO(command(f"predict m.mq {name}")), float_precision="round_trip")
    assert_array_equal(printed.wear, regressor.fit(X, y).predict(X))


def test_a_sheet_must_be_named_if_several_have_cells(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_frame()
    with pd.ExcelWriter("book.xlsx") as book:
        X[:3].to_excel(book, sheet_name="Notes")
        X.assign(wear=y).to_excel(book, sheet_name="Runs")
    with pytest.raises(Exception, match="status 2"):
        command(f"train book.xlsx {QUICK}")
    assert "--sheet: book.xlsx has several sheets with cells: Notes, Runs" in capfd.readouterr().err
    assert "200 rows" in command(f"train book.xlsx {QUICK} --sheet runs")


def test_an_unknown_category_is_named_with_the_way_out(regressor):
    X, y = mixed_frame()
    regressor.fit(X, y)
    with pytest.raises(ValueError, match=r'row 0, column "alloy".*"zinc".*unknown="missing"'):
        regressor.predict(X.assign(alloy="zinc"))
    found = regressor.set_params(unknown="missing").predict(X.assign(alloy="zinc"))
    assert_array_equal(found, regressor.predict(X.assign(alloy=None)))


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


@pytest.mark.parametrize(
    ("saved", "clean"), [("Concrete_Data.xls", "concrete.csv"), ("ENB2012_data.xlsx", "energy.csv")]
)
def test_public_workbooks_hold_the_numbers_of_their_tables(saved, clean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, expected = (
        public(f"as-saved/{saved}"),
        pd.read_csv(public(f"tables/{clean}"), float_precision="round_trip"),
    )
    command(f"train {path} -t 9 --hidden none --alpha 1 -o m.mq")
    Path("kept.csv").write_text(command(f"predict m.mq {path} --keep *"))
    assert_allclose(pd.read_csv("kept.csv", float_precision="round_trip").iloc[:, :-1], expected, rtol=1e-14)
