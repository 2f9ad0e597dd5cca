"""Writes hmmlearn's answers on small seeded inputs, which a test of the facade compares with ours.

python benches/peers/agreement_hmmlearn.py > crates/markova/tests/library/hmmlearn.json
"""

import json
import logging
from collections.abc import Iterator
from typing import Any

import hmmlearn
import numpy as np
from driver import Array
from hmmlearn import hmm

STATES, COMPONENTS, COLUMNS, SYMBOLS, TRIALS = 3, 2, 2, 4, 9
LENGTHS = [25, 1, 14]
KINDS = ["spherical", "diag", "full", "tied"]
SETTINGS = {"n_components": STATES, "init_params": "", "n_iter": 1, "random_state": 0}
Json = dict[str, Any]


def chances(rng: np.random.Generator, *shape: int) -> Array:
    """Rows of probabilities, none of them small."""
    return rng.dirichlet(np.full(shape[-1], 6.0), size=shape[:-1])


def covariances(rng: np.random.Generator, kind: str, *shape: int) -> Array:
    """Covariances in hmmlearn's layout, in which tied ones lack the last axis of the shape."""
    if kind in ("spherical", "diag"):
        return rng.uniform(0.6, 1.6, shape if kind == "spherical" else (*shape, COLUMNS))
    factors = rng.normal(0, 0.5, (*(shape[:-1] if kind == "tied" else shape), COLUMNS, COLUMNS))
    return factors @ factors.swapaxes(-1, -2) + 0.6 * np.eye(COLUMNS)


def models(rng: np.random.Generator) -> Iterator[Any]:
    """A model of each class and each kind of covariance, without priors or floors."""
    model = hmm.CategoricalHMM(n_features=SYMBOLS, **SETTINGS)
    model.emissionprob_ = chances(rng, STATES, SYMBOLS)
    yield model
    model = hmm.MultinomialHMM(n_trials=TRIALS, **SETTINGS)
    model.emissionprob_ = chances(rng, STATES, SYMBOLS)
    yield model
    model = hmm.PoissonHMM(**SETTINGS)
    model.lambdas_ = rng.uniform(1, 12, (STATES, COLUMNS))
    yield model
    for kind in KINDS:
        model = hmm.GaussianHMM(covariance_type=kind, covars_prior=0, min_covar=0, **SETTINGS)
        model.means_, model.n_features = rng.normal(0, 1.5, (STATES, COLUMNS)), COLUMNS
        model.covars_ = covariances(rng, kind, STATES)
        yield model
        model = hmm.GMMHMM(n_mix=COMPONENTS, covariance_type=kind, min_covar=0, **SETTINGS)
        model.weights_ = chances(rng, STATES, COMPONENTS)
        model.means_ = rng.normal(0, 1.0, (STATES, COMPONENTS, COLUMNS))
        model.covars_ = covariances(rng, kind, STATES, COMPONENTS)
        yield model


def matrices(model: Any) -> Array:
    """Every Gaussian's whole covariance: states × components × columns × columns."""
    kind, is_mixture = model.covariance_type, isinstance(model, hmm.GMMHMM)
    own = np.asarray(model.covars_ if is_mixture else model._covars_)
    lead = (STATES, COMPONENTS if is_mixture else 1)
    if kind in ("spherical", "diag"):
        return own.reshape(*lead, -1, 1) * np.eye(COLUMNS)
    own = own.reshape(-1, 1 if kind == "tied" else lead[1], COLUMNS, COLUMNS)
    return np.broadcast_to(own, (*lead, COLUMNS, COLUMNS))


def parameters(model: Any) -> dict[str, Array]:
    """The model's numbers, with a plain Gaussian as a mixture of one."""
    found = {"start": model.startprob_, "transitions": model.transmat_}
    if hasattr(model, "means_"):
        found["weights"] = getattr(model, "weights_", np.ones((STATES, 1)))
        found["means"] = model.means_.reshape(STATES, -1, COLUMNS)
        found["covariances"] = matrices(model)
    else:
        found["table"] = model.lambdas_ if hasattr(model, "lambdas_") else model.emissionprob_
    return {name: np.array(values) for name, values in found.items()}


def about_new_means(before: dict[str, Array], after: dict[str, Array], kind: str) -> Array:
    """A mixture's exact covariances, from hmmlearn's, which are taken about the old means."""
    shift = after["means"] - before["means"]
    excess = shift[..., :, None] * shift[..., None, :]
    if kind == "tied":
        excess = (after["weights"][..., None, None] * excess).sum(axis=1, keepdims=True)
    elif kind == "diag":
        excess = excess * np.eye(COLUMNS)
    elif kind == "spherical":
        excess = (shift**2).mean(axis=-1)[..., None, None] * np.eye(COLUMNS)
    return after["covariances"] - excess


def answers(model: Any, rng: np.random.Generator) -> Json:
    model.startprob_, model.transmat_ = chances(rng, STATES), chances(rng, STATES, STATES)
    frames = model.sample(sum(LENGTHS))[0].round(3)
    kind = getattr(model, "covariance_type", None)
    path_log_probability, path = model.decode(frames, LENGTHS)
    found = {
        "class": type(model).__name__,
        "covariance": kind,
        "frames": frames,
        "lengths": LENGTHS,
        "log_likelihood": model.score(frames, LENGTHS),
        "path_log_probability": path_log_probability,
        "path": path,
        "posteriors": model.predict_proba(frames, LENGTHS),
    }
    before, after = parameters(model), parameters(model.fit(frames, LENGTHS))
    if isinstance(model, hmm.GMMHMM):
        after["covariances"] = about_new_means(before, after, model.covariance_type)
    return found | {"before": before, "after": after}


def main() -> None:
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rng = np.random.default_rng(1)
    cases = (answers(model, rng) for model in models(rng))
    lines = (json.dumps(case, default=np.ndarray.tolist, separators=(",", ":")) for case in cases)
    print(f'{{"hmmlearn":"{hmmlearn.__version__}","cases":[', ",\n".join(lines), "]}", sep="\n")


if __name__ == "__main__":
    main()
