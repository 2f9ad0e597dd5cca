"""The four classic operations in pomegranate.

Its models always have end probabilities, which shift the likelihood and the transitions, so only
its paths and posteriors are compared.
"""

from typing import Any

import torch
from driver import Array, inputs, report, timed
from pomegranate.distributions import Categorical, Normal
from pomegranate.gmm import GeneralMixtureModel
from pomegranate.hmm import DenseHMM

#: It takes Python steps along a sequence, which is hopeless for one this long.
MOST_STEPS = 10_000
#: Its posteriors hold frames x states x states values, several times over.
MOST_CELLS = 100_000_000


def density(given: dict[str, Array], state: int) -> Any:
    if "table" in given:
        return Categorical(torch.tensor(given["table"][state : state + 1]))
    kind, name = ("full", "covariances") if "covariances" in given else ("diag", "variances")
    parts = [
        Normal(torch.tensor(mean), torch.tensor(spread), covariance_type=kind)
        for mean, spread in zip(given["means"][state], given[name][state], strict=True)
    ]
    weights = torch.tensor(given["weights"][state])
    return parts[0] if len(parts) == 1 else GeneralMixtureModel(parts, priors=weights)


def build(given: dict[str, Array]) -> Any:
    densities = [density(given, state) for state in range(len(given["start"]))]
    edges, starts = torch.tensor(given["transitions"]), torch.tensor(given["start"])
    return DenseHMM(densities, edges=edges, starts=starts)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    given = inputs()
    frames = torch.tensor(given["frames"], dtype=torch.int64 if "table" in given else None)
    count, length, _ = frames.shape
    model, timings = build(given), {}

    def step() -> None:
        fresh = build(given)
        fresh.summarize(frames)
        fresh.from_summaries()

    if length <= MOST_STEPS:
        timings["forward"] = timed(lambda: model.log_probability(frames))
        timings["Viterbi"] = timed(lambda: model.viterbi(frames), torch.sum)
    if length <= MOST_STEPS and count * length * given["transitions"].size <= MOST_CELLS:
        timings["posteriors"] = timed(
            lambda: model.predict_proba(frames), lambda p: p[..., 0].sum()
        )
        timings["EM step"] = timed(step)
    report(timings)


if __name__ == "__main__":
    main()
