"""Threads, forks and signals."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone


def test_one_thread_and_two_give_the_same_bits(regressor, tall):
    one, two = (regressor.set_params(n_jobs=n, max_iter=3).fit(*tall).predict(tall[0]) for n in (1, 2))
    assert_array_equal(one, two)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_a_forked_child_fits_and_predicts(regressor, tall):
    def run():
        return regressor.set_params(max_iter=3).fit(*tall).predict(tall[0])

    expected = run()
    child = multiprocessing.get_context("fork").Process(target=lambda: assert_array_equal(run(), expected))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_eight_threads_pickle_and_predict_one_model(regressor, tall):
    expected = regressor.set_params(max_iter=3).fit(*tall).predict(tall[0])

    def use(_):
        return [model.predict(tall[0]) for model in (regressor, pickle.loads(pickle.dumps(regressor)))]

    with ThreadPoolExecutor(8) as pool:
        assert (np.array(list(pool.map(use, range(16)))) == expected).all()


def test_no_caller_waits_for_anothers_fit(regressor, tall):
    holding, released = threading.Event(), threading.Event()

    def hold(_):
        holding.set()
        return released.wait(120)

    # More networks than cores, so that every worker comes to wait in the callback.
    blocked = clone(regressor).set_params(n_networks=2 * os.cpu_count(), callback=hold)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(blocked.fit, *tall)
        try:
            assert holding.wait(60)
            other = pool.submit(lambda: regressor.set_params(max_iter=3).fit(*tall).predict(tall[0]))
            assert len(other.result(60)) == len(tall[0])
        finally:
            released.set()


def test_ctrl_c_keeps_the_best_weights(regressor, tall):
    training = threading.Event()

    def interrupt():
        if training.wait(60):
            signal.raise_signal(signal.SIGINT)

    def watch(state):
        if state.iteration == 2:
            training.set()

    # A shell's background jobs start with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    regressor.set_params(hidden_layer_sizes=(30,), max_iter=10**6, max_time=60, tol=0, callback=watch)
    try:
        with pytest.raises(KeyboardInterrupt):
            regressor.fit(*tall)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert regressor.stop_reason_ == "cancelled"
    assert np.mean((regressor.predict(tall[0]) - tall[1]) ** 2) < regressor.history_["loss"][0]
