"""Ensembles, the evidence, and the options that shape them."""

import numpy as np
import pandas as pd
import pytest
from conftest import from_formulas
from numpy.testing import assert_allclose

from marquardt import MLPRegressor


@pytest.fixture
def doses():
    """Enough rows for ramps, with an input that spans decades and one that has a wild value."""
    x, power, spiky = np.random.default_rng(0).random((3, 300))
    spiky[7] = 1e6
    return pd.DataFrame({"x": x, "dose": 1e6**power, "spiky": spiky - 3}), np.exp(np.sin(4 * x) + power)


def test_networks_and_their_inputs_reproduce_the_predictions(doses):
    X, y = doses
    model = MLPRegressor(n_networks=4, log_target=True, max_iter=10).fit(X, y)
    assert_allclose(np.exp(from_formulas(model, X)), model.predict(X), rtol=1e-8)
    assert any(network.inputs[-1].startswith("ramp(asinh((spiky + ") for network in model.networks_)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"hidden_layer_sizes": 2, "n_networks": 2}, "several networks"),
        ({"max_weights": 20}, "'dose'"),
        ({"hidden_layer_sizes": 2, "log_target": True}, "transforms"),
    ],
)
def test_only_a_plain_network_has_coefs(given, reason, doses):
    model = MLPRegressor(max_iter=5, **given).fit(*doses)
    for name in ["coefs_", "intercepts_"]:
        with pytest.raises(AttributeError, match=f"{reason}.*networks_"):
            getattr(model, name)


def test_a_small_network_on_raw_inputs_is_plain(doses):
    model = MLPRegressor(max_weights=20, raw_inputs=True, max_iter=5).fit(*doses)
    assert sum(part.size for part in model.coefs_ + model.intercepts_) <= 20
    assert model.networks_[0].inputs == ["x", "dose", "spiky"]


def test_the_evidence_finds_the_noise(tall):
    X = tall[0][:1000, :3]
    y = X[:, :2] + np.random.default_rng(2).normal(size=(1000, 2)) * [0.1, 0.5]
    model = MLPRegressor(()).fit(X, y)
    assert_allclose(model.noise_, [0.1, 0.5], rtol=0.15)
    assert 2 <= model.effective_weights_ <= 8 and model.alpha_ > 0
    assert isinstance(model.fit(X, y[:, 0]).noise_, float)
    model.set_params(alpha=0.5).fit(X, y)
    assert (model.noise_, model.effective_weights_, model.alpha_) == (None, None, 0.5)


def test_huber_sees_past_outliers(regressor, X, y):
    spoiled = y + 50 * (np.arange(len(y)) % 30 == 0)
    assert regressor.fit(X, spoiled).score(X, y) < 0
    regressor.set_params(loss="huber", alpha="auto", max_iter=None)
    assert regressor.fit(X, spoiled).score(X, y) > 0.9
    with pytest.raises(ValueError, match=r"^loss.*huber"):
        regressor.set_params(loss="poisson").fit(X, y)


def test_a_callback_tells_the_networks_apart(regressor, X, y):
    seen = []
    regressor.set_params(n_networks=3, callback=seen.append).fit(X, y)
    assert {state.network for state in seen} == {0, 1, 2}
    assert min(state.done for state in seen) == 0 and 0.5 < max(state.done for state in seen) <= 1


def test_the_share_that_is_done_never_falls(X, y):
    done = []
    MLPRegressor(n_jobs=1, callback=lambda state: done.append(state.done)).fit(X, y)
    assert done == sorted(done) and done[0] < done[-1]
