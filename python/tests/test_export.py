"""Every format is run by its own program, and must give what `predict` gives."""

import ctypes
import importlib.util
import json
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from conftest import mixed_frame
from numpy.testing import assert_allclose

from marquardt import MLPClassifier, MLPRegressor

HOSTILE = ['*/ x"; exit(1); /* ??/', "=1+1\n'); system('x'); %{\\", '{{ 7*7 }} """ \u202e $0 @']


@dataclass
class Case:
    model: object
    X: pd.DataFrame
    expected: np.ndarray

    def levels(self, name):
        return (
            sorted(self.X[name].dropna().unique()) if not pd.api.types.is_numeric_dtype(self.X[name]) else []
        )

    def numbers(self):
        """With each label's index in its place."""
        coded = {
            name: self.X[name].map({level: i for i, level in enumerate(self.levels(name))})
            for name in self.X
            if self.levels(name)
        }
        return np.ascontiguousarray(self.X.assign(**coded), dtype=float)

    def check(self, found, tolerance=1e-12, rows=slice(None)):
        found, scale = np.reshape(found, self.expected[rows].shape), np.nanmax(abs(self.expected), axis=0)
        assert_allclose(found / scale, self.expected[rows] / scale, rtol=0, atol=tolerance)


def make(name):
    X, y = mixed_frame()
    task, _, activation = name.partition(" ")
    small = {
        "hidden_layer_sizes": (3, 2),
        "n_networks": 2,
        "max_iter": 15,
        "alpha": 0.1,
        "activation": activation,
    }
    if task == "numbers":
        model = MLPRegressor(**small).fit(X, np.c_[y, 1e6 * y**2])
    elif task in ("two", "three"):
        model = MLPClassifier(**small).fit(X, np.digitize(y, [4.0] if task == "two" else [3.8, 4.6]))
    elif task == "default":
        X = X.drop(columns="alloy").assign(gear=np.arange(len(X)) % 3 * 2 + 4.0).fillna(-999)
        model = MLPRegressor(
            n_networks=4, max_iter=30, log_target=True, missing=-999, categorical=["gear"]
        ).fit(X, y)
    else:
        X = X.assign(alloy=X.alloy.map(dict(zip(["brass", "steel", "étain"], HOSTILE, strict=True))))
        X = X.rename(columns=dict(zip(["alloy", "angle", "load"], HOSTILE, strict=True)))
        model = MLPClassifier((3,), alpha=0.1, max_iter=15).fit(
            X, np.array(HOSTILE)[np.digitize(y, [3.8, 4.6])]
        )
    X = X[:24].copy()
    X.iloc[5] = np.nan
    expected = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)
    return Case(model, X, expected.reshape(len(X), -1))


ACTIVATIONS = ["tanh", "logistic", "half-logistic", "relu", "softplus", "silu"]
NAMES = [f"{task} {activation}" for task in ("numbers", "two", "three") for activation in ACTIVATIONS]
NAMES += ["default", "hostile"]


@pytest.fixture(scope="module", params=NAMES)
def case(request):
    return make(request.param)


def need(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def compiled(model, folder, **settings):
    """The C export as a shared library."""
    model.export(folder / "net.c", "c", name="net", **settings)
    strict = [need("gcc"), "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion"]
    subprocess.check_call([*strict, "-shared", "-fPIC", "net.c", "-o", "net.so", "-lm"], cwd=folder)
    return ctypes.CDLL(folder / "net.so")


def call(function, row, count):
    outputs = np.zeros(count, row.dtype)
    function(row.ctypes, outputs.ctypes)
    return outputs


@pytest.mark.parametrize("single", [False, True])
def test_c(case, single, tmp_path):
    library = compiled(case.model, tmp_path, float=single, derivatives=not single)
    rows, width = case.numbers().astype("f4" if single else "f8"), case.expected.shape[1]
    case.check([call(library.net_predict, row, width) for row in rows], 1e-5 if single else 1e-12)
    assert library.net_self_test() == 0
    assert [library.net_check(row.ctypes) for row in (rows[1], rows[1] * 99, rows[5])] == [1, 0, 0]
    if not single:
        slopes = [call(library.net_jacobian, row, width * len(row)) for row in rows[:5]]
        assert_allclose(slopes, case.model.jacobian(case.X[:5]).reshape(5, -1), rtol=1e-8, atol=1e-13)


def test_c_looks_labels_up_and_refuses_unknown_ones(tmp_path):
    case = make("hostile")
    library = compiled(case.model, tmp_path)
    library.net_level.restype = ctypes.c_double
    assert [library.net_level(1, label.encode()) for label in [*sorted(HOSTILE), "tin"]] == [0, 1, 2, -1]
    assert np.isnan(call(library.net_predict, np.array([0, -1, 100, 9.81, 1010.0]), 3)).all()


def test_python(case, tmp_path):
    case.model.export(tmp_path / "net.py", "python")
    spec = importlib.util.spec_from_file_location("net", tmp_path / "net.py")
    spec.loader.exec_module(net := importlib.util.module_from_spec(spec))
    assert list(case.X) == net.INPUTS
    case.check(net.predict(case.X[case.X.columns[::-1]]))
    case.check(net.predict(case.X.to_numpy()))


@pytest.mark.parametrize("single", [False, True])
def test_onnx(case, single, tmp_path):
    case.model.export(path := tmp_path / "net.onnx", "onnx", float=single)
    onnx.checker.check_model(path, full_check=True)
    real = "f4" if single else "f8"
    feed = {
        name: (
            case.X[[name]].fillna("").to_numpy(object) if case.levels(name) else case.X[[name]].to_numpy(real)
        )
        for name in case.X
    }
    if not any(map(case.levels, case.X)):
        feed = {"inputs": case.X.to_numpy(real)}
    case.check(onnxruntime.InferenceSession(path).run(None, feed)[0], 1e-5 if single else 1e-12)


def test_rust(case, tmp_path):
    case.model.export(tmp_path / "net.rs", "rust")
    rows = repr(case.numbers().tolist()).replace("nan", "f64::NAN")
    each = 'for y in net::predict(&row) { println!("{y}") }'
    main = f"pub mod net;\nfn main() {{ for row in {rows} {{ {each} }} }}"
    (tmp_path / "main.rs").write_text(main)
    subprocess.check_call(
        [need("rustc"), "--edition=2021", "-Dwarnings", "-Adead_code", "main.rs"], cwd=tmp_path
    )
    case.check([float(line) for line in subprocess.check_output(tmp_path / "main").split()])


def test_octave(case, tmp_path):
    case.model.export(tmp_path / "net.m", "matlab")

    def cell(value):
        return (
            f"char({list(value.encode())})"
            if isinstance(value, str)
            else "[]"
            if pd.isna(value)
            else repr(value)
        )

    cells = ";".join(",".join(map(cell, row)) for row in case.X.to_numpy(object))
    script = f"printf('%.17g\\n', net({{{cells}}}).');"
    printed = subprocess.check_output([need("octave-cli"), "--no-history", "--eval", script], cwd=tmp_path)
    case.check([float(line) for line in printed.split()])


def test_json(case, tmp_path):
    case.model.export(tmp_path / "net.json", "json")
    document = json.loads((tmp_path / "net.json").read_text(encoding="utf-8"))

    def feature(own):
        source = document["inputs"][own["input"]]
        x = case.X[source["name"]].replace([float(code) for code in document["missing"]], np.nan)
        if own["kind"] == "gap":
            return x.isna()
        if own["kind"] == "level":
            return x.map(lambda cell: str(cell).removesuffix(".0")) == source["levels"][own["level"]]
        x = np.arcsinh((x - warp["center"]) / warp["width"]) if (warp := source["warp"]) else x
        x = x.fillna(source["fill"])
        return x if own["kind"] == "scaled" else np.interp(x, [own["from"], own["to"]], [-1, 1])

    functions = {
        None: lambda z: z,
        "tanh": np.tanh,
        "logistic": lambda z: 1 / (1 + np.exp(-z)),
        "half-logistic": lambda z: 1 / (1 + np.exp(-z / 2)),
        "relu": lambda z: np.maximum(z, 0),
        "softplus": lambda z: np.logaddexp(z, 0),
        "silu": lambda z: z / (1 + np.exp(-z)),
    }
    features, y = np.column_stack([feature(own) for own in document["features"]]).astype(float), 0
    for network in document["networks"]:
        z = features[:, : len(network["layers"][0]["weights"])]
        for layer in network["layers"]:
            z = functions[layer["activation"]](z @ layer["weights"] + layer["biases"])
        y += network["share"] * z
    if document["finish"] == "logits":
        y = np.exp(np.c_[0 * y, y] if y.shape[1] == 1 else y)
        y /= y.sum(axis=1, keepdims=True)
    case.check((np.exp(y) if document["finish"] == "exp" else y)[:5], rows=slice(5))


def test_workbooks(tmp_path):
    """All in one test, since LibreOffice takes long to start."""
    office, cases = need("soffice"), [make(name) for name in NAMES]
    for number, case in enumerate(cases):
        case.model.export(tmp_path / "untouched.xlsx", "xlsx")
        book = openpyxl.load_workbook(tmp_path / "untouched.xlsx")
        assert not any(cell.data_type == "f" for cell in book["Model"]["A"][:8] + book["Steps"]["A"])
        for row, value in enumerate(case.X.iloc[number % 2], start=4):
            cell = book["Model"].cell(row, 2)
            cell.value = None if pd.isna(value) else value
            cell.data_type = "s" if isinstance(value, str) else "n"
        book.save(tmp_path / f"{number}.xlsx")
    profile, books = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", list(tmp_path.glob("*.xlsx"))
    subprocess.check_output(
        [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out", *books]
    )

    def outputs(name, case):
        sheet, first = (
            openpyxl.load_workbook(tmp_path / "out" / f"{name}.xlsx", data_only=True)["Model"],
            case.X.shape[1] + 6,
        )
        return [sheet.cell(first + output, 2).value for output in range(case.expected.shape[1])]

    for number, case in enumerate(cases):
        case.check(outputs(number, case), rows=slice(number % 2, number % 2 + 1))
    assert sum(outputs("untouched", cases[-1])) == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"to": "cobol"}, "choose from c, onnx"),
        ({"to": "c", "name": "a b"}, "name: must be"),
        ({"to": "json", "float": True}, "only c"),
    ],
)
def test_wrong_settings_write_nothing(settings, words, regressor, X, y, tmp_path):
    with pytest.raises(ValueError, match=words):
        regressor.fit(X, y).export(tmp_path / "net", **settings)
    assert not list(tmp_path.iterdir())
