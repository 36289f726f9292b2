"""Error estimates, intervals, flags and derivatives, on the tables where naive ones mislead."""

import numpy as np
import pandas as pd
import pytest
from conftest import policy, public
from numpy.testing import assert_allclose, assert_array_equal

from marquardt import MLPClassifier, MLPRegressor


def noisy(rows, seed):
    random = np.random.default_rng(seed)
    X = random.uniform(-2, 2, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + random.normal(0, 0.2, rows)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_intervals_hold_and_the_estimate_is_true_over_twenty_seeds():
    held, ratios = [], []
    for seed in range(20):
        model, (X, y) = MLPRegressor().fit(*noisy(300, seed)), noisy(1000, 100 + seed)
        lower, upper = model.predict_interval(X, 0.95)
        held.append(np.mean((lower <= y) & (y <= upper)))
        ratios.append(model.estimate_.error / rmse(model, X, y))
    assert 0.92 <= np.mean(held) <= 0.98
    assert 0.9 < np.mean(ratios) < 1.15
    assert model.estimate_.linear_error > 2.5 * model.estimate_.error


def test_rows_listed_twice_have_the_estimate_of_the_rows():
    X, y = noisy(60, 0)
    once, twice = MLPRegressor().fit(X, y), MLPRegressor().fit(np.tile(X, (2, 1)), np.tile(y, 2))
    assert_array_equal(twice.predict(X), once.predict(X))
    assert twice.estimate_ == once.estimate_
    assert once.estimate_.error > 0.17


def test_nearly_equal_repeats_do_not_vouch_for_each_other():
    X, y = noisy(60, 0)
    assert MLPRegressor().fit(np.tile(X, (2, 1)), np.r_[y, y + 1e-3]).estimate_.error > 0.17


def test_intervals_widen_in_a_hole_and_outside_and_those_rows_are_flagged():
    random = np.random.default_rng(0)
    x = np.r_[random.uniform(0, 3, 100), random.uniform(8, 11, 100)][:, None]
    model = MLPRegressor().fit(x, np.sin(2 * x[:, 0]) + random.normal(0, 0.05, 200))
    inside, hole, outside = model.predict([[1.5], [5.5], [15.0]], return_std=True)[1]
    assert inside == pytest.approx(0.05, rel=0.3)
    assert min(hole, outside) > 2 * inside
    assert model.flags([[1.5], [5.5], [15.0]]).tolist() == ["", "far", "range"]


def test_a_log_target_has_positive_intervals(X, y):
    model = MLPRegressor((4,), log_target=True).fit(X, np.exp(y))
    lower, upper = model.predict_interval(5 * X, 0.999)
    assert (lower > 0).all()
    assert_allclose(np.sqrt(lower * upper), model.predict(5 * X))


def test_a_fit_that_holds_nothing_out_needs_folds(regressor):
    X, y = noisy(200, 0)
    assert regressor.fit(X, y).estimate_ is None
    with pytest.raises(ValueError, match="folds=5"):
        regressor.predict_interval(X)
    estimate = regressor.set_params(folds=4).fit(X, y).estimate_
    assert (estimate.rows, "4 separate fits" in estimate.method) == (200, True)
    assert estimate.error == pytest.approx(rmse(regressor, *noisy(2000, 1)), rel=0.25)


def test_groups_give_the_error_on_unseen_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(20), 15)
    X = np.c_[random.uniform(size=(20, 2))[groups], random.uniform(size=300)]
    y = X[:, 2] + random.normal(0, 1, 20)[groups] + random.normal(0, 0.05, 300)
    order = random.permutation(300)
    assert MLPRegressor().fit(X[order], y[order]).estimate_.error < 0.4
    assert MLPRegressor().fit(X, y, groups=[f"batch {group}" for group in groups]).estimate_.error > 0.7


def test_drift_is_found_from_the_errors_alone_and_a_sweep_is_no_drift():
    random, steps = np.random.default_rng(0), np.arange(600)
    X = np.c_[np.sin(steps / 7), random.normal(size=600)]
    y = X[:, 0] + np.cumsum(random.normal(0, 0.05, 600))
    assert "later blocks of time" in MLPRegressor((4,)).fit(X, y).estimate_.method
    assert "at random" in MLPRegressor((4,), independent=True).fit(X, y).estimate_.method
    assert "at random" in MLPRegressor((4,)).fit(steps[:, None] / 50, np.sin(steps / 50)).estimate_.method


def test_probabilities_come_true():
    def draw(rows, seed):
        X, y = noisy(rows, seed)
        return X, y + np.random.default_rng(seed).logistic(0, 0.7, rows) > 0

    X, y = draw(20_000, 1)
    chances = MLPClassifier().fit(*draw(800, 0)).predict_proba(X)[:, 1]
    bins = pd.DataFrame({"said": chances, "was": y}).groupby(pd.qcut(chances, 5), observed=True).mean()
    assert_allclose(bins.said, bins.was, atol=0.06)


@pytest.mark.parametrize("kind", ["default", "log", "two classes", "three classes"])
def test_derivatives_match_central_differences_on_badly_scaled_columns(kind, X, y, bands):
    X = np.c_[1e-6 * X[:, 0], 1e7 + 1e5 * X[:, 1], 10 ** (4 + 1.5 * X[:, 2])]
    if kind in ("default", "log"):
        model = MLPRegressor(n_networks=4, max_iter=40, log_target=kind == "log").fit(
            X, np.c_[y + 2, 1e4 * y**2 + 1]
        )
    else:
        model = MLPClassifier((4,), alpha=1.0).fit(X, bands if kind == "three classes" else bands > 0)
    predict, rows = getattr(model, "predict_proba", model.predict), (X[:20] + X[20:40]) / 2
    steps = 1e-6 * np.array([1e-6, 1e5, 100])
    differences = np.stack(
        [predict(rows + step) - predict(rows - step) for step in np.diag(steps)], axis=2
    ) / (2 * steps)
    scale = abs(predict(rows)).max(axis=0)[:, None] * 1e-6 / steps
    assert_allclose(model.jacobian(rows) / scale, differences / scale, atol=1e-6)


def test_influence_ranks_inputs_and_names_those_that_depend_on_each_other(X):
    frame = pd.DataFrame(X, columns=["weak", "idle", "strong"])
    y = 0.3 * frame.weak + 2 * frame.strong
    found = MLPRegressor(()).fit(frame, y).influence(frame)
    assert (list(found.ranking), found.dependent) == (["strong", "weak", "idle"], [])
    assert found.ranking["weak"] / found.ranking["strong"] == pytest.approx(0.15, rel=0.2)
    frame["total"] = 3 * frame.weak - frame.idle + 7
    assert MLPRegressor(()).fit(frame, y).influence(frame).dependent == [["weak", "idle", "total"]]


def test_energy_has_twelve_shapes_and_an_optimiser_would_leave_them():
    table = pd.read_csv(public("tables/energy.csv"))
    X, y = table.iloc[:, :8], table.heating_load
    model = MLPRegressor().fit(X, y)
    assert model.estimate_.error < 0.5
    assert MLPRegressor().fit(X, y, groups=X.rel_compactness).estimate_.error > 3
    roaming = pd.DataFrame(np.random.default_rng(0).uniform(X.min(), X.max(), (1000, 8)), columns=X.columns)
    assert np.mean(model.flags(roaming) == "far") > 0.95
    assert (model.flags(X) == "").all()


def test_a_drifting_sensor_log_is_judged_on_later_time():
    table = pd.read_csv(public("as-saved/AirQualityUCI.csv"), sep=";", decimal=",", na_values=-200).iloc[
        :, :15
    ]
    table = table.dropna(subset="CO(GT)")
    X, y, cut = table.drop(columns="CO(GT)"), table["CO(GT)"], int(0.7 * len(table))
    with pytest.warns(UserWarning, match="left out"):
        dated, shuffled = (
            MLPRegressor((8,), independent=said).fit(X[:cut], y[:cut]) for said in (False, True)
        )
    assert 'by "Date"' in dated.estimate_.method
    assert dated.estimate_.error > 1.4 * shuffled.estimate_.error


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_intervals_widen_in_a_hole_where_dense_networks_lead(seed):
    random = np.random.default_rng(seed)
    x = np.r_[random.uniform(0, 3, 500), random.uniform(8, 11, 500)][:, None]
    with policy("basis.most_features=0"):
        model = MLPRegressor(effort=0.3).fit(x, np.sin(2 * x[:, 0]) + random.normal(0, 0.05, len(x)))
    inside, hole = model.predict([[1.5], [5.5]], return_std=True)[1]
    assert hole > 3 * inside
