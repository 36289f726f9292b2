"""The estimators among scikit-learn's tools, and in code written for its MLP."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neural_network
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from marquardt import MLPClassifier, MLPRegressor, _marquardt

ROUNDING = "training amplifies rounding; test_weights_give_the_objective_of_repeated_rows stands in"


@parametrize_with_checks(
    [MLPRegressor(), MLPClassifier()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": ROUNDING for kind in ("dense", "sparse")
    },
)
def test_conventions(estimator, check):
    check(estimator)


def test_weights_give_the_objective_of_repeated_rows(regressor, classifier, X, y, bands):
    counts = np.arange(len(X)) % 4
    for model, target in [(regressor, y), (classifier, bands)]:
        model.set_params(max_iter=3, alpha=5.0)
        weighted = clone(model).fit(X, target, sample_weight=counts)
        repeated = model.fit(X.repeat(counts, axis=0), target.repeat(counts))
        assert_allclose(weighted.history_["loss"], repeated.history_["loss"], rtol=1e-4)


def test_pipeline_in_cross_validation(regressor, classifier, X, y, bands):
    for model, target in [(regressor, y), (classifier, bands)]:
        assert cross_val_score(make_pipeline(StandardScaler(), model), X, target, cv=3).min() > 0.85


def test_two_iterations_warn_and_every_fold_predicts(regressor, X, y):
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        scores = cross_val_score(regressor.set_params(max_iter=2), X, y, error_score="raise")
    assert np.isfinite(scores).all()


def test_permutation_importance_ranks_the_inputs(regressor, X, y):
    found = permutation_importance(regressor.fit(X, y), X, y, random_state=0)
    assert found.importances_mean.argsort().tolist() == [2, 0, 1]


def search(model, X, y, n_jobs):
    """The scores of a grid search, and the most threads that any of its fits could use."""
    scoring = {"r2": "r2", "threads": lambda *_: _marquardt.thread_count(None)}
    grid = GridSearchCV(model, {"alpha": [0.01, 100]}, scoring=scoring, refit="r2", cv=2, n_jobs=n_jobs)
    results = grid.fit(X, y).cv_results_
    return results["mean_test_r2"], results["mean_test_threads"].max()


def test_grid_search_in_two_processes(regressor, X, y, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    scores, threads = search(regressor, X, y, 2)
    assert_array_equal(scores, search(regressor, X, y, 1)[0])
    assert threads <= max(joblib.cpu_count() // 2, 1)


def test_grid_search_on_a_dask_cluster(regressor, X, y):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        scores, threads = search(regressor, X, y, -1)
    assert_array_equal(scores, search(regressor, X, y, 1)[0])
    assert threads == 1


@pytest.mark.parametrize("kind", [MLPRegressor, MLPClassifier])
def test_every_parameter_and_attribute_is_there(kind, X, bands):
    theirs = getattr(neural_network, kind.__name__)(hidden_layer_sizes=(3,), max_iter=2).fit(X, bands)
    ours = kind(**theirs.get_params() | {"solver": "lbfgs", "learning_rate_init": None, "momentum": None})
    ours.fit(X, bands)
    fitted = [name for name in vars(theirs) if name.endswith("_") and not name.startswith("_")]
    assert [name for name in fitted if not hasattr(ours, name)] == []
    assert [layer.shape for layer in ours.coefs_] == [layer.shape for layer in theirs.coefs_]
    for name in ["t_", "n_iter_", "n_layers_", "n_outputs_", "out_activation_", "validation_scores_"]:
        assert getattr(ours, name) == getattr(theirs, name), name


@pytest.mark.parametrize("name", ["validation_scores_", "best_validation_score_", "partial_fit"])
def test_what_is_missing_names_its_replacement(name, regressor, X, y):
    regressor.set_params(early_stopping=True).fit(X, y)
    with pytest.raises(AttributeError, match=r"validation_loss|warm_start"):
        getattr(regressor, name)


def test_unused_parameters_are_named_once(regressor, X, y):
    with pytest.warns(UserWarning) as caught:
        regressor.set_params(batch_size=32, beta_1=0.5).fit(X, y)
    assert sum("batch_size, beta_1" in str(warning.message) for warning in caught) == 1


def test_multilabel_targets_name_the_wrapper(classifier, X):
    with pytest.raises(ValueError, match="MultiOutputClassifier"):
        classifier.fit(X, X > 0)
