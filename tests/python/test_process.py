"""Threads, signals and forks."""

import _thread
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dendrix import DCAClassifier, _core
from numpy.testing import assert_array_equal


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A background job starts with SIGINT ignored, and then nothing interrupts it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def fit_and_score(flows):
    return DCAClassifier(n_jobs=2).fit(*flows).anomaly_score(flows[0])


def test_fit_fork_fit(flows):
    expected = fit_and_score(flows)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_and_score, [flows]).get(120), expected)


def test_another_thread_can_interrupt_training(flows):
    """The timer runs only if training has let go of the GIL."""
    lengthy = DCAClassifier(method="paper", iterations=10**6)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        lengthy.fit(*flows)
    assert not hasattr(lengthy, "classes_")


def test_threads_share_a_model(flows):
    model = DCAClassifier().fit(*flows)
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(model.anomaly_score, [flows[0]] * 16):
            assert_array_equal(scores, model.anomaly_score(flows[0]))


@pytest.mark.parametrize("ordered", [False, True])
def test_a_signal_stops_scoring_part_of_the_way(ordered):
    X = np.random.default_rng(0).random((200, 20))
    model = DCAClassifier(ordered=ordered, n_jobs=1).fit(X, X.sum(axis=1) > 10)
    table = model._table(np.broadcast_to(X[0], (10**8, 20)))
    scores = np.zeros(10**8)  # pages that are never written take no memory
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        _core.predict(model._model.handle, table, model._running(), scores)
    assert scores[-1] == 0
