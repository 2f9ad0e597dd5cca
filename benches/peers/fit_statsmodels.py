"""Hamilton's switching autoregression in statsmodels, from its own single start."""

from typing import Any

from driver import inputs, report, timed
from statsmodels.tsa.regime_switching.markov_autoregression import MarkovAutoregression


def main() -> None:
    given = inputs()
    series, states = given["Hamilton"].ravel(), int(given["states"])

    def fit() -> Any:
        model = MarkovAutoregression(series, states, order=4, switching_ar=False)
        # Neither side computes standard errors.
        return model.fit(cov_type="none")

    report({"fit": timed(fit, lambda found: found.llf)})


if __name__ == "__main__":
    main()
