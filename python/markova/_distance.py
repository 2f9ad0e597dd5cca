"""Exact distances between models, and clusters of them."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import _core, _data
from ._data import Floats, Integers, Seed
from ._inference import Model
from .base import BaseHMM

Models = Iterable[BaseHMM | Model] | Mapping[str, BaseHMM | Model]


class Distance(NamedTuple):
    """How far apart two models are."""

    #: The logarithm of the inner product of their word functions.
    log_inner: float
    #: A true metric, which is 0 only for equivalent models.
    l2: float
    log_l2: float
    #: Minus the logarithm of the cosine between their word functions.
    cosine: float
    #: The same with every density scaled to unit norm. It has no units, and is best for ranking.
    shape: float
    #: The change of units by which every overlap was divided.
    kappa: float


def model_set(models: Models) -> _core.ModelSet:
    """Some models under their keys, or else their positions."""
    named = list(models.items() if isinstance(models, Mapping) else enumerate(models))
    if odd := [own for _, own in named if not isinstance(own, BaseHMM | Model)]:
        raise TypeError(f"expected Markova's models, not {type(odd[0]).__name__}")
    return _core.ModelSet([(str(name), own._annotated()) for name, own in named])


def options(
    length: int | None, per_step: bool, kappa: float | None, smoothing: float
) -> tuple[int | None, bool, float | None, float]:
    """The settings of a comparison, as the compiled part takes them."""
    if kappa is not None and not kappa > 0:
        raise ValueError(f"kappa must be above 0, not {kappa}")
    return length, per_step, None if kappa is None else math.log(kappa), smoothing


def distance(
    a: BaseHMM | Model,
    b: BaseHMM | Model,
    *,
    length: int | None = None,
    kappa: float | None = None,
    smoothing: float = 0.0,
) -> Distance:
    """Every measure between two models of one family.

    Open-ended models are compared over words of `length` steps: by default 20, or more for a long
    chain. `kappa` fixes the change of units, to compare `l2` and `cosine` across calls. `smoothing`
    blurs Gaussians by so many times their pooled variance.
    """
    return Distance(*model_set([a, b]).pair(options(length, False, kappa, smoothing)))


def distance_matrix(
    models: Models,
    measure: str = "shape",
    *,
    length: int | None = None,
    per_step: bool = False,
    kappa: float | None = None,
    smoothing: float = 0.0,
    verbose: bool = False,
) -> Floats:
    """The measure "shape", "cosine" or "l2" between all pairs, in the models' order.

    `per_step` gives the limit for each step of long words. See `distance` for the rest.
    """
    settings = options(length, per_step, kappa, smoothing)
    return model_set(models).matrix(measure, settings, verbose).to_array()


def cluster(
    models: Models | Floats, n_clusters: int, method: str = "average", *, random_state: Seed = 0
) -> Integers:
    """Each model's group, by "average" or "complete" linkage or by "medoids".

    Models are compared by "shape". For anything else, pass their `distance_matrix` instead.
    """
    matrix = models if isinstance(models, np.ndarray | pd.DataFrame) else distance_matrix(models)
    distances = _core.Distances(_data.floats(matrix))
    return np.array(distances.groups(n_clusters, method, _data.seed(random_state)), np.int64)
