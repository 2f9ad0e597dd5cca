"""A whole fit in hmmlearn's fast mode, from its own single start to its own tolerance."""

from types import ModuleType
from typing import Any

from driver import inputs, report, timed
from hmmlearn import hmm as hmmlearn


def main(hmm: ModuleType = hmmlearn, **settings: Any) -> None:
    given = inputs()
    states = int(given.pop("states"))
    ((family, frames),) = given.items()
    count, length, columns = frames.shape
    rows, lengths = frames.reshape(-1, columns), [length] * count
    # Its default of ten updates would stop far from an optimum.
    settings |= {"implementation": "scaling", "n_iter": 1000, "random_state": 0}
    if family in ("categorical", "Poisson"):
        rows = rows.astype(int)
        kind = hmm.CategoricalHMM if family == "categorical" else hmm.PoissonHMM
    else:
        kind = hmm.GaussianHMM
        settings["covariance_type"] = "full" if family == "full" else "diag"

    def fit() -> Any:
        return kind(states, **settings).fit(rows, lengths)

    report({"fit": timed(fit, lambda model: model.score(rows, lengths))})


if __name__ == "__main__":
    main()
