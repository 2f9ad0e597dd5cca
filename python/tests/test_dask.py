"""Fits and distances on two worker processes, on loopback."""

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from sklearn.base import clone

import markova
from markova import hmm
from markova.base import ConvergenceMonitor


@pytest.fixture(scope="module")
def client():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        yield client


def assert_same(found, expected):
    assert_allclose(found.monitor_.history, expected.monitor_.history, 1e-10)
    for name in ("startprob_", "transmat_", "means_", "covars_"):
        assert_allclose(getattr(found, name), getattr(expected, name), 1e-10, 1e-10)


def sequences(seed, count=20, length=1000):
    rng = np.random.default_rng(seed)
    return list(rng.normal(size=(count, length, 2)) + 2.0 * (np.arange(length) // 30 % 3)[:, None])


def test_a_fit_of_more_than_a_sample_equals_the_local_one(client):
    model = hmm.GaussianHMM(3, "full", n_iter=4, tol=-1, random_state=0)
    parts = [sequences(seed) for seed in range(4)]
    assert_same(markova.dask.fit(client, clone(model), [*parts, []]), model.fit(sum(parts, [])))


def test_distances_equal_the_local_ones(client):
    models = [hmm.GaussianHMM(2, random_state=0).fit(sequences(seed, 1, 90)) for seed in range(9)]
    for measure in ("shape", "l2"):
        found = markova.dask.distance_matrix(client, models, measure)
        assert_allclose(found, markova.distance_matrix(models, measure), 1e-10)


def test_the_fit_is_the_same_when_a_worker_is_lost(client):
    class Losing(ConvergenceMonitor):
        def report(self, log_prob):
            super().report(log_prob)
            if self.iter == 2:
                client.restart_workers(
                    [max(client.has_what().items(), key=lambda own: len(own[1]))[0]]
                )

        def __reduce__(self):
            return ConvergenceMonitor, (self.tol, self.n_iter, self.verbose)

    model, parts = (
        hmm.GMMHMM(3, 2, n_iter=4, tol=-1, random_state=0),
        [sequences(seed, 3, 200) for seed in range(4)],
    )
    remote, workers = clone(model), set(client.nthreads())
    remote.monitor_ = Losing(-1, 4, False)
    assert_same(
        markova.dask.fit(client, remote, [dask.delayed(own) for own in parts]),
        model.fit(sum(parts, [])),
    )
    assert set(client.nthreads()) != workers
