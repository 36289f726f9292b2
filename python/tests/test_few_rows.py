"""Default fits of few rows, repeated rows and counts: their errors, and what they say of those."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import command, policy
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss

import marquardt
from marquardt import MLPClassifier, MLPRegressor


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def coverage(model, X, y):
    lower, upper = model.predict_interval(X, 0.95)
    return np.mean((lower <= y) & (y <= upper))


def line(rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    return X, X @ [1, -0.5, 0.25] + random.normal(0, 0.5, rows)


def hill(rows, seed):
    X = np.random.default_rng(seed).random((rows, 6))
    return X, np.exp(-3 * ((X[:, :3] - 0.4) ** 2).sum(axis=1)) + X[:, 3] * X[:, 4] + 0.1 * X[:, 5]


def power_law(rows, seed, noise=0.0):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 10, (rows, 3))
    return X, X[:, 0] ** 2 * X[:, 1] ** 0.5 / X[:, 2] * np.exp(random.normal(0, noise, rows))


@pytest.mark.parametrize("rows", [8, 15, 16])
def test_a_noisy_line_is_fitted_about_as_well_as_by_ridge(rows):
    new = line(2000, 999)
    ours, ridge = (
        np.mean([rmse(kind().fit(*line(rows, seed)), *new) for seed in range(12)])
        for kind in (MLPRegressor, RidgeCV)
    )
    assert ours < 1.15 * ridge


def test_pure_noise_is_not_claimed_to_be_predictable():
    ratios, gains = [], []
    for seed in range(12):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(1030, 10)), random.normal(size=1030)
        model = MLPRegressor().fit(X[:30], y[:30])
        ratios.append(model.estimate_.error / rmse(model, X[30:], y[30:]))
        gains.append(model.estimate_.error / model.estimate_.linear_error)
    assert 0.88 < np.median(ratios) < 1.25
    assert np.median(gains) > 0.9


@pytest.mark.parametrize("settings", [{}, {"max_weights": 100}, {"hidden_layer_sizes": (6,)}])
def test_the_estimate_of_noiseless_rows_is_not_too_low(settings):
    new = hill(2000, 99)
    models = [MLPRegressor(**settings).fit(*hill(60, seed)) for seed in range(7)]
    assert 0.85 < np.median([model.estimate_.error / rmse(model, *new) for model in models]) < 2.2
    assert np.median([coverage(model, *new) for model in models]) > 0.9


@pytest.mark.parametrize("rows", [5, 12, 20])
def test_intervals_hold_at_any_number_of_rows(rows):
    held = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = random.random((rows + 500, 1))
        y = 2 * X[:, 0] + X[:, 0] ** 2 + random.normal(0, 0.1, len(X))
        held.append(coverage(MLPRegressor().fit(X[:rows], y[:rows]), X[rows:], y[rows:]))
    assert 0.91 < np.mean(held) < 0.995


def test_without_noise_the_deviation_is_small_at_the_rows_and_grows_between_them():
    x = np.linspace(0, 6, 12)[:, None]
    model = MLPRegressor().fit(x, np.sin(2 * x[:, 0]))
    at_rows, between = (model.predict(points, return_std=True)[1] for points in (x, (x[1:] + x[:-1]) / 2))
    assert np.median(at_rows) < 0.2 * np.median(between)


@pytest.mark.parametrize("replicates", [5, 20])
def test_replicates_are_held_out_together(replicates):
    def truth(X):
        return np.sin(2 * X[:, 0]) * X[:, 1]

    ratios = []
    for seed in range(7):
        random = np.random.default_rng(seed)
        X, new = random.uniform(-2, 2, (30, 2)).repeat(replicates, axis=0), random.uniform(-2, 2, (2000, 2))
        model = MLPRegressor().fit(X, truth(X) + random.normal(0, 0.02, len(X)))
        ratios.append(model.estimate_.error / rmse(model, new, truth(new)))
    assert np.median(ratios) > 0.6
    assert "levels" not in model.estimate_.method


def test_the_estimate_of_a_grid_says_that_it_is_of_the_levels():
    X = np.array(list(itertools.product((-1.0, 0.0, 1.0), repeat=4)))
    model = MLPRegressor().fit(X, (X**2).sum(axis=1) + X[:, 0] * X[:, 1])
    assert "the error between those may be far larger" in pickle.loads(pickle.dumps(model)).estimate_.method


@pytest.mark.parametrize("first", [300, 301])
@pytest.mark.parametrize("as_weights", [False, True])
def test_repeated_classes_and_their_weights_are_counts(first, as_weights):
    X, y = np.array([[0], [0], [1], [1]]), np.array(["no", "yes"] * 2)
    counts = np.array([first, 100, 100, 300])
    if as_weights:
        model = MLPClassifier().fit(X, y, sample_weight=counts)
    else:
        model = MLPClassifier().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], [0.25, 0.75], atol=0.025)
    assert model.estimate_.error == pytest.approx(0.25, abs=0.04)


def test_counts_at_many_doses_give_the_response_curve():
    dose = np.linspace(-3, 3, 15)
    hits = np.random.default_rng(0).binomial(200, expit(3 * dose))
    X, y = np.tile(dose, 2)[:, None], np.repeat([1, 0], 15)
    model = MLPClassifier().fit(X, y, sample_weight=np.r_[hits, 200 - hits])
    assert_allclose(model.predict_proba(dose[:, None])[:, 1], expit(3 * dose), atol=0.07)


def test_copies_and_large_weights_do_not_make_a_classifier_overconfident():
    random = np.random.default_rng(0)
    X = random.normal(size=(1060, 4))
    y = random.random(len(X)) < expit(2 * X[:, 0])
    once = MLPClassifier().fit(X[:60], y[:60])
    copied = MLPClassifier().fit(np.tile(X[:60], (7, 1)), np.tile(y[:60], 7))
    weighted = MLPClassifier().fit(X[:60], y[:60], sample_weight=np.full(60, 1000))
    for model in (copied, weighted):
        loss, usual = (log_loss(y[60:], fit.predict_proba(X[60:])) for fit in (model, once))
        assert loss < 1.05 * usual
        assert model.estimate_.error >= once.estimate_.error - 0.02


@pytest.mark.parametrize("listings", [1, 3, 30])
def test_exclusive_or_is_learned(listings):
    X, y = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (listings, 1)), np.tile([0, 1, 1, 0], listings)
    assert_array_equal(MLPClassifier().fit(X, y).predict(X), y)


def test_a_bowl_is_found_from_fifty_points():
    X = np.random.default_rng(0).uniform(-1, 1, (1050, 5))
    y = (X**2).sum(axis=1)
    assert MLPRegressor().fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.999999


@pytest.mark.parametrize(("name", "first"), [("timestamp", 0), ("time", 1.7e9), ("time_ms", 1.7e12)])
def test_a_numeric_timestamp_orders_the_rows_as_dates_do(name, first):
    random = np.random.default_rng(5)
    X = pd.DataFrame({name: first + 60 * np.arange(500), "x": random.normal(size=500)})
    y = X.x + np.cumsum(random.normal(0, 0.3, 500))
    dates = X.assign(**{name: pd.date_range("2024-01-01", periods=500, freq="min")})
    assert MLPRegressor((3,)).fit(X, y).estimate_ == MLPRegressor((3,)).fit(dates, y).estimate_


def test_elapsed_time_stays_an_input():
    X = pd.DataFrame({"time": np.linspace(0, 5, 40), "x": np.random.default_rng(0).random(40)})
    y = np.exp(-X.time) + X.x
    assert MLPRegressor().fit(X, y).score(X, y) > 0.999


def test_inputs_that_nearly_depend_on_each_other_are_named():
    a, other, c = np.random.default_rng(0).normal(size=(3, 100))
    X = pd.DataFrame({"a": a, "c": c, "b": a + 0.045 * other, "d": c + a[::-1]})
    model = MLPRegressor(()).fit(X, X.a + X.b)
    assert model.influence(X).dependent == [["a", "b"]]


def test_a_power_law_is_found_in_logarithms_and_survives_saving(tmp_path):
    model, (X, y) = MLPRegressor().fit(*power_law(15, 0)), power_law(500, 1)
    assert_allclose(model.predict(X), y, rtol=0.01)
    model.save(tmp_path / "law.mq")
    assert "logarithm" in command(f"show {tmp_path / 'law.mq'}")
    assert_array_equal(marquardt.load(tmp_path / "law.mq").predict_interval(X), model.predict_interval(X))


def test_a_fit_in_logarithms_predicts_means():
    # With this much noise, logarithms seldom lower the leave-one-out error by enough to be chosen.
    with policy("basis.log_targets.error_ratio=10"):
        model = MLPRegressor().fit(*power_law(300, 0, 0.6))
    X, y = power_law(20_000, 1, 0.6)
    assert model.networks_[0].inputs[0].count("asinh(") > 0
    # Medians would be 16% lower.
    assert np.mean(y / model.predict(X)) == pytest.approx(1, abs=0.08)


def test_a_model_that_chose_logarithms_is_tested_on_targets_of_any_sign(tmp_path):
    X, y = power_law(30, 0)
    MLPRegressor().fit(pd.DataFrame(X, columns=list("abc")), pd.Series(y, name="y")).save(tmp_path / "law.mq")
    y[:2] = 0, -1
    pd.DataFrame(np.c_[X, y], columns=list("abcy")).to_csv(tmp_path / "new.csv", index=False)
    assert "RMSE" in command(f"test {tmp_path / 'law.mq'} {tmp_path / 'new.csv'}")


def test_a_basis_function_network_goes_on_with_new_rows():
    model, new = MLPRegressor(warm_start=True).fit(*hill(40, 0)), hill(500, 99)
    before = rmse(model, *new)
    assert rmse(model.fit(*hill(120, 0)), *new) < 0.5 * before


def test_a_curve_is_fitted_from_few_runs():
    t, X = np.linspace(0, 1, 40), np.random.default_rng(0).random((560, 3))
    Y = X[:, :1] * np.exp(-3 * X[:, 1:2] * t) * np.cos(6 * t + X[:, 2:])
    assert rmse(MLPRegressor().fit(X[:60], Y[:60]), X[60:], Y[60:]) < 2e-3


@pytest.mark.parametrize("rows", [40, 400])
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--hidden 3", {"hidden_layer_sizes": (3,)}),
        ("--hidden 3 --alpha 0.1", {"hidden_layer_sizes": (3,), "alpha": 0.1}),
    ],
)
def test_the_command_and_python_give_the_same_estimate(rows, flags, settings, tmp_path):
    X, y = line(rows, 0)
    pd.DataFrame(np.c_[X, y], columns=list("abcy")).to_csv(tmp_path / "line.csv", index=False)
    printed = command(f"train {tmp_path / 'line.csv'} --target y --json -o {tmp_path / 'line.mq'} {flags}")
    assert json.loads(printed)["estimate"]["rmse"]["y"] == MLPRegressor(**settings).fit(X, y).estimate_.error
