"""The options of a fit, and what it reports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone


def test_coefs_apply_to_raw_inputs(regressor, X, y):
    X = X * [1e3, 1, 1e-3] + 5
    (first, second), biases = regressor.fit(X, y).coefs_, regressor.intercepts_
    assert_allclose(
        (np.tanh(X @ first + biases[0]) @ second + biases[1])[:, 0], regressor.predict(X), atol=1e-8
    )


def test_the_record_of_a_fit(regressor, X, y):
    regressor.set_params(goal=0.01).fit(X, y)
    assert (regressor.solver_, regressor.stop_reason_) == ("lm", "goal")
    assert regressor.loss_ == pytest.approx(np.mean((regressor.predict(X) - y) ** 2), rel=1e-3)
    assert regressor.best_loss_ == regressor.loss_curve_[-1] <= 0.01
    assert {len(column) for column in regressor.history_.values()} == {regressor.n_iter_ + 1}


def test_class_weights_are_row_weights(classifier, X, bands):
    classifier.set_params(max_iter=3)
    balanced = len(bands) / 3 / np.bincount(bands)
    for labels in [np.array([5, 10, 20]), np.array(["a", "b", "c"])]:
        for rule, factors in [("balanced", balanced), ({labels[1]: 4}, np.array([1, 4, 1]))]:
            by_class = clone(classifier).set_params(class_weight=rule).fit(X, labels[bands])
            chances = by_class.predict_proba(X)[np.arange(len(X)), bands]
            expected = np.average(-np.log(chances), weights=factors[bands])
            assert by_class.loss_ == pytest.approx(expected, rel=1e-4)


def test_balancing_raises_the_recall_of_a_rare_class(classifier, tall):
    X, rare = tall[0][:4000, :1], tall[1][:4000] > 4
    classifier.set_params(hidden_layer_sizes=(), early_stopping=True)
    plain = classifier.fit(X, rare).predict(X[rare]).mean()
    assert classifier.set_params(class_weight="balanced").fit(X, rare).predict(X[rare]).mean() > plain + 0.5


def test_warm_start_goes_on_from_the_last_weights(regressor, X, y):
    first = regressor.set_params(max_iter=3, warm_start=True).fit(X, y).loss_
    assert regressor.fit(X, y).history_["loss"][0] == pytest.approx(first, rel=1e-4)
    assert regressor.loss_ < first
    with pytest.raises(ValueError, match="hidden_layer_sizes"):
        regressor.set_params(hidden_layer_sizes=(2,)).fit(X, y)


def test_warm_start_keeps_the_classes(classifier, X, bands):
    classifier.set_params(warm_start=True).fit(X, bands).fit(X[bands > 0], bands[bands > 0])
    assert classifier.classes_.tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="3"):
        classifier.fit(X, bands + 1)


def test_own_validation_rows_choose_the_weights(regressor, X, y):
    y = y + np.random.default_rng(2).normal(size=len(y))
    regressor.set_params(n_iter_no_change=3).fit(X[:40], y[:40], X_val=X[40:], y_val=y[40:])
    assert regressor.stop_reason_ == "validation"
    error = np.mean((regressor.predict(X[40:]) - y[40:]) ** 2)
    assert error == pytest.approx(regressor.history_["validation_loss"].min(), rel=1e-4)
    regressor.set_params(n_iter_no_change=np.inf, tol=0).fit(X[:40], y[:40], X_val=X[40:], y_val=y[40:])
    assert regressor.stop_reason_ == "max_iter"
    with pytest.raises(ValueError, match="give both"):
        regressor.fit(X, y, X_val=X)


def test_early_stopping_holds_back_its_fraction(regressor, X, y):
    regressor.set_params(early_stopping=True, validation_fraction=0.25).fit(X, y)
    assert regressor.t_ == 90 * regressor.n_iter_


def test_a_callback_sees_each_iteration_and_can_stop(regressor, X, y):
    seen = []
    regressor.set_params(callback=lambda state: seen.append(state) or state.iteration == 4).fit(X, y)
    assert [state.loss for state in seen] == regressor.history_["loss"].tolist()
    assert (regressor.n_iter_, regressor.stop_reason_) == (4, "cancelled")


def test_a_callbacks_exception_reaches_the_caller(regressor, X, y):
    with pytest.raises(ZeroDivisionError):
        regressor.set_params(callback=lambda state: 1 / 0).fit(X, y)


def test_only_verbose_prints(regressor, X, y, capfd):
    regressor.fit(X, y)
    assert capfd.readouterr() == ("", "")
    regressor.set_params(verbose=True).fit(X, y)
    out, err = capfd.readouterr()
    assert not out and "░" in err and f"{regressor.n_iter_} iterations" in err


def test_seeds_leave_numpys_generator_alone(regressor, X, y):
    def loss(seed):
        return regressor.set_params(random_state=seed).fit(X, y).loss_

    before = np.random.get_state()
    assert loss(1) == loss(np.int64(1)) != loss(2)
    assert loss(np.random.RandomState(3)) == loss(np.random.RandomState(3))
    assert loss(None) != loss(None)
    assert_array_equal(np.random.get_state()[1], before[1])
    assert np.random.get_state()[2] == before[2]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("solver", "newton"),
        ("activation", "step"),
        ("hidden_layer_sizes", (0,)),
        ("hidden_layer_sizes", (-1,)),
        ("hidden_layer_sizes", 2.5),
        ("n_networks", 0),
        ("n_networks", "many"),
        ("max_weights", 1),
        ("smooth", "yes"),
        ("log_target", True),
        ("loss", "huber"),
        ("alpha", -1),
        ("alpha", np.nan),
        ("alpha", 1j),
        ("max_iter", -1),
        ("n_iter_no_change", 0),
        ("n_iter_no_change", -1),
        ("n_jobs", 0),
        ("random_state", -1),
        ("class_weight", "heavy"),
        ("class_weight", {7: 1}),
        ("class_weight", {0: np.nan}),
        ("callback", 3),
    ],
)
def test_a_bad_parameter_is_named(name, value, classifier, X, bands):
    with pytest.raises(ValueError, match=f"^{name}"):
        classifier.set_params(**{name: value}).fit(X, bands)


def test_adam_names_what_to_use(regressor, X, y):
    with pytest.raises(ValueError, match='solver="auto"'):
        regressor.set_params(solver="adam").fit(X, y)
