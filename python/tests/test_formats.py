"""Files that other programs write: each gives the model that its table does."""

import datetime
import decimal
import gzip
import io
import json
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
from conftest import command, mixed_frame, public, refusal
from numpy.testing import assert_allclose, assert_array_equal

from marquardt import MLPClassifier, MLPRegressor, load

QUICK = "--hidden 3 --solver lm --alpha 0.01 --max-iter 8 --folds 0"
SAME = {"hidden_layer_sizes": (3,), "solver": "lm", "alpha": 0.01, "max_iter": 8}

pytestmark = pytest.mark.filterwarnings("ignore:Column .* is left out")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def printed(line, **options):
    return pd.read_csv(io.StringIO(command(line)), float_precision="round_trip", **options)


def trained(file, options="-t y"):
    """The model of a file, and its predictions for that."""
    command(f"train {file} {options} {QUICK} -o m.mq")
    sheet = options[options.index("--sheet") :] if "--sheet" in options else ""
    return load("m.mq"), printed(f"predict m.mq {file} {sheet}").iloc[:, 0]


def as_written(file, options=""):
    """A file's cells as the command reads them, by way of any model of it."""
    return printed(f"predict m.mq {file} --keep * {options}", dtype=str, keep_default_na=False).iloc[:, :-1]


ROWS = 60
WORDS = ["steel", "Malmö", "a,b", 'say "hi"', "+ve", "<=50", "None", "7 days", "B 12"]
CODES = ["007", "7", "1.1", "1.10", "02134", "1E5", "9007199254740992", "9007199254740993"]
START = pd.Timestamp("2024-05-17")
KINDS = {
    "floats": lambda random: random.normal(size=ROWS) * 10.0 ** random.integers(-6, 7),
    "rounded": lambda random: random.uniform(0, 50, ROWS).round(2),
    "integers": lambda random: pd.array(random.integers(0, 1000, ROWS), "Int64"),
    "truths": lambda random: pd.array(random.random(ROWS) < 0.5, "boolean"),
    "words": lambda random: random.choice(random.permutation(WORDS)[:4], ROWS).astype(object),
    "codes": lambda random: random.choice(random.permutation(CODES)[:5], ROWS).astype(object),
    "dates": lambda random: START + pd.to_timedelta(random.integers(0, 10**6, ROWS), "s"),
    "clock": lambda random: [datetime.time(*random.integers(0, 24, 3)) for _ in range(ROWS)],
}


def random_table(seed):
    """Columns of random kinds, some with gaps, and a target of one of the kinds that can be."""
    random = np.random.default_rng(seed)
    kinds = ["rounded", *random.choice(list(KINDS), 6), ["floats", "truths", "words", "codes"][seed % 4]]
    table = pd.DataFrame({f"{kind}{place}": KINDS[kind](random) for place, kind in enumerate(kinds)})
    for name in table.columns[1:]:
        if table[name].dtype == float:
            # A workbook holds fifteen digits.
            table[name] = [float(f"{value:.15g}") for value in table[name]]
        if random.random() < 0.4:
            table[name] = table[name].mask(random.random(ROWS) < 0.1)
    return table.rename(columns={table.columns[-1]: "y"}), kinds[-1] != "floats"


def write_workbook(table, path):
    book = openpyxl.Workbook()
    for row in [list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()]:
        book.active.append(row)
    book.save(path)


WRITERS = {
    "pandas.csv": lambda table, path: table.to_csv(path),
    "polars.csv": lambda table, path: pl.from_pandas(table).write_csv(path),
    "rows.csv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t"),
    "rows.xlsx": write_workbook,
    "pandas.parquet": lambda table, path: table.set_axis(np.arange(ROWS) % 7).to_parquet(path),
    "polars.parquet": lambda table, path: pl.from_pandas(table).write_parquet(path),
}


@pytest.mark.parametrize("seed", range(24))
def test_every_source_gives_one_model_and_each_model_reads_every_source(seed):
    table, has_classes = random_table(seed)
    X, y = table.drop(columns="y"), table.y
    estimator = MLPClassifier if has_classes else MLPRegressor
    model = estimator(**SAME).fit(X, y)
    model.save("frame.mq")
    answer = "predict_proba" if has_classes else "predict"
    expected = getattr(model, answer)(X)
    for frame in (pl.from_pandas(table), pa.table(table)):
        inputs = frame.drop("y")
        assert_array_equal(getattr(estimator(**SAME).fit(inputs, frame["y"]), answer)(inputs), expected)

    # Only a text file has to be told which numbers are labels.
    codes = "--categorical codes*" if any(name.startswith("codes") for name in X) else ""
    told = codes + (" --task classify" if has_classes else "")
    for name, write in WRITERS.items():
        write(table, name)
        command(f"train {name} -t y {told if '.csv' in name else ''} {QUICK} -o file.mq")
        opened = load("file.mq")
        assert_array_equal(
            getattr(opened, answer)(X.reindex(columns=opened.feature_names_in_)), expected, name
        )
        assert opened.score(X.reindex(columns=opened.feature_names_in_), y) == model.score(X, y), name
        found = printed(f"predict frame.mq {name} --probabilities")
        assert_array_equal(found.iloc[:, 1:] if has_classes else found.y, expected, name)
        if has_classes:
            assert f"{100 * model.score(X, y):.2f}%" in command(f"test frame.mq {name}"), name


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.ods"])
def test_a_table_may_stand_anywhere_on_its_sheet(name):
    X, y = (part.round(6) for part in mixed_frame())
    X.assign(y=y).to_excel(name, startrow=3, startcol=2, index=False)
    assert_array_equal(trained(name, "-t 8")[1], MLPRegressor(**SAME).fit(X, y).predict(X))


def test_a_sheet_must_be_named_if_several_have_cells():
    X, y = mixed_frame()
    with pd.ExcelWriter("book.xlsx") as book:
        X[:3].to_excel(book, sheet_name="Notes")
        X.assign(y=y).to_excel(book, sheet_name="Runs")
    assert "--sheet: book.xlsx has several sheets with cells: Notes, Runs" in refusal("train book.xlsx -t y")
    assert len(trained("book.xlsx", "-t y --sheet runs")[1]) == 200


def test_workbooks_in_each_format(tmp_path):
    """All in one test, since LibreOffice takes long to start."""
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Report"], ["Batch", "Inlet", None, "Outlet", None, "At"], [None, "T", "p", "T", "p"]):
        sheet.append(row)
    for row in range(12):
        double = "=#REF!" if row == 5 else f"=2*B{row + 4}"
        sheet.append(
            [
                row // 4 * 10 + 20 if row % 4 == 0 else None,
                row,
                row % 5,
                double,
                row / 8,
                datetime.time(row, 30),
            ]
        )
    for cells in ("A1:F1", "A2:A3", "B2:C2", "D2:E2", "F2:F3", "A4:A7", "A8:A11", "A12:A15"):
        sheet.merge_cells(cells)
    book.save("raw.xlsx")
    assert "line 4: cell 4 is a formula whose result was never stored" in refusal("train raw.xlsx -t 5")

    office = shutil.which("soffice") or pytest.skip("needs soffice")
    for ending in ("xlsx", "ods", "xls"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        subprocess.check_output(
            [office, profile, "--headless", "--convert-to", ending, "--outdir", "out", "raw.xlsx"]
        )
        model, _ = trained(f"out/raw.{ending}", "-t 5")
        assert model.networks_[0].inputs[-1] == "missing(Outlet T)"
        found = as_written(f"out/raw.{ending}")
        assert list(found) == ["Batch", "Inlet T", "Inlet p", "Outlet T", "Outlet p_actual", "At"]
        assert found.iloc[5].tolist() == ["30", "5", "0", "", "0.625", "05:30:00"], ending


def numeric_table():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (ROWS, 3)).round(3)
    y = (X @ [1, 2, 3]).round(3)
    return X, y, MLPRegressor(**SAME).fit(X, y).predict(X)


def test_parquet_is_read_by_logical_type():
    X, y, expected = numeric_table()
    moments = START + pd.to_timedelta(np.arange(ROWS)[::-1] * 10**9 + 1, "ns")
    table = {
        "a": [decimal.Decimal(f"{value:.3f}") for value in X[:, 0]],
        "b": X[:, 1],
        "c": X[:, 2],
        "stamp": moments,
        "zoned": moments.tz_localize("UTC"),
        "day": [datetime.date(2024, 1, 1 + row % 9) for row in range(ROWS)],
        "time": pa.array(np.arange(ROWS) % 5 * 10**9 + 1, pa.time64("ns")),
        "span": pd.to_timedelta(np.arange(ROWS) % 5 * 9, "h"),
        "key": pa.array([uuid.UUID(int=row).bytes for row in range(ROWS)], pa.uuid()),
        "list": [[row, row] for row in range(ROWS)],
        "record": [{"u": row} for row in range(ROWS)],
        "y": y,
    }
    pq.write_table(pa.table(table), "t.parquet")
    assert_array_equal(trained("t.parquet", "-t y --decimal comma")[1], expected)
    assert as_written("t.parquet").iloc[3, 3:11].tolist() == [
        "2024-05-17 00:00:56.000000001",
        "2024-05-17 00:00:56.000000001Z",
        "2024-01-04",
        "00:00:03.000000001",
        "27:00:00",
        "00000000-0000-0000-0000-000000000003",
        "",
        "",
    ]
    assert "give each value a column" in refusal("train t.parquet -t list")
    pq.write_table(pa.table({"c": [b"brass", b"steel"] * 30, "y": y}), "t.parquet")
    assert trained("t.parquet")[0].networks_[0].inputs == ['c == "brass"', 'c == "steel"']


def test_parquet_damage_is_seen_but_only_in_the_columns_that_are_needed():
    X, y, _ = numeric_table()
    table = pa.table({"a": X[:, 0], "b": X[:, 1], "y": y})
    pq.write_table(table, "t.parquet", compression="none", write_page_checksum=True, use_dictionary=False)
    contents = Path("t.parquet").read_bytes()
    Path("t.parquet").write_bytes(contents.replace(X[7:9, 1].tobytes(), X[9:11, 1].tobytes()))
    assert "t.parquet: it is damaged" in refusal("train t.parquet -t y")
    assert_array_equal(trained("t.parquet", "-t y --ignore b")[1], trained("t.parquet", "-t y --inputs a")[1])


def test_a_folder_of_parquet_parts_is_one_table():
    X, y, expected = numeric_table()
    table = pd.DataFrame(X, columns=list("abc")).assign(y=y)
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    for part in range(12):
        table[5 * part : 5 * part + 5].iloc[:, :: -1 if part else 1].to_parquet(f"parts/part.{part}.parquet")
    assert_array_equal(trained("parts")[1], expected)
    table.assign(site=["a/b", "007"] * 30).to_parquet("hive", partition_cols=["site"])
    assert trained("hive", "-t y --categorical site")[0].networks_[0].inputs[3:] == [
        'site == "007"',
        'site == "a/b"',
    ]
    table.drop(columns="b").to_parquet("parts/part.12.parquet")
    assert 'part.12.parquet: it lacks the column "b"' in refusal("train parts -t y")


ARRAYS = {
    "plain.npy": lambda path, X, y: np.save(path, np.c_[X, y]),
    "fortran.npy": lambda path, X, y: np.save(path, np.asfortranarray(np.c_[X, y]).astype(">f8")),
    "fields.npy": lambda path, X, y: np.save(path, np.rec.fromarrays([*X.T, y], names="a,b,c,y")),
    "plain.npz": lambda path, X, y: np.savez(path, X=X, y=y, rate=0.5, bounds=[0, 1]),
    "packed.npz": lambda path, X, y: np.savez_compressed(path, X=X, y=y[:, None], notes=np.array([{}])),
    "4.mat": lambda path, X, y: scipy.io.savemat(path, {"X": X, "y": y, "title": "runs"}, format="4"),
    "6.mat": lambda path, X, y: scipy.io.savemat(path, {"X": X, "y": y[:, None], "title": "runs"}),
    "7.mat": lambda path, X, y: scipy.io.savemat(path, {"X": X, "y": y}, do_compression=True),
    "fitnet.mat": lambda path, X, y: scipy.io.savemat(path, {"inputs": X.T, "y": y}),
    "struct.mat": lambda path, X, y: scipy.io.savemat(path, {"runs": {"X": X, "y": y}}),
    "records.mat": lambda path, X, y: scipy.io.savemat(
        path, {"r": np.rec.fromarrays([*X.T, y], names="a,b,c,y")}
    ),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays_of_one_length_are_columns(name):
    X, y, expected = numeric_table()
    ARRAYS[name](name, X, y)
    assert_array_equal(trained(name, "-t 4")[1], expected)
    contents = Path(name).read_bytes()
    Path("packed").write_bytes(gzip.compress(contents))
    assert_array_equal(printed("predict m.mq packed").iloc[:, 0], expected)
    for cut in (contents[:-9], gzip.compress(contents)[:-9]):
        Path("cut").write_bytes(cut)
        assert "again" in refusal("predict m.mq cut")


@pytest.mark.parametrize("name", ["t.mat", "t.npz"])
def test_arrays_keep_their_types_and_other_lengths_are_chosen_by_name(name):
    X, y, _ = numeric_table()
    labels = np.array(["007", "7", "étain"] * 20, dtype=object if name == "t.mat" else str)
    arrays = {
        "x": X[:, 0].astype("f4"),
        "on": X[:, 1] > 0,
        "n": np.arange(ROWS, dtype="i2") % 9,
        "c": labels,
        "y": y,
    }
    write = scipy.io.savemat if name == "t.mat" else lambda path, arrays: np.savez(path, **arrays)
    write(name, arrays | {"x_new": X[:9, 0], "y_new": y[:9]})
    assert "x,on,n,c,y (60 rows), x_new,y_new (9 rows)" in refusal(f"train {name} -t y")
    frame = pd.DataFrame(arrays)
    expected = MLPRegressor(**SAME).fit(frame.drop(columns="y"), y).predict(frame.drop(columns="y"))
    assert_array_equal(trained(name, "-t y --sheet x,on,n,c,y")[1], expected)


def test_octaves_files_are_read():
    octave = shutil.which("octave-cli") or pytest.skip("needs octave-cli")
    script = "x = (1:9000)'; on = x > 4000; c = repmat({'low'; 'étain'}, 4500, 1); y = x / 8; f = @sin;"
    saves = "save -v6 6.mat x on c y; save -v7 7.mat x on c y; save -v4 4.mat x y"
    subprocess.check_call([octave, "--no-history", "--eval", script + saves])
    for version in "467":
        trained(f"{version}.mat")
        last = ["9000", "1125"] if version == "4" else ["9000", "True", "étain", "1125"]
        assert as_written(f"{version}.mat").iloc[-1].tolist() == last


MATLABS_OWN = Path(scipy.io.matlab.__file__).parent / "tests/data"


@pytest.mark.parametrize(
    "kind", ["matrix", "double", "complex", "multi", "stringarray", "struct", "structarr", "emptycell"]
)
def test_matlabs_own_files_hold_what_scipy_finds(kind):
    """SciPy carries files from MATLAB 4 to 7.4, in both byte orders."""
    paths = sorted(MATLABS_OWN.glob(f"test{kind}_*.mat")) or pytest.skip("needs SciPy's test files")
    for path in paths:
        found = {
            name: value
            for name, value in scipy.io.loadmat(path, simplify_cells=True).items()
            if name[0] != "_"
        }
        value = found["a" if kind == "multi" else f"test{kind}"]
        if kind == "struct":
            value = np.c_[value["doublefield"], value["complexfield"].real, value["complexfield"].imag]
        elif kind == "structarr":
            value = [list(record.values()) for record in value]
        elif kind == "complex":
            value = np.c_[value.real, value.imag]
        elif kind == "emptycell":
            value = [cell if np.size(cell) else np.nan for cell in value]
        expected = pd.DataFrame(value).map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
        # Any model of its columns lets the command print the cells.
        names = re.search(
            "the columns are (.*)", refusal(f"train {path} -t none {'--sheet a' * (kind == 'multi')}")
        )
        table = pd.DataFrame({name: ["a", "b"] for name in json.loads(f"[{names[1]}]")})
        MLPRegressor((), alpha=1).fit(table, [0, 1]).save("m.mq")
        cells = as_written(path, "--sheet a" * (kind == "multi"))
        for (_, written), (_, column) in zip(cells.items(), expected.items(), strict=True):
            pairs = zip(written, column, strict=True)
            assert all(
                text == cell or np.isclose(float(text or "nan"), cell, 1e-15, equal_nan=True)
                for text, cell in pairs
            )


def test_matlab_7_3_is_named_with_the_way_out():
    Path("t.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(384) + b"\x89HDF")
    assert "version 7.3" in (message := refusal("train t.mat -t y")) and "'-v7'" in message


@pytest.mark.parametrize(
    ("saved", "clean"), [("Concrete_Data.xls", "concrete.csv"), ("ENB2012_data.xlsx", "energy.csv")]
)
def test_public_workbooks_hold_the_numbers_of_their_tables(saved, clean):
    path, expected = (
        public(f"as-saved/{saved}"),
        pd.read_csv(public(f"tables/{clean}"), float_precision="round_trip"),
    )
    command(f"train {path} -t 9 --hidden none --alpha 1 -o m.mq")
    Path("kept.csv").write_text(command(f"predict m.mq {path} --keep *"))
    assert_allclose(pd.read_csv("kept.csv", float_precision="round_trip").iloc[:, :-1], expected, rtol=1e-14)


@pytest.mark.parametrize("labels", [["5%", "10%"], [0.1, 0.25], [2**53 + 1, 2**53 + 2], [False, True]])
def test_a_files_classes_are_scored_on_its_frame(labels):
    frame = pd.DataFrame({"x": np.arange(ROWS) % 2 + np.arange(ROWS) / 1000, "y": labels * (ROWS // 2)})
    frame.to_csv("t.csv", index=False)
    model = trained("t.csv", "-t y --task classify")[0]
    assert [str(label) for label in model.classes_] == sorted(str(label) for label in labels)
    assert model.score(frame[["x"]], frame["y"]) == 1
    assert model.score(frame[["x"]], frame["y"][::-1]) == 0
