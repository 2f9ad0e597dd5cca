"""Pictures of results, by matplotlib. Each function returns the axes that it drew on."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from . import _data
from ._data import Floats, Frames
from ._forecast import Forecaster
from ._inference import Inference

__all__ = ["distances", "fan", "states"]


def _axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax or plt.subplots(figsize=size, layout="constrained")[1]


def states(model: Inference, X: Frames, *, ax: Axes | None = None) -> Axes:
    """One sequence's columns over the colours of its best path's states."""
    ax, path = _axes(ax, (10, 3.5)), model.predict(X)
    values = model._prepare(X, None, None)[0]
    steps = X.index if isinstance(X, pd.Series | pd.DataFrame) else np.arange(len(path))
    steps = steps.to_timestamp() if isinstance(steps, pd.PeriodIndex) else steps
    ax.plot(steps, values, linewidth=0.8, color="black" if values.shape[1] == 1 else None)
    for state in np.unique(path):
        style: dict[str, Any] = {"alpha": 0.3, "color": f"C{state}", "linewidth": 0, "step": "mid"}
        ax.fill_between(
            steps,
            0,
            path == state,
            transform=ax.get_xaxis_transform(),
            label=f"state {state}",
            **style,
        )
    ax.margins(x=0)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def distances(
    matrix: Floats, names: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A distance matrix as a heat map."""
    ax = _axes(ax, (6.5, 5.5))
    ax.figure.colorbar(ax.imshow(matrix), ax=ax, label="distance")
    if names is not None:
        ax.set_xticks(range(len(names)), list(names), rotation=90, parse_math=False)
        ax.set_yticks(range(len(names)), list(names), parse_math=False)
    return ax


def fan(forecaster: Forecaster, horizon: int, past: Any = (), *, ax: Axes | None = None) -> Axes:
    """The bands that hold 50%, 80% and 95% of the outcomes, after some `past` values or prices."""
    ax, steps = _axes(ax, (10, 4)), np.arange(1, horizon + 1)
    chances = [0.5, 0.25, 0.75, 0.1, 0.9, 0.025, 0.975]
    table = forecaster.forecast(horizon, chances, of="prices" if forecaster.returns else "values")
    for low, high in zip(chances[1::2], chances[2::2], strict=True):
        ax.fill_between(
            steps, table[f"q{low}"], table[f"q{high}"], color="C0", alpha=0.2, linewidth=0
        )
    ax.plot(steps, table["q0.5"], color="C0")
    ax.plot(np.arange(1 - len(past), 1), _data.floats(past), color="black", linewidth=0.8)
    ax.set_xlabel("steps ahead")
    return ax
