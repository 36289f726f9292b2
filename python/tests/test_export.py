"""Every format is run by its own program, and must give what `predict` gives."""

import ctypes
import importlib.util
import json
import re
import shutil
import subprocess
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from conftest import mixed_frame, policy
from numpy.testing import assert_allclose

from marquardt import NARX, MLPClassifier, MLPRegressor

HOSTILE = ['*/ x"; exit(1); /* ??/', "=1+1\n'); system('x'); %{\\", '{{ 7*7 }} """ \u202e $0 @']


@dataclass
class Case:
    model: object
    X: pd.DataFrame
    expected: np.ndarray
    single_tolerance: float = 1e-5
    tolerance: float = 1e-12

    def is_text(self, name):
        return not pd.api.types.is_numeric_dtype(self.X[name])

    def rows(self):
        return self.X.astype(object).where(self.X.notna(), None).to_numpy().tolist()

    def numbers(self, level):
        """With the number that `level` gives for each label in its place."""
        coded = {
            name: self.X[name].fillna("").map(lambda label, place=place: level(place, label))
            for place, name in enumerate(self.X)
            if self.is_text(name)
        }
        return np.ascontiguousarray(self.X.assign(**coded), dtype=float)

    def check(self, found, single=False, rows=slice(None)):
        tolerance = self.single_tolerance if single else self.tolerance
        found, scale = np.reshape(found, self.expected[rows].shape), np.nanmax(abs(self.expected), axis=0)
        assert_allclose(found / scale, self.expected[rows] / scale, rtol=0, atol=tolerance)


LABELS = [
    "Malmo\u0308",
    "Lund",
    "lund",
    'say "hi"',
    "it's",
    "007",
    "7",
    "1.10",
    "NA",
    "true",
    "a\\b",
    "%d",
    "日本",
]
MISSING = [np.nan, np.inf, -np.inf, "Unknown", "inconnu\u0301", -999.9, 1e300, "-"]


def odd_case(seed):
    """Any kind of model, on data far from zero, with odd labels and odd codes for a gap."""
    random, rows = np.random.default_rng(seed), 90
    codes = [MISSING[(seed + step) % len(MISSING)] for step in (0, 3, 5)]
    labels = random.permutation(LABELS)[:5]
    # A code in other letters is a label like any other.
    label = random.choice([*labels, "unknown"], rows).astype(object)
    offsets, x = random.choice([0, 100, -3000], 3), random.uniform(-1, 1, (rows, 2))
    y = np.sin(2 * x[:, 0]) + x[:, 1] + (label == labels[0])
    X = pd.DataFrame(
        {
            "a": 20 * x[:, 0] + offsets[0],
            "label": label,
            "b": 20 * x[:, 1] + offsets[1],
            "on": random.random(rows) < 0.5,
            "gear": random.choice([-2, 0.5, 30], rows),
        }
    )
    for row, code in enumerate(codes, start=1):
        X.loc[row :: rows // 3, "label" if isinstance(code, str) else "b"] = code
    settings = {"missing": codes, "categorical": ["gear"], "max_iter": 10, "n_networks": 1 + seed % 3}
    if seed % 4 == 0:
        return X, MLPClassifier(**settings).fit(X, labels[np.digitize(y, [0, 0.8])])
    if seed % 4 == 1:
        return X, MLPClassifier((3,), **settings).fit(X, y > 0)
    targets = 50 * np.c_[y, y**2][:, : seed % 4 - 1] + 1000
    return X, MLPRegressor(log_target=seed % 8 > 4, **settings).fit(X, targets)


def series_case(offset):
    """The one-step function of a series model, whose inputs are the lags."""
    u, y = np.repeat(np.random.default_rng(0).uniform(-1, 1, 40), 5), np.zeros(200)
    for step in range(1, 200):
        y[step] = 0.8 * y[step - 1] + np.tanh(2 * u[step - 1])
    u, y = u - offset, y + offset
    model = NARX(1, hidden_layer_sizes=(3,), n_networks=2, max_iter=5).fit(u, y)
    X, expected = pd.DataFrame({"y[t-1]": y[:24], "u[t-1]": u[:24]}), model.predict(u, y)[1:25, None]
    X.iloc[5], expected[5] = np.nan, np.nan
    return Case(model, X, expected)


def basis_case(bump):
    """A default fit of few rows, which a basis-function network leads."""
    if bump == "cauchy":
        X, y = mixed_frame(60)
        y = np.c_[y, np.abs(X.clock - 1020) ** 1.5]
    else:
        X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (40, 2)), columns=["a", "b"])
        y = X.a**3 * np.exp(np.sin(3 * np.log(X.b)))
    model = MLPRegressor().fit(X, y)
    assert any(f"{bump}(" in unit for unit in model.networks_[0].inputs)
    X = X[:24].copy()
    X.iloc[5] = np.nan
    # Its weights are large and nearly cancel, which magnifies rounding.
    return Case(model, X, model.predict(X).reshape(len(X), -1), 5e-3, 1e-8)


def families_case(detail):
    """A default fit of noisy rows that keeps a small network of every family."""
    X, y = mixed_frame(120)
    y += np.random.default_rng(0).normal(0, 0.5, len(y)) + (X.clock > 1030) * (X.alloy == "brass")
    small = ["rules.most_trees=20", "rough.most_centers=15", "basis.most_centers=10"]
    with policy(*small, "stacking.least_share=0", "stacking.pruning_tolerance=0"):
        if detail == "classes":
            model = MLPClassifier(effort=0.1).fit(X, np.digitize(y, [3.8, 4.8]))
        else:
            model = MLPRegressor(effort=0.1).fit(X, y)
    units = " ".join(unit for network in model.networks_ for unit in network.inputs)
    assert "laplace(" in units and " * above(" in units and "below(" in units
    X = X[:24].copy()
    X.iloc[5] = np.nan
    expected = model.predict_proba(X) if detail == "classes" else model.predict(X)
    return Case(model, X, expected.reshape(len(X), -1), 1e-4, 1e-10)


@cache
def make(name):
    task, _, detail = name.partition(" ")
    if task == "series":
        return series_case(int(detail))
    if task == "families":
        return families_case(detail)
    if task == "basis":
        return basis_case(detail)
    X, model = odd_case(int(detail)) if task == "odd" else plain_case(name)
    X = X[:24].astype({name: float for name in X if X[name].dtype == bool})
    X.iloc[5] = np.nan
    expected = model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)
    # Far from zero, single precision rounds the inputs themselves by more.
    return Case(model, X, expected.reshape(len(X), -1), 1e-4 if task == "odd" else 1e-5)


def plain_case(name):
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
    return X, model


ACTIVATIONS = ["tanh", "logistic", "half-logistic", "relu", "softplus", "silu"]
NAMES = [f"{task} {activation}" for task in ("numbers", "two", "three") for activation in ACTIVATIONS]
NAMES += ["default", "hostile", "series 0", "series 100", *(f"odd {seed}" for seed in range(8))]
NAMES += ["basis cauchy", "basis gaussian", "families numbers", "families classes"]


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

    def level(place, label):
        library.net_level.restype = ctypes.c_float if single else ctypes.c_double
        return library.net_level(place, label.encode())

    with np.errstate(over="ignore"):
        rows, width = case.numbers(level).astype("f4" if single else "f8"), case.expected.shape[1]
    case.check([call(library.net_predict, row, width) for row in rows], single)
    assert library.net_self_test() == 0
    assert [library.net_check(row.ctypes) for row in (rows[4], rows[4] * 99, rows[5])] == [1, 0, 0]
    if not single and not isinstance(case.model, NARX):
        slopes = [call(library.net_jacobian, row, width * len(row)) for row in rows[:5]]
        assert_allclose(
            slopes, case.model.jacobian(case.X[:5]).reshape(5, -1), rtol=1e-8, atol=case.tolerance / 10
        )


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
        name: case.X[[name]].fillna("").to_numpy(object)
        if case.is_text(name)
        else case.X[[name]].to_numpy(real)
        for name in case.X
    }
    if not any(map(case.is_text, case.X)):
        feed = {"inputs": case.X.to_numpy(real)}
    case.check(onnxruntime.InferenceSession(path).run(None, feed)[0], single)


def test_rust(case, tmp_path):
    case.model.export(tmp_path / "net.rs", "rust")

    def cell(place, value):
        if isinstance(value, str):
            return f"net::level({place}, std::str::from_utf8(&{list(value.encode())}).unwrap()).unwrap()"
        return f'"{np.nan if value is None else value}".parse::<f64>().unwrap()'

    rows = (
        "["
        + ",".join("[" + ",".join(cell(*item) for item in enumerate(row)) + "]" for row in case.rows())
        + "]"
    )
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

    number_codes = pd.to_numeric(pd.Series(document["missing"]), errors="coerce").dropna()

    def label(cell):
        return unicodedata.normalize("NFC", cell) if isinstance(cell, str) else str(cell).removesuffix(".0")

    def feature(entry):
        source = document["inputs"][entry["input"]]
        x = case.X[source["name"]]
        x = x.mask(x.astype(str).isin(document["missing"]) | x.isin(number_codes))
        if entry["kind"] == "gap":
            return x.isna()
        if entry["kind"] == "level":
            return x.map(label) == source["levels"][entry["level"]]
        x = np.arcsinh((x - warp["center"]) / warp["width"]) if (warp := source["warp"]) else x
        x = x.fillna(source["fill"])
        return x if entry["kind"] == "scaled" else np.interp(x, [entry["from"], entry["to"]], [-1, 1])

    functions = {
        None: lambda z: z,
        "tanh": np.tanh,
        "logistic": lambda z: 1 / (1 + np.exp(-z)),
        "half-logistic": lambda z: 1 / (1 + np.exp(-z / 2)),
        "relu": lambda z: np.maximum(z, 0),
        "softplus": lambda z: np.logaddexp(z, 0),
        "silu": lambda z: z / (1 + np.exp(-z)),
    }
    features, y = np.column_stack([feature(entry) for entry in document["features"]]).astype(float), 0

    def units(basis):
        squares = ((features[:, None, basis["features"]] - basis["centers"]) / basis["lengths"]) ** 2
        if basis["bump"] == "laplace":
            return np.expm1(-np.sqrt(squares).sum(axis=2))
        falls = squares / (1 + squares) if basis["bump"] == "cauchy" else -np.expm1(-squares)
        return np.expm1(np.log1p(-falls * basis["amplitudes"]).sum(axis=2))

    def rule_units(rules):
        for rule in rules:
            if rule["gate"] == 0:
                gates = [1]
            step = np.interp(features[:, rule["feature"]], [rule["from"], rule["to"]], [0, 1])
            gates += [gates[rule["gate"]] * (1 - step), gates[rule["gate"]] * step]
            yield gates[-1]

    for network in document["networks"]:
        z = features[:, : len(network["layers"][0]["weights"])]
        if bases := network["layers"][0].get("bases"):
            z = np.hstack([units(basis) for basis in bases])
        if rules := network["layers"][0].get("rules"):
            z = np.column_stack(list(rule_units(rules)))
        for layer in network["layers"]:
            z = functions[layer["activation"]](z @ layer["weights"] + layer["biases"])
        y += network["share"] * z
    if document["finish"] == "logits":
        y = np.exp(np.c_[0 * y, y] if y.shape[1] == 1 else y)
        y /= y.sum(axis=1, keepdims=True)
    answered = np.arange(len(y)) != 5
    case.check((np.exp(y) if document["finish"] == "exp" else y)[answered], rows=answered)


def test_workbooks(tmp_path):
    """All in one test, since LibreOffice takes long to start."""
    office, cases = need("soffice"), [make(name) for name in NAMES]
    for number, case in enumerate(cases):
        case.model.export(tmp_path / f"untouched{number}.xlsx", "xlsx")
        book = openpyxl.load_workbook(tmp_path / f"untouched{number}.xlsx")
        assert not any(cell.data_type == "f" for cell in book["Model"]["A"][:8] + book["Steps"]["A"])
        assert not any(cell.data_type == "f" for row in book["Labels"] for cell in row)
        for row, value in enumerate(case.rows()[number % 4], start=4):
            cell = book["Model"].cell(row, 2)
            cell.value = typed = str(value) if value in (np.inf, -np.inf) else value
            cell.data_type = "s" if isinstance(typed, str) else "n"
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
        case.check(outputs(number, case), rows=slice(number % 4, number % 4 + 1))
        untouched = outputs(f"untouched{number}", case)
        assert np.isfinite(untouched).all()
        if isinstance(case.model, MLPClassifier):
            assert sum(untouched) == pytest.approx(1)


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


def test_a_python_export_of_thousands_of_inputs_loads(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 3100))
    model = MLPRegressor((), alpha=1, max_iter=2).fit(X, X[:, 0])
    model.export(tmp_path / "net.py", "python")
    exec((tmp_path / "net.py").read_text(), net := {})
    assert_allclose(net["predict"](X), model.predict(X), atol=1e-12)


def test_no_matlab_file_hides_a_function_that_it_calls(tmp_path):
    model = make("hostile").model
    model.export(tmp_path / "net.m", "matlab")
    code = re.sub(r"^%.*|'[^'\n]*'", "", (tmp_path / "net.m").read_text(), flags=re.MULTILINE)
    called = set(re.findall(r"(\w+)\(", code)) - set(re.findall(r"^ *(\w+) = ", code, re.MULTILINE)) - {"net"}
    assert "size" in called
    for name in [*called, "end", "my-model"]:
        with pytest.raises(ValueError, match=r"such as my_model\.m"):
            model.export(tmp_path / f"{name}.m", "matlab")


@pytest.mark.parametrize("offsets", [(1.7e9, 0), (0, 1e7)])
def test_single_precision_that_would_spoil_the_model_is_refused(offsets, regressor, tmp_path):
    t = pd.DataFrame({"t": np.arange(300.0)})
    y = np.sin(t.t / 50).rename("y")
    regressor.fit(t + offsets[0], y + offsets[1])
    for to in ("c", "rust", "onnx"):
        with pytest.raises(ValueError, match=f"subtract a constant from {'t' if offsets[0] else 'y'},"):
            regressor.export(tmp_path / "net", to, float=True)
    assert "Single precision changes" in regressor.fit(t, y).export(tmp_path / "net", "c", float=True)
