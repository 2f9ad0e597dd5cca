"""Sampled symmetric Kullback-Leibler in hmmlearn: a few pairs, scaled to all.

Each model's own sequences are drawn and scored once, outside the timing. What is left for a pair is
to score each model's sequences under the other.
"""

from itertools import combinations

import numpy as np
from driver import inputs, report, timed
from hmm_hmmlearn import build

#: The models whose pairs are timed.
SOME = 4


def main() -> None:
    given = inputs()
    sequences, length = given.pop("sampling").astype(int)
    # Its models have no end, so the last state stays.
    given["transitions"] /= given["transitions"].sum(axis=2, keepdims=True)
    models = [build({name: array[at] for name, array in given.items()}) for at in range(SOME)]
    lengths = [length] * sequences
    drawn = [
        np.concatenate([model.sample(length, random_state=seed)[0] for seed in range(sequences)])
        for model in models
    ]
    own = [model.score(frames, lengths) for model, frames in zip(models, drawn, strict=True)]
    pairs = list(combinations(range(SOME), 2))

    def divergences() -> list[float]:
        return [
            sum(own[a] - models[b].score(drawn[a], lengths) for a, b in (pair, pair[::-1]))
            for pair in pairs
        ]

    count = len(given["start"])
    seconds = (timed(divergences)["seconds"] or 0) / len(pairs) * count * (count - 1) / 2
    report({"all pairs": {"seconds": seconds, "answer": None}})


if __name__ == "__main__":
    main()
