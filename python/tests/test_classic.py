"""Pattern files, the options of the papers' programs, and the solvers' own settings."""

from pathlib import Path

import numpy as np
import pytest

from marquardt import MLPClassifier, MLPRegressor, load, read_patterns

X = np.linspace(0, 1, 30)[:, None]
CLASSES = np.repeat([1, 2, 3], 10)


def test_pattern_files_give_arrays(tmp_path: Path) -> None:
    (tmp_path / "TRAIN.IN").write_text("2 2 1 2\n0 5 1\n1 6\n2\n")
    (tmp_path / "TEST.IN").write_text("2\n0 5 1 1 6 2\n")
    for inputs, y in read_patterns(tmp_path / "TRAIN.IN"), read_patterns(tmp_path / "TEST.IN", (2, 1)):
        assert (inputs.tolist(), y.tolist()) == ([[0, 5], [1, 6]], [1, 2])
    with pytest.raises(ValueError, match=r"TEST\.IN, line 2"):
        read_patterns(tmp_path / "TEST.IN", (3, 1))


def test_one_output_trains_until_correct_and_keeps_its_options(tmp_path: Path) -> None:
    classic = {"class_coding": "one-output", "until_correct": True, "check_gradient": True}
    model = MLPClassifier((3,), solver="lm", alpha=0, damping=0.1, classic=classic).fit(X, CLASSES)
    assert (model.stop_reason_, model.n_outputs_, model.strict_score(X, CLASSES)) == ("all_correct", 1, 1)
    assert model.gradient_error_ is not None and model.gradient_error_ < 1e-6
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)
    # An output between two levels has a nearest class, but is not correct by 40-20-40.
    dense = np.linspace(0, 1, 1000)[:, None]
    assert model.strict_score(dense, model.predict(dense)) < 1
    model.save(tmp_path / "m.mq")
    assert load(tmp_path / "m.mq").get_params() == model.get_params()


def test_coefs_lead_through_logistic_outputs_to_raw_targets() -> None:
    model = MLPRegressor((2,), classic={"output_activation": "half-logistic"}).fit(X, 50 + 9 * X[:, 0])
    (first, second, third), (a, b, c) = model.coefs_, model.intercepts_
    outputs = 1 / (1 + np.exp(-(np.tanh(X @ first + a) @ second + b) / 2))
    assert np.allclose((outputs @ third + c)[:, 0], model.predict(X))


def test_settings_that_cannot_count_are_named() -> None:
    with pytest.warns(UserWarning, match="no use for momentum;"):
        MLPClassifier((2,), solver="lm", momentum=0.5, damping=1).fit(X, CLASSES)
    with pytest.raises(ValueError, match="start_rang"):
        MLPClassifier(classic={"start_rang": 1}).fit(X, CLASSES)


@pytest.mark.parametrize(
    ("solver", "name"),
    [
        ("incremental-descent", "learning_rate_init"),
        ("steepest-descent", "momentum"),
        ("incremental-levenberg", "p0"),
        ("incremental-levenberg", "forgetting_factor"),
        ("marquardt", "damping"),
    ],
)
def test_a_setting_reaches_its_solver(solver: str, name: str) -> None:
    model = MLPRegressor((2,), solver=solver, callback=lambda state: state.iteration == 3)
    low, high = (model.set_params(**{name: value}).fit(X, X[:, 0] ** 2).loss_curve_ for value in (0.1, 0.8))
    assert low != high
