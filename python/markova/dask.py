"""Fits and distance matrices on a Dask cluster.

Workers keep their partitions and return statistics, which add. Only those, and a sample of bounded
size, ever reach the driver.
"""

import copy
from collections.abc import Iterable
from itertools import accumulate, compress
from typing import Any, TypeVar

import dask
import numpy as np
from distributed import Client, Future
from numpy.typing import NDArray

from . import _core, _data
from ._data import Data, Floats
from ._distance import Models, model_set, options
from .base import BaseHMM

__all__ = ["distance_matrix", "fit"]

HMM = TypeVar("HMM", bound=BaseHMM)
#: The driver holds the statistics of so many partitions at a time.
GATHERED = 16
#: A matrix is cut into so many tasks for each of the cluster's threads.
TASKS_PER_THREAD = 4


def _futures(client: Client, partitions: Any) -> list[Future]:
    """Each partition as a task, which the scheduler can run again if its worker is lost."""
    if hasattr(partitions, "to_delayed"):
        if hasattr(partitions, "rechunk"):
            partitions = partitions.rechunk(dict.fromkeys(range(1, partitions.ndim), -1))
        blocks = partitions.to_delayed()
        partitions = blocks.ravel() if isinstance(blocks, np.ndarray) else blocks
    elif hasattr(partitions, "shape") or not isinstance(partitions, Iterable):
        raise TypeError("partitions must be a Dask collection, or a list with an entry for each")
    tasks = [own if isinstance(own, Future) else _task(client, own) for own in partitions]
    filled = list(compress(tasks, client.gather(client.map(_is_filled, tasks))))
    if not filled:
        raise ValueError("there is no data in any partition")
    return filled


def _is_filled(partition: Any) -> bool:
    return len(_parts(partition)[0]) > 0


def _task(client: Client, partition: Any) -> Future:
    lazy = (
        partition if dask.is_dask_collection(partition) else dask.delayed(partition, traverse=False)
    )
    future: Future = client.compute(lazy)
    return future


def _parts(partition: Any) -> tuple[Any, ...]:
    return partition if isinstance(partition, tuple) else (partition,)


def _names(partition: Any) -> list[str] | None:
    return _data.column_names(_parts(partition)[0])


def _raw(partition: Any, names: list[str] | None) -> Data:
    X, lengths, labels = (*_parts(partition), None, None)[:3]
    return _data.prepare(X, lengths, labels, names, lambda own: own)


def _survey(
    partition: Any, model: BaseHMM, names: list[str] | None
) -> tuple[_data.Extent, set[Any]]:
    raw = _raw(partition, names)
    return _data.extent(raw), model._survey(raw[0])


def _encoded(partition: Any, model: BaseHMM, names: list[str] | None) -> Data:
    frames, lengths, labels = _raw(partition, names)
    return np.ascontiguousarray(model._encode(frames)), lengths, labels


def _statistics(data: Data, model: _core.Model) -> _core.Statistics:
    # An array that came from another worker may lie at any address.
    return model.statistics(_data.prepare(*data))


def fit(client: Client, model: HMM, partitions: Any) -> HMM:
    """Trains one of the classes of `markova.hmm`, to the result that its own `fit` would give.

    `partitions` is a list of delayed objects, futures or plain values, or a Dask array, bag or data
    frame. Each partition holds whole sequences: one matrix, a list of them, or the tuple
    `(X, lengths)` or `(X, lengths, labels)`. Scattered data is lost with its worker, unless it was
    broadcast; anything else is computed again.
    """
    futures, guessed = _futures(client, partitions), model._guessed()
    names = model._names(client.submit(_names, futures[0]).result(), guessed)
    surveys = client.gather(
        client.map(_survey, futures, model=copy.copy(model), names=names, pure=False)
    )
    model._settle(set().union(*(survey for _, survey in surveys)), guessed)
    encoded = client.map(_encoded, futures, model=copy.copy(model), names=names, pure=False)
    del futures
    *before, total = accumulate((extent.rows for extent, _ in surveys), initial=0)
    sample = _data.joined(client.gather(client.map(_data.sample, encoded, before, total=total)))

    def gather(compiled: _core.Model) -> _core.Statistics:
        pending = client.map(_statistics, encoded, model=compiled, pure=False)
        result: _core.Statistics = pending[0].result()
        for start in range(1, len(pending), GATHERED):
            result = sum(client.gather(pending[start : start + GATHERED]), result)
        return result

    return model._train(sample, sum(extent.sequences for extent, _ in surveys), guessed, gather)


def _rows(bounds: tuple[int, int], models: _core.ModelSet, measure: str, settings: Any) -> Floats:
    return models.rows(measure, settings, bounds)


def distance_matrix(
    client: Client,
    models: Models,
    measure: str = "shape",
    *,
    length: int | None = None,
    per_step: bool = False,
    kappa: float | None = None,
    smoothing: float = 0.0,
) -> Floats:
    """As `markova.distance_matrix`. Each worker gets the models once, and fills blocks of rows."""
    compiled = model_set(models)
    count, tasks = len(compiled), TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
    # Row k has k cells below the diagonal, so these blocks are of equal work.
    edges: NDArray[np.int64] = np.unique(
        np.round(count * np.sqrt(np.linspace(0, 1, tasks + 1))).astype(int)
    )
    bounds = list(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True))
    settings = options(length, per_step, kappa, smoothing)
    blocks = client.map(
        _rows,
        bounds,
        models=_task(client, compiled),
        measure=measure,
        settings=settings,
        pure=False,
    )
    lower = np.concatenate([np.zeros((0, count)), *client.gather(blocks)])
    return _data.floats(lower + lower.T)
