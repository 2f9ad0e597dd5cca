"""The forecaster, on pandas series."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core, _data
from ._data import Floats, PathLike, Seed

QUANTILES = (0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975)


class Backtest(NamedTuple):
    """How the model and its rivals did on the second half of a series."""

    #: A row for each method, with the p-value of its difference in log score from this model.
    scores: pd.DataFrame
    #: A row for each predicted step.
    steps: pd.DataFrame
    #: What the tests allow to be said.
    verdict: list[str]

    def __repr__(self) -> str:
        return "\n".join([self.scores.to_string(), "", *self.verdict])


def _dated(index: "pd.Index[Any]") -> "pd.Index[Any]":
    """An index of `datetime.date` or of ISO dates, as timestamps."""
    if index.inferred_type not in ("date", "datetime", "string") or len(index) < 2:
        return index
    if (dates := pd.to_datetime(index, errors="coerce", format="ISO8601")).notna().all():
        return dates
    first, last = pd.to_datetime(index[[0, -1]], errors="coerce", format="mixed")
    if first > last:
        raise ValueError(
            "the index seems to hold dates, the latest first; convert it by pd.to_datetime"
        )
    return index


def _history(y: Any, X: Any, names: Sequence[str] | None) -> tuple[pd.Series, Floats, list[str]]:
    """The values in order of time, without the missing ones; the other columns; and all names."""
    series: Any = y.squeeze(axis=1) if np.shape(y)[1:] == (1,) and hasattr(y, "squeeze") else y
    if np.ndim(series) > 1:
        raise ValueError(f"a forecast is of one series, but this has the shape {np.shape(y)}")
    series = pd.Series(series)
    if isinstance(X, pd.Series | pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
        if not series.index.isin(X.index).any():
            raise ValueError("the index of X has nothing in common with that of the series")
        X = pd.DataFrame(X).reindex(series.index)
    series = series.set_axis(_dated(series.index))
    others = np.empty((len(series), 0)) if X is None else _data.floats(_data.matrix(X, names))
    if len(others) != len(series):
        raise ValueError(f"X has {len(others)} rows for {len(series)} values")
    is_dated = isinstance(series.index, pd.DatetimeIndex | pd.PeriodIndex)
    if is_dated and series.index.has_duplicates:
        raise ValueError(f"the date {series.index[series.index.duplicated()][0]} occurs twice")
    order = series.index.argsort() if is_dated else np.arange(len(series))
    order = order[series.notna().to_numpy()[order]]
    columns = _data.column_names(X) or [str(at + 2) for at in range(others.shape[1])]
    return series.iloc[order].astype(float), others[order], [str(series.name or 1), *columns]


class Forecaster(BaseEstimator):
    """Forecasts one series by regimes, as `markova forecast` does.

    A series with dates is put in their order. A missing value is passed over, as a holiday. `X` has
    other columns for the hybrid to read, each known at its own row.

    Parameters
    ----------
    estimator : "mlp", "tdnn" or "rnn" for the hybrid, or "hmm" for plain regime switching.
    returns : whether the values are prices, whose log changes are modelled.
    n_regimes : by default, as many as suit the data.
    """

    def __init__(
        self,
        estimator: str = "mlp",
        *,
        returns: bool = False,
        n_regimes: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.estimator, self.returns = estimator, returns
        self.n_regimes, self.random_state = n_regimes, random_state

    def _options(self) -> tuple[str, bool, int | None, int]:
        return self.estimator, bool(self.returns), self.n_regimes, _data.seed(self.random_state)

    def _summary(self) -> dict[str, Any]:
        check_is_fitted(self)
        return dict(json.loads(self.forecaster_.summary()))

    def fit(self, y: Any, X: Any = None) -> Self:
        """Fits the model, and follows the series to its end."""
        series, others, names = _history(y, X, None)
        self.forecaster_ = _core.Forecaster.fit(series.tolist(), others, names, self._options())
        self._last = series.index[-1]
        return self

    def update(self, y: Any, X: Any = None) -> Self:
        """Takes in one or more later values, with no new fit."""
        names = self._summary()["columns"][1:]
        if np.ndim(y) == 0 and X is not None:
            X = pd.DataFrame([X]) if isinstance(X, dict | pd.Series) else np.reshape(X, (1, -1))
        series, others, _ = _history(y, X, names)
        last: Any = self.__dict__.get("_last")
        is_dated = isinstance(last, pd.Timestamp | pd.Period) and len(series) > 0
        if is_dated and type(series.index[0]) is type(last):
            if series.index[0] <= last:
                raise ValueError(f"the model has already seen the values up to {last}")
            last = series.index[-1]
        self.forecaster_, self._last = self.forecaster_.extended(series.tolist(), others), last
        return self

    @property
    def regimes_(self) -> pd.DataFrame:
        """Each regime's chance now and next, and the next value's mean and deviation in it."""
        return pd.DataFrame(self._summary()["regimes"]).rename_axis("regime")

    def forecast(
        self,
        horizon: int = 1,
        quantiles: Sequence[float] = QUANTILES,
        *,
        of: str = "values",
        risk: float = 0.05,
        n_paths: int = 10_000,
    ) -> pd.DataFrame:
        """The mean, quantiles, value at risk and expected shortfall of each step ahead.

        They are `of` the modelled "values" or, with `returns`, of their "totals" or the "prices".
        """
        check_is_fitted(self)
        draws = n_paths, _data.seed(self.random_state)
        steps = json.loads(self.forecaster_.forecast(horizon, list(quantiles), risk, draws)).get(of)
        if not steps:
            raise ValueError("of must be 'values' or, with returns=True, 'totals' or 'prices'")
        rows = [
            [own["mean"], *own["quantiles"], own["value_at_risk"], own["expected_shortfall"]]
            for own in steps
        ]
        columns = ["mean", *(f"q{own}" for own in quantiles), "value_at_risk", "expected_shortfall"]
        return pd.DataFrame(rows, pd.RangeIndex(1, horizon + 1, name="step"), columns)

    def simulate(self, horizon: int, n_paths: int = 1000, *, prices: bool = False) -> Floats:
        """Paths (paths x steps) of the modelled values or, with `returns`, of the `prices`."""
        check_is_fitted(self)
        return self.forecaster_.simulate(horizon, (n_paths, _data.seed(self.random_state)), prices)

    def log_density(self, value: float) -> float:
        """The logarithm of the next modelled value's predictive density."""
        check_is_fitted(self)
        return self.forecaster_.log_density(value)

    def backtest(self, y: Any, X: Any = None, *, refit: int | None = None) -> Backtest:
        """Fits on the first half, and predicts each later step from its past alone.

        With `refit`, it fits again after each so many steps. This forecaster is not changed.
        """
        series, others, _ = _history(y, X, None)
        text, rows = _core.Forecaster.backtest(series.tolist(), others, self._options(), refit)
        report = json.loads(text)
        for own in report["backtest"].values():
            tests = own.pop("diebold_mariano", None)
            own["p_value"] = tests["log_score"]["p_value"] if tests else np.nan
        columns = ["actual", "mean", "log_density", "cumulative", "crps"]
        steps = pd.DataFrame(rows, series.index[-len(rows) :], columns)
        return Backtest(pd.DataFrame(report["backtest"]).T, steps, report["verdict"])

    def save(self, path: PathLike) -> None:
        """Writes the file that `markova.load` and `markova forecast --model` read."""
        check_is_fitted(self)
        self.forecaster_.save(path)

    @classmethod
    def _holding(cls, forecaster: _core.Forecaster) -> Self:
        summary = json.loads(forecaster.summary())
        instance = cls(summary["estimator"], returns=summary["returns"])
        instance.forecaster_ = forecaster
        return instance
