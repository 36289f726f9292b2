"""Comparing solvers."""

import numpy as np
import pytest

from marquardt import compare


def test_a_run_is_the_estimators_own_fit(regressor, X, y):
    trials = compare(regressor, X, y, solvers=["lm", "auto"], hidden_layer_sizes=[6, (3, 2)], seeds=2)
    assert [trial[:2] for trial in trials] == [("lm", (6,)), ("auto", (6,)), ("lm", (3, 2)), ("auto", (3, 2))]
    assert not hasattr(regressor, "n_features_in_")
    run = trials[0].runs[0]
    assert run.stop_reason == regressor.fit(X, y).stop_reason_
    np.testing.assert_array_equal(run.curve[:, 1], regressor.history_["loss"])


def test_classes_are_scored_by_accuracy(classifier, X, bands):
    labels = np.array(["low", "middle", "high"])[bands]
    given = {"X_val": X[60:90], "y_val": labels[60:90]}
    (trial,) = compare(
        classifier, X[:60], labels[:60], solvers="lbfgs", seeds=1, X_test=X[90:], y_test=labels[90:], **given
    )
    assert trial.test_score == classifier.fit(X[:60], labels[:60], **given).score(X[90:], labels[90:])


def test_settings_reach_the_solvers_that_use_them(regressor, X, y):
    def scores(momentum):
        trials = compare(regressor.set_params(momentum=momentum), X, y, solvers=["steepest-descent", "scg"])
        return np.array([trial.training_score for trial in trials])

    assert (scores(0.1) == scores(0.9)).tolist() == [False, True]


def test_every_solver_runs_by_default_and_all_correct_is_a_goal(classifier, X, bands):
    classifier.set_params(alpha=0, classic={"until_correct": True})
    reached = {trial.solver: trial.reached for trial in compare(classifier, X, bands, seeds=1)}
    assert reached["lm"] == 1 and reached["incremental-levenberg"] in (0, 1) and "auto" not in reached


@pytest.mark.parametrize(
    ("given", "message"),
    [({"solvers": ["adam"]}, "choose from"), ({"seeds": 0}, "seeds"), ({"y_test": [1]}, "go together")],
)
def test_bad_studies_are_named(regressor, X, y, given, message):
    with pytest.raises(ValueError, match=message):
        compare(regressor, X, y, **given)


@pytest.mark.parametrize("given", [{"loss": "huber"}, {"log_target": True}])
def test_the_objective_is_the_estimators(given, regressor, X, y):
    plain = regressor.fit(X, y + 2).history_["loss"]
    (trial,) = compare(regressor.set_params(**given), X, y + 2, solvers="lm", seeds=1)
    assert (
        trial.runs[0].curve[:, 1].tolist()
        == regressor.fit(X, y + 2).history_["loss"].tolist()
        != plain.tolist()
    )
