"""The five classes against hmmlearn's, from the same parameters."""

import numpy as np
import pytest
from hmmlearn import hmm as theirs
from numpy.testing import assert_allclose, assert_array_equal

from markova import hmm as ours

STATES, MIX, WIDTH = 3, 2, 2
TYPES = ["spherical", "diag", "full", "tied"]
CASES = [
    *((name, {"covariance_type": kind}) for name in ("GaussianHMM", "GMMHMM") for kind in TYPES),
    ("CategoricalHMM", {}),
    ("MultinomialHMM", {"n_trials": 6}),
    ("PoissonHMM", {}),
]
LENGTHS = [70, 1, 129]


def covariances(rng, kind, each):
    if kind in ("spherical", "diag"):
        return rng.uniform(0.5, 2, each if kind == "spherical" else (*each, WIDTH))
    roots = rng.normal(size=(*(each if kind == "full" else each[:-1]), WIDTH, WIDTH))
    return roots @ roots.swapaxes(-1, -2) + np.eye(WIDTH)


def attributes(rng, name, kind):
    own = {
        "startprob_": rng.dirichlet([2] * STATES),
        "transmat_": rng.dirichlet([2] * STATES, STATES),
    }
    if name == "PoissonHMM":
        return own | {"lambdas_": rng.uniform(1, 9, (STATES, WIDTH))}
    if kind is None:
        return own | {"emissionprob_": rng.dirichlet([2] * 4, STATES)}
    each = (STATES, MIX) if name == "GMMHMM" else (STATES,)
    own |= {"means_": 2 * rng.normal(size=(*each, WIDTH)), "covars_": covariances(rng, kind, each)}
    return own | ({"weights_": rng.dirichlet([3] * MIX, STATES)} if name == "GMMHMM" else {})


def pair(rng, name, arguments, **only_ours):
    """Both libraries' models with the same parameters, and data from hmmlearn's."""
    arguments = arguments | ({"n_mix": MIX} if name == "GMMHMM" else {})
    values = attributes(rng, name, arguments.get("covariance_type"))
    models = (
        getattr(ours, name)(STATES, **arguments, **only_ours),
        getattr(theirs, name)(STATES, **arguments),
    )
    for model in models:
        for attribute, value in values.items():
            setattr(model, attribute, value.copy())
    return *models, models[1].sample(sum(LENGTHS), random_state=0)[0], list(values)


@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_inference_agrees(rng, name, arguments):
    own, other, X, _ = pair(rng, name, arguments)
    for method in ("score", "predict_proba"):
        assert_allclose(
            getattr(own, method)(X, LENGTHS), getattr(other, method)(X, LENGTHS), 1e-9, 1e-12
        )
    for algorithm in ("viterbi", "map"):
        found, expected = (model.decode(X, LENGTHS, algorithm) for model in (own, other))
        assert_allclose(found[0], expected[0], 1e-9)
        assert_array_equal(found[1], expected[1])
    assert_allclose(own.get_stationary_distribution(), other.get_stationary_distribution(), 1e-9)
    drawn = own.sample(sum(LENGTHS), random_state=0)[0]
    assert (drawn.shape, drawn.dtype.kind) == (X.shape, X.dtype.kind)


@pytest.mark.parametrize(("name", "arguments"), [own for own in CASES if own[0] != "GMMHMM"])
def test_training_agrees(rng, name, arguments):
    arguments = arguments | {"init_params": "", "n_iter": 3, "transmat_prior": 2.5}
    if name == "GaussianHMM":
        arguments |= {"covars_prior": 0.01, "means_weight": 2.0, "means_prior": 1.0}
    own, other, X, names = pair(rng, name, arguments, start="free", regularize=False)
    own.fit(X, LENGTHS), other.fit(X, LENGTHS)
    assert_allclose(own.monitor_.history, other.monitor_.history, 1e-8)
    for attribute in names:
        if (attribute, arguments.get("covariance_type")) != ("covars_", "spherical"):
            assert_allclose(getattr(own, attribute), getattr(other, attribute), 1e-7, 1e-12)
    assert_allclose(own.bic(X, LENGTHS), other.bic(X, LENGTHS), 1e-8)


@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_a_fit_from_nothing_is_as_likely_as_the_truth(rng, name, arguments):
    truth, _, X, names = pair(rng, name, arguments)
    fitted = type(truth)(**truth.get_params() | {"n_iter": 50, "random_state": 0}).fit(X, LENGTHS)
    assert fitted.score(X, LENGTHS) > truth.score(X, LENGTHS) - 2
    for attribute in names:
        setattr(truth, attribute, getattr(fitted, attribute))
    assert truth.score(X, LENGTHS) == fitted.score(X, LENGTHS)
