"""What the classes of `markova.hmm` add to hmmlearn's, and the data that they take."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import markova
from markova import hmm


@pytest.fixture
def model(regimes):
    return hmm.GaussianHMM(2, random_state=0).fit(regimes[0])


def test_any_layout_or_type_gives_one_answer(model, regimes):
    X = np.round(regimes[0])
    wide = np.repeat(X, 2, axis=1)
    forms = [
        np.asfortranarray(X),
        wide[:, ::2],
        X.astype(">f4"),
        X.astype(np.int8),
        X.tolist(),
        pd.DataFrame(X),
        [X],
    ]
    assert {model.score(form) for form in forms} == {model.score(X)}
    assert model.score([X[:100], X[100:]]) == model.score(X, [100, 500])


def test_contiguous_floats_are_not_copied(model):
    X = np.zeros((200_000, 2))
    tracemalloc.start()
    model.score(X, [100_000] * 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_named_columns_are_matched_by_name(regimes):
    frame = pd.DataFrame(regimes[0] * [1, 100], columns=["a", "b"])
    model = hmm.GaussianHMM(2, random_state=0).fit(frame)
    assert model.score(frame[["b", "a"]]) == model.score(frame)
    with pytest.raises(ValueError, match="lacks the columns"):
        model.score(frame[["a"]])


def test_an_attribute_that_was_set_is_the_start_and_can_be_changed_in_place(regimes):
    model = hmm.GaussianHMM(2, random_state=0)
    model.transmat_ = np.array([[0.5, 0.5], [0.0, 1.0]])
    before = model.fit(regimes[0]).score(regimes[0])
    assert model.transmat_[1, 0] == 0
    model.means_[0] += 1
    assert model.score(regimes[0]) != before


def test_labels_missing_values_and_filtering(regimes):
    X, states = regimes
    X[::7, 0] = X[5] = np.nan
    model = hmm.GaussianHMM(2, random_state=0).fit(
        X, labels=np.where(np.arange(600) < 60, states, -1)
    )
    assert (model.predict(X) == states).mean() > 0.99
    assert_allclose(model.filter(X)[30], model.predict_proba(X[:31])[-1], atol=1e-12)


def test_the_other_families_find_their_own_parameters():
    for kind, values in [
        (hmm.StudentTHMM, {"locations_": [0, 9], "scales_": [1, 1], "freedoms_": [5, 5]}),
        (hmm.GammaHMM, {"means_": [1, 9], "shapes_": [6, 6], "zeros_": [0, 0]}),
        (hmm.NegativeBinomialHMM, {"means_": [2, 40], "sizes_": [5, 5]}),
        (hmm.VonMisesHMM, {"means_": [-1, 2], "concentrations_": [8, 8]}),
    ]:
        truth = kind(2)
        truth.startprob_, truth.transmat_ = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
        for name, value in values.items():
            setattr(truth, name, np.array(value)[:, None])
        fitted = kind(2, n_iter=50, random_state=0).fit(truth.sample(3000, random_state=0)[0])
        name, expected = next(iter(values.items()))
        assert_allclose(np.sort(getattr(fitted, name).ravel()), expected, 0.1, 0.1)


def test_symbols_may_be_text():
    bases = np.array(list(("AT" * 20 + "GCCG" * 10) * 3))
    model = hmm.CategoricalHMM(2, random_state=0).fit(bases)
    assert model.symbols_ == list("ACGT")
    assert set(model.sample(200, random_state=0)[0].ravel()) <= set("ACGT")
    with pytest.raises(ValueError, match="'N'"):
        model.score(["A", "N"])


def test_scikit_learns_conventions(model, regimes):
    X = regimes[0]
    assert repr(clone(model)) == "GaussianHMM(n_components=2, random_state=0)"
    assert_array_equal(clone(model).fit(X).means_, model.means_)
    assert pickle.loads(pickle.dumps(model)).score(X) == model.score(X)
    search = GridSearchCV(hmm.GaussianHMM(random_state=0), {"n_components": [1, 2]}, cv=2)
    assert search.fit(X).best_params_ == {"n_components": 2}
    piped = make_pipeline(StandardScaler(), clone(model)).fit(X).predict(X)
    assert (piped == model.predict(X)).mean() in (0, 1)


def test_faults_are_ordinary_exceptions(model, regimes):
    X = regimes[0]
    with pytest.raises(NotFittedError):
        hmm.GaussianHMM(2).score(X)
    for arguments in [(X[:, :1],), (X, [5]), (X, [-1, 601]), (X[:0],), (X * np.inf,), (X + 1j,)]:
        with pytest.raises(ValueError):
            model.score(*arguments)
    model.transmat_ = np.ones((2, 2))
    with pytest.raises(ValueError, match="transmat_ must sum to 1"):
        model.score(X)


def test_a_matrix_of_scores_stands_for_the_emissions(model, regimes):
    X = regimes[0]
    deviations = np.sqrt(np.diagonal(model.covars_, axis1=1, axis2=2))
    scores = norm(model.means_, deviations).logpdf(X[:, None]).sum(axis=2)
    chain = pickle.loads(pickle.dumps(markova.ScoreHMM(model.startprob_, model.transmat_)))
    assert_allclose(chain.score(scores), model.score(X))
    assert_allclose(chain.score(scores[:1]), logsumexp(scores[0], b=model.startprob_))
    assert_array_equal(chain.predict(scores), model.predict(X))


def test_a_refit_starts_afresh_until_the_user_changes_something(model, regimes):
    assert model.fit(regimes[0][:, :1]).means_.shape == (2, 1)
    model.transmat_[0] = [1, 0]
    means = model.means_
    assert model.set_params(n_iter=1).fit(regimes[0][:30, :1]).transmat_[0, 1] == 0
    assert np.abs(model.means_[0] - means[0]) < 1


def test_a_size_that_was_counted_is_no_argument():
    model = hmm.CategoricalHMM(2).fit([[0], [5]])
    assert (model.n_features, clone(model).n_features) == (6, None)
    assert model.set_params(n_features=6).fit([[0], [1]]).n_features == 6
    assert hmm.CategoricalHMM(2).fit(["a", "b", np.nan, "a"]).symbols_ == ["a", "b"]


def test_arrays_may_lie_at_any_address(model, regimes):
    X, lengths = regimes[0], np.array([100, 500])
    odd = [np.frombuffer(b"x" + own.tobytes(), own.dtype, offset=1) for own in (X, lengths)]
    assert model.score(odd[0].reshape(X.shape), odd[1]) == model.score(X, lengths)
