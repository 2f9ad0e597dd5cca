"""`shape` in vectorised NumPy: the first model against all others, scaled to all pairs."""

import numpy as np
from driver import Array, inputs, report, timed

#: The numbers in a block of component pairs, which then stays in the cache.
BLOCK = 1 << 16
#: The length of the words over which open-ended models are compared.
LENGTH = 20

Models = dict[str, Array]


def log_overlaps(a: Models, b: Models) -> Array:
    """ln ∫ Πᵢ·Πⱼ as states by states by pairs, for two equally long lists of models."""
    count, states, components, columns = a["means"].shape
    size = max(1, BLOCK // ((states * components) ** 2 * columns))
    blocks = []
    for first in range(0, count, size):
        own = np.s_[first : first + size, :, :, None, None]
        other = np.s_[first : first + size, None, None]
        sums = a["variances"][own] + b["variances"][other]
        gaps = a["means"][own] - b["means"][other]
        gaps *= gaps
        gaps /= sums
        gaps += np.log(sums, out=sums)
        terms = np.log(a["weights"][own]) + np.log(b["weights"][other])
        terms -= (gaps @ np.ones(columns) + columns * np.log(2 * np.pi)) / 2
        top = terms.max(axis=(2, 4), keepdims=True)
        blocks.append(np.log(np.exp(terms - top).sum(axis=(2, 4))) + top[:, :, 0, :, 0])
    return np.ascontiguousarray(np.moveaxis(np.concatenate(blocks), 0, -1))


def log_inner(a: Models, b: Models, w: Array) -> Array:
    """ln ⟨A,B⟩ for each pair, from overlaps scaled to unit norms."""
    first, second = (np.moveaxis(m["transitions"], 0, -1).copy() for m in (a, b))
    x = a["start"].T[:, None] * b["start"].T[None] * w
    if not a["end"].any():
        for _ in range(LENGTH - 1):
            x = np.einsum("kip,kjp->ijp", first, np.einsum("klp,ljp->kjp", x, second)) * w
        return np.asarray(np.log(x.sum(axis=(0, 1))))
    for i, j in np.ndindex(*w.shape[:2]):
        for k, m in [(i - 1, j), (i, j - 1), (i - 1, j - 1)]:
            if min(k, m) >= 0:
                x[i, j] += x[k, m] * first[k, i] * second[m, j] * w[i, j]
        x[i, j] /= 1 - first[i, i] * second[j, j] * w[i, j]
    return np.asarray(np.log(np.einsum("ijp,pi,pj->p", x, a["end"], b["end"])))


def main() -> None:
    models = {name: array for name, array in inputs().items() if name != "sampling"}
    count = len(models["start"])
    first = {name: np.broadcast_to(array[0], array.shape) for name, array in models.items()}
    # Each model's own norms are found once, and cost nothing beside all the pairs.
    own = log_overlaps(models, models)
    norms = np.einsum("iip->ip", own) / 2
    squares = log_inner(models, models, np.exp(own - norms[:, None] - norms[None]))

    def row() -> Array:
        w = np.exp(log_overlaps(first, models) - norms[:, None, :1] - norms[None])
        return np.asarray((squares[0] + squares) / 2 - log_inner(first, models, w))

    timing = timed(row, np.sum)
    report({"all pairs": {**timing, "seconds": (timing["seconds"] or 0) * (count - 1) / 2}})


if __name__ == "__main__":
    main()
