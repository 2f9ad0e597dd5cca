"""Checking the attributes and the priors that a user has set."""

import numpy as np
from numpy.typing import ArrayLike

from . import _data
from ._data import Floats


def shaped(name: str, value: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """An attribute as floats, if it has some shape. None stands for any size."""
    array = _data.floats(value)
    sizes = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, size) for size, wanted in sizes):
        wanted = ", ".join("n_features" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} must have the shape ({wanted}), not {array.shape}")
    return array


def chances(name: str, value: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """The same, if its rows add up to 1."""
    array = shaped(name, value, shape)
    totals = array.sum(axis=-1)
    if not all(abs(total - 1) <= 1e-5 for total in totals.ravel().tolist()):
        raise ValueError(f"{name} must sum to 1 along its last axis, not to {totals}")
    return array


def counts(prior: ArrayLike, shape: tuple[int, ...]) -> Floats | None:
    """The imaginary counts of a Dirichlet prior, unless it is flat."""
    if isinstance(prior, float) and prior <= 1:
        return None
    extra = np.maximum(_data.floats(prior) - 1, 0)
    return np.broadcast_to(extra, shape).copy() if extra.any() else None
