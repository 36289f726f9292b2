"""Times `predict` on a 10-30-30-1 network beside scikit-learn's, for one row and for a million."""

import timeit
import warnings
from functools import partial

import numpy as np
import sklearn.neural_network
from workloads import friedman, sampled

import marquardt

ROUNDS = 5


def main() -> None:
    X, y = sampled(friedman, 1_000_000, 10, 0, 1)()
    ours = marquardt.MLPRegressor((30, 30), solver="lbfgs", max_iter=20)
    theirs = sklearn.neural_network.MLPRegressor(hidden_layer_sizes=(30, 30), activation="tanh", max_iter=1)
    with warnings.catch_warnings(action="ignore"):
        for model in (ours, theirs):
            model.fit(X[:1000], y[:1000])
    # With the same weights, the two can be seen to do the same work.
    theirs.coefs_, theirs.intercepts_ = ours.coefs_, ours.intercepts_
    np.testing.assert_allclose(ours.predict(X[:1000]), theirs.predict(X[:1000]), atol=1e-9)

    print("| Rows | Marquardt, ms | scikit-learn, ms | Ratio |\n|---|---|---|---|")
    for rows, calls in [(1, 2000), (len(X), 1)]:
        our_time, peer_time = (
            1e3 * min(timeit.repeat(partial(model.predict, X[:rows]), number=calls, repeat=ROUNDS)) / calls
            for model in (ours, theirs)
        )
        print(f"| {rows:,} | {our_time:.4g} | {peer_time:.4g} | {peer_time / our_time:.1f} |")


if __name__ == "__main__":
    main()
