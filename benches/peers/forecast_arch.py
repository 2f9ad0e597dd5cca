"""GJR-GARCH(1,1) with Student's t, fitted on the first half of a series and scored on the second.

Its mean is an autoregression of the order that Markova chose, on the same values or changes.
"""

import json

import numpy as np
from arch import arch_model
from driver import inputs
from scipy import stats


def main() -> None:
    given = inputs()
    values, half = given["values"], int(given["half"])
    # Its optimiser needs numbers of about unit size.
    unit = values[:half].std()
    model = arch_model(values / unit, mean="ar", lags=int(given["lags"]), o=1, dist="t")
    fit = model.fit(last_obs=half, disp="off")
    ahead = fit.forecast(start=half - 1)
    mean, variance = (own.to_numpy()[:-1, 0] for own in (ahead.mean, ahead.variance))
    freedom = fit.params["nu"]
    law = stats.t(freedom, unit * mean, unit * np.sqrt(variance * (freedom - 2) / freedom))
    print(json.dumps({"log_densities": law.logpdf(values[half:]).tolist()}))


if __name__ == "__main__":
    main()
