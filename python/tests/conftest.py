"""Small data, and estimators that leave nothing to `auto`."""

import numpy as np
import pytest

from marquardt import MLPClassifier, MLPRegressor


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(-2, 2, (120, 3))


@pytest.fixture
def y(X):
    return np.sin(X[:, 0]) + X[:, 1] ** 2


@pytest.fixture
def bands(X):
    """Classes 0, 1 and 2, by the first input."""
    return np.digitize(X[:, 0], [-0.7, 0.7])


@pytest.fixture
def regressor():
    return MLPRegressor((6,), solver="lm", alpha=0.01, max_iter=30)


@pytest.fixture
def classifier():
    return MLPClassifier((4,), solver="lbfgs", alpha=0.01, max_iter=60)


@pytest.fixture
def tall():
    """Enough rows for the work to be shared among threads."""
    X = np.random.default_rng(1).uniform(-2, 2, (40_000, 8))
    return X, np.sin(X).sum(axis=1)
