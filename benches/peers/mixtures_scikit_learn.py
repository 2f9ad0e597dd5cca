"""One step of fitting a Gaussian mixture in scikit-learn."""

import warnings
from typing import Any

import numpy as np
from driver import inputs, report, timed
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture


def main() -> None:
    """Times a step from the mixture of equal weights."""
    arrays = inputs()
    points, means = arrays["frames"][0], arrays["means"][:, 0]
    full = "covariances" in arrays
    precisions = (
        np.linalg.inv(arrays["covariances"][:, 0]) if full else 1 / arrays["variances"][:, 0]
    )

    def fit(steps: int) -> Any:
        return GaussianMixture(
            len(means),
            covariance_type="full" if full else "diag",
            max_iter=steps,
            tol=0,
            weights_init=np.full(len(means), 1 / len(means)),
            means_init=means,
            precisions_init=precisions,
        ).fit(points)

    warnings.simplefilter("ignore", ConvergenceWarning)
    # A fit first does other work, so a step is the time of two less that of one.
    one = timed(lambda: fit(1), lambda mixture: mixture.lower_bound_ * len(points))
    two = timed(lambda: fit(2))
    report({"step": one | {"seconds": (two["seconds"] or 0.0) - (one["seconds"] or 0.0)}})


if __name__ == "__main__":
    main()
