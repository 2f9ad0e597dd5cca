"""Distances, clusters, and the files that Python shares with the command line."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import markova
from markova import hmm


def gaussian(shift):
    model = hmm.GaussianHMM(2)
    model.startprob_, model.transmat_ = [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]
    model.means_, model.covars_ = [[shift], [shift + 3]], [[1], [2]]
    return model


def test_the_inner_product_is_a_sum_over_all_words(rng):
    models = [
        hmm.CategoricalHMM(2, random_state=0).fit(rng.integers(3, size=(40, 1))) for _ in range(2)
    ]
    words = [np.array(word)[:, None] for word in itertools.product(range(3), repeat=4)]
    a, b = (np.exp(model.score_sequences(words)) for model in models)
    found = markova.distance(*models, length=4)
    assert_allclose([found.log_inner, found.l2], [np.log(a @ b), np.linalg.norm(a - b)])


def test_near_models_cluster_and_are_drawn():
    models = [gaussian(shift) for shift in (0, 10, 0.1, 10.2)]
    matrix = markova.distance_matrix(models)
    assert_allclose(matrix[0, 2], markova.distance(models[0], models[2]).shape)
    for method in ("average", "medoids"):
        groups = markova.cluster(models, 2, method)
        assert groups[0] == groups[2] != groups[1] == groups[3]
    assert markova.plot.distances(matrix, "abcd").get_xticklabels()[1].get_text() == "b"
    assert len(markova.plot.states(models[0], np.array([0.0, 0, 4, 4])).collections) == 2


@pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
def test_models_move_both_ways(tmp_path, command, regimes, kind):
    frame = pd.DataFrame(regimes[0], columns=["a", "b"])
    frame[["b", "a"]].to_csv(tmp_path / "x.csv", index=False)
    model = hmm.GaussianHMM(2, kind, random_state=0).fit(frame)
    model.save(tmp_path / "ours.json")
    assert_allclose(
        json.loads(command("score ours.json x.csv --json"))["log_likelihood"], model.score(frame)
    )
    assert markova.load(tmp_path / "ours.json").covariance_type == kind

    fitted = json.loads(command("fit x.csv --states 2 -o theirs.json --json"))
    assert_allclose(markova.load(tmp_path / "theirs.json").score(frame), fitted["log_likelihood"])


def test_a_set_goes_through_htks_format(tmp_path, command):
    rows = [
        f"t{take},{'ab'[take % 2]},{take % 2 * 5 + np.sin(take + t * t)}"
        for take in range(8)
        for t in range(9)
    ]
    (tmp_path / "x.csv").write_text("\n".join(["sequence,label,x", *rows]))
    command("train x.csv --estimator gmm -o model")
    models = markova.load_models(tmp_path / "model")
    markova.save_models(models, tmp_path / "hmmdefs", htk=True)
    again = markova.load_models(tmp_path / "hmmdefs")
    assert list(again) == ["a", "b"]
    assert_allclose(markova.distance_matrix(again), markova.distance_matrix(models), 1e-4)
    with pytest.raises(FileNotFoundError):
        markova.load(tmp_path / "absent")
