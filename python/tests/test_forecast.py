"""The forecaster on pandas series."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import markova


@pytest.fixture
def prices(rng):
    changes = rng.normal(size=200) * np.where(np.arange(200) // 40 % 2, 0.03, 0.01)
    return pd.Series(
        100 * np.exp(changes.cumsum()), pd.bdate_range("2020-01-01", periods=200), name="Close"
    )


def test_python_and_the_command_line_forecast_alike(prices, tmp_path, command):
    prices.rename_axis("Date").to_csv(tmp_path / "prices.csv")
    theirs = json.loads(
        command("forecast prices.csv --returns --horizon 3 --backtest --save model.json --json")
    )
    fitted = markova.Forecaster(returns=True).fit(prices[::-1])
    for own in (fitted, markova.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert_allclose(
            own.forecast(3, of="prices")["mean"],
            [step["price"]["mean"] for step in theirs["forecast"]],
        )
    tested = fitted.backtest(prices)
    assert_allclose(tested.steps["log_density"].mean(), theirs["backtest"]["hybrid"]["log_score"])
    assert tested.steps.index[-1] == prices.index[-1]
    assert len(markova.plot.fan(fitted, 5, prices[-20:]).collections) == 3


def test_updates_follow_the_series_and_refuse_old_dates(prices):
    forecaster = markova.Forecaster(returns=True).fit(prices[:100])
    logs = []
    for at in range(100, 200):
        logs.append(forecaster.log_density(np.log(prices.iloc[at] / prices.iloc[at - 1])))
        forecaster.update(prices[at : at + 1])
    assert_allclose(logs, forecaster.backtest(prices).steps["log_density"])
    with pytest.raises(ValueError, match="already seen"):
        forecaster.update(prices[-3:])


def test_dates_of_any_type_are_put_in_order(prices):
    expected = markova.Forecaster("hmm").fit(prices).forecast()
    for index in (prices.index.date, prices.index.strftime("%Y-%m-%d")):
        assert (
            markova.Forecaster("hmm").fit(prices.set_axis(index)[::-1]).forecast().equals(expected)
        )
    with pytest.raises(ValueError, match="nothing in common"):
        markova.Forecaster().fit(prices, prices.reset_index(drop=True))
