"""The four classic operations in hmmlearn's fast mode."""

import logging
from types import ModuleType
from typing import Any

import numpy as np
from driver import Array, Timing, inputs, report, timed
from hmmlearn import hmm as hmmlearn

MOST_SEQUENCES = 2000


def build(given: dict[str, Array], hmm: ModuleType = hmmlearn, **settings: Any) -> Any:
    """A model with the given parameters, which a fit starts from."""
    settings |= {
        "n_components": len(given["start"]),
        "init_params": "",
        "n_iter": 1,
        "tol": -np.inf,
    }
    if "table" in given:
        model = hmm.CategoricalHMM(n_features=given["table"].shape[1], **settings)
        model.emissionprob_ = given["table"]
    elif "rates" in given:
        model = hmm.PoissonHMM(**settings)
        model.lambdas_ = given["rates"]
    elif "shares" in given:
        model = hmm.MultinomialHMM(n_trials=int(given["frames"][0, 0].sum()), **settings)
        model.emissionprob_ = given["shares"]
    elif given["weights"].shape[1] > 1:
        model = hmm.GMMHMM(n_mix=given["weights"].shape[1], **settings)
        model.weights_ = given["weights"]
        model.means_, model.covars_ = given["means"], given["variances"]
    else:
        full = "covariances" in given
        model = hmm.GaussianHMM(
            covariance_type="full" if full else "diag",
            covars_prior=0 if hmm is hmmlearn else None,
            **settings,
        )
        model.means_ = given["means"][:, 0]
        model.covars_ = given["covariances" if full else "variances"][:, 0]
    model.startprob_, model.transmat_ = given["start"], given["transitions"]
    return model


def observations(given: dict[str, Array]) -> tuple[Array, list[int]]:
    """The frames end to end, and the lengths."""
    frames = given["frames"].reshape(-1, given["frames"].shape[2])
    is_real = "means" in given or np.isnan(frames).any()
    return frames if is_real else frames.astype(int), given["lengths"].astype(int).tolist()


def timings(given: dict[str, Array], hmm: ModuleType, **settings: Any) -> dict[str, Timing]:
    model, data = build(given, hmm, **settings), observations(given)
    return {
        "forward": timed(lambda: model.score(*data), float),
        "Viterbi": timed(lambda: model.decode(*data), lambda found: found[1].sum()),
        "posteriors": timed(lambda: model.predict_proba(*data), lambda p: p[:, 0].sum()),
        "EM step": timed(lambda: build(given, hmm, **settings).fit(*data).transmat_, np.trace),
    }


def main() -> None:
    logging.disable()
    # Its mixtures would run k-means first, even when every parameter is given.
    hmmlearn.GMMHMM._init = hmmlearn.BaseHMM._init
    given, share = inputs(), 1.0
    # Many short sequences would take it minutes, so it is timed on some and scaled to all.
    if len(given["lengths"]) > MOST_SEQUENCES:
        lengths, frames = given["lengths"][: MOST_SEQUENCES // 8], observations(given)[0]
        given |= {"lengths": lengths, "frames": frames[None, : int(lengths.sum())]}
        share = lengths.sum() / len(frames)
    try:
        found = timings(given, hmmlearn, implementation="scaling")
    except ValueError:  # It underflowed.
        found = timings(given, hmmlearn, implementation="log")
    for own in found.values() if share < 1 else ():
        own.update(seconds=(own["seconds"] or 0.0) / share, answer=None)
    report(found)


if __name__ == "__main__":
    main()
