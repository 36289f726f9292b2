"""Default fits of ordinary tables, and of tables that are large in one way."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import command, from_formulas, public
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error

from marquardt import NARX, MLPClassifier, MLPRegressor


def error(model, X, y):
    if hasattr(model, "predict_proba"):
        return log_loss(y, model.predict_proba(X), labels=model.classes_)
    return root_mean_squared_error(y, model.predict(X))


def tariff(rows, seed):
    """A target that a few sharp thresholds decide, among useless inputs."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((rows, 8)), columns=list("abcdefgh"))
    y = 2.0 * ((X.a > 0.6) & (X.b < 0.4)) + ((X.c > 0.3) ^ (X.d > 0.7))
    return X, y + random.normal(0, 0.1, rows)


@pytest.fixture(scope="module")
def tariff_model():
    return MLPRegressor(effort=0.2).fit(*tariff(800, 0))


@pytest.mark.parametrize(("name", "most"), [("cmc", 0.9), ("hpc_jobs", 1.0), ("servo", 0.85)])
def test_real_tables_are_fitted_better_than_by_catboost(name, most):
    """On the folds of the suite benchmark, for which the index has CatBoost's error."""
    entry = pd.read_csv(public("suite/index.csv")).set_index("name").loc[name]
    table = pd.read_csv(public(f"suite/{name}.csv"))
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    folds = np.array_split(np.random.default_rng(0).permutation(len(y)), 5)
    is_regression = entry.task == "regression"
    errors = []
    for fold in range(5 if len(y) < 1000 else 2):
        train = np.concatenate(folds[:fold] + folds[fold + 1 :])
        model = (MLPRegressor if is_regression else MLPClassifier)().fit(X.iloc[train], y.iloc[train])
        errors.append(error(model, X.iloc[folds[fold]], y.iloc[folds[fold]]))
    assert (np.sqrt(np.mean(np.square(errors))) if is_regression else np.mean(errors)) < most * entry.catboost


def test_sharp_thresholds_are_found_and_the_estimate_is_honest(tariff_model):
    found = error(tariff_model, *tariff(5000, 1))
    assert found < 0.2
    assert 0.7 < tariff_model.estimate_.error / found < 1.5
    assert_allclose(tariff_model.noise_, found, rtol=0.5)


def test_a_rule_network_is_saved_shown_and_written_as_formulas(tariff_model, tmp_path):
    X = tariff(50, 1)[0]
    assert_array_equal(pickle.loads(pickle.dumps(tariff_model)).predict(X), tariff_model.predict(X))
    tariff_model.save(tmp_path / "tariff.mq")
    assert " rules, " in command(f"show {tmp_path / 'tariff.mq'}")
    assert_allclose(from_formulas(tariff_model, X), tariff_model.predict(X), atol=1e-8)


def test_a_rule_network_goes_on_with_new_rows(tariff_model):
    model = pickle.loads(pickle.dumps(tariff_model)).set_params(warm_start=True).fit(*tariff(3000, 2))
    assert error(model, *tariff(5000, 1)) < 0.95 * error(tariff_model, *tariff(5000, 1))


def test_a_smooth_model_has_no_units_with_corners():
    model = MLPRegressor(smooth=True, effort=0.05).fit(*tariff(400, 0))
    units = " ".join(unit for network in model.networks_ for unit in network.inputs)
    assert not any(name in units for name in ("above(", "laplace(", "ramp("))


def test_simple_data_give_a_small_model(tmp_path):
    random = np.random.default_rng(0)
    x = random.integers(0, 6, (1000, 1)).astype(float)
    model = MLPRegressor().fit(x, 2 * x[:, 0] + random.normal(size=len(x)))
    model.export(tmp_path / "line.c", "c")
    assert len(model.networks_) <= 2
    assert (tmp_path / "line.c").stat().st_size < 20_000


def test_many_levels_are_fitted_as_well_as_by_ridge():
    random = np.random.default_rng(0)
    level, x = np.arange(2500) % 300, random.normal(size=2500)
    X = pd.DataFrame({"c": [f"L{index}" for index in level], "x": x})
    y = x + random.normal(size=300)[level] + random.normal(0, 0.3, len(x))
    spelled = pd.get_dummies(X, dtype=float)
    ridge = RidgeCV(np.logspace(-3, 3, 13)).fit(spelled[:1500], y[:1500])
    model = MLPRegressor(effort=0.2).fit(X[:1500], y[:1500])
    assert error(model, X[1500:], y[1500:]) < 1.03 * error(ridge, spelled[1500:], y[1500:])


def test_many_columns_are_fitted_better_than_by_ridge():
    random = np.random.default_rng(0)
    X = random.normal(size=(700, 600))
    y = X[:, :3].sum(axis=1) + random.normal(0, 0.5, len(X))
    ours, ridge = (model.fit(X[:150], y[:150]) for model in (MLPRegressor(effort=0.2), RidgeCV()))
    assert error(ours, X[150:], y[150:]) < 0.8 * error(ridge, X[150:], y[150:])


def test_many_classes_are_fitted_as_well_as_by_logistic_regression():
    random = np.random.default_rng(0)
    y = np.arange(2000) % 80
    X = 1.5 * random.normal(size=(80, 10))[y] + random.normal(size=(len(y), 10))
    models = (MLPClassifier(effort=0.2), LogisticRegression(max_iter=1000))
    ours, peer = (error(model.fit(X[:800], y[:800]), X[800:], y[800:]) for model in models)
    assert ours < 1.05 * peer


@pytest.mark.parametrize("settings", [{}, {"hidden_layer_sizes": (4,)}, {"folds": 2}])
def test_a_generous_time_limit_changes_nothing(settings, X, y):
    free, limited = (MLPRegressor(max_time=limit, **settings).fit(X, y) for limit in (None, 3600))
    assert_array_equal(free.predict(X), limited.predict(X))
    assert free.estimate_ == limited.estimate_


def test_a_generous_time_limit_changes_nothing_in_a_series():
    y = np.sin(0.3 * np.arange(200)) ** 3
    free, limited = (NARX(max_time=limit).fit(None, y) for limit in (None, 3600))
    assert_array_equal(free.forecast(y, 5), limited.forecast(y, 5))
    assert free.stop_reason_ == limited.stop_reason_ != "max_time"


def test_a_series_says_that_the_time_limit_left_work_undone():
    with pytest.warns(ConvergenceWarning, match="used all"):
        model = NARX(max_time=0).fit(None, np.sin(0.3 * np.arange(200)) ** 3)
    assert model.stop_reason_ == "max_time"


@pytest.mark.parametrize("seconds", [0, 0.02])
def test_no_time_limit_gives_a_worse_model_than_the_linear_one(seconds, tall):
    X, y = tall
    with pytest.warns(ConvergenceWarning, match="used all"):
        model = MLPRegressor(max_time=seconds).fit(X[:30_000], y[:30_000])
    linear = RidgeCV().fit(X[:30_000], y[:30_000])
    assert error(model, X[30_000:], y[30_000:]) < 1.02 * error(linear, X[30_000:], y[30_000:])


def test_more_effort_gives_a_better_fit_of_noiseless_rows(tall):
    X, y = tall
    little, more = (MLPRegressor((12,), effort=effort).fit(X[:2000], y[:2000]) for effort in (0.001, 0.2))
    assert error(more, X[2000:], y[2000:]) < 0.5 * error(little, X[2000:], y[2000:])
    with pytest.raises(ValueError, match=r"effort.*from 0.001 to 1000"):
        MLPRegressor(effort=0).fit(X, y)
