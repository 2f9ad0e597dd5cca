"""Whatever a user passes as data, as the arrays that the compiled part takes."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
PathLike = str | os.PathLike[str]
Seed = int | np.random.RandomState | np.random.Generator | None
#: A matrix with a row for each step, a data frame, or a list of such sequences.
Frames = Any
#: Frames end to end, each sequence's length unless there is one, and each row's state or -1.
Data = tuple[Floats, Integers | None, Integers | None]

FLOAT = np.dtype(np.float64)
#: Of more rows than this, a fit takes a sample for its floors, its priors and its first guess.
SAMPLE_ROWS = 1 << 16
WINDOWS = 64


def seed(random_state: Seed) -> int:
    """A seed from anything that scikit-learn takes as one, or from a generator."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(1 << 32))
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 1 << 64:
        return int(random_state)
    return int(check_random_state(random_state).randint(1 << 32, dtype=np.int64))


def floats(values: Any) -> Floats:
    """Real numbers as `float64`, copied only if need be. Anything masked or missing is NaN."""
    if type(values) is np.ndarray and values.dtype is FLOAT and values.flags.aligned:
        return values
    if isinstance(values, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        raise ValueError(f"expected real numbers, not {array.dtype}")
    if array.dtype == object:
        array = np.where(pd.isna(array), np.nan, array)
    return np.require(array, np.float64, "A")


def integers(values: ArrayLike, name: str) -> Integers:
    """A list of whole numbers."""
    array = np.asarray(values).reshape(-1)
    if array.dtype.kind not in "iu" and not np.array_equal(array, np.round(floats(array))):
        raise ValueError(f"{name} must be whole numbers")
    return np.require(array, np.int64, "A")


def is_many(X: Frames, of_vectors: bool = False) -> bool:
    """Whether data is several sequences. A list of vectors of one length is one sequence's rows."""
    if isinstance(X, pd.Series) and X.dtype == object:
        return is_many(list(X[:1]), of_vectors=True)
    if hasattr(X, "detach") or isinstance(X, np.ndarray) and X.dtype != object:
        return bool(X.ndim == 3 or of_vectors and X.ndim == 2 and X.shape[1] > 1)
    if isinstance(X, np.ndarray) and X.ndim > 1 or not isinstance(X, list | tuple | np.ndarray):
        return False
    if len(X) == 0 or (depth := np.ndim(X[0])) == 0:
        return False
    is_series = isinstance(X[0], pd.Series)
    return of_vectors or depth > 1 or is_series or any(len(own) != len(X[0]) for own in X)


def column_names(X: Frames) -> list[str] | None:
    """The names of the columns of a data frame, or of the first of several, if they are text."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    names = list(first.columns) if isinstance(first, pd.DataFrame) else [None]
    return [str(name) for name in names] if all(isinstance(own, str) for own in names) else None


def matrix(X: Frames, names: Sequence[str] | None) -> NDArray[Any]:
    """One sequence with a row for each step. Named columns are put in the order of `names`."""
    if names is not None and isinstance(X, pd.DataFrame) and column_names(X) is not None:
        if lacking := [name for name in dict.fromkeys(names) if name not in X.columns]:
            raise ValueError(f"the data lacks the columns {lacking}, which the model was fitted to")
        X = X[list(names)]
    if isinstance(X, pd.DataFrame) and (dates := list(X.select_dtypes(["datetime", "datetimetz"]))):
        raise ValueError(f"the columns {dates} hold dates; drop them, or make them the index")
    if hasattr(X, "detach"):
        X = X.detach().cpu().double()
    array = floats(X) if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.kind == "U" and isinstance(X, list | tuple):
        array = np.array(X, object)  # Or NaN would become a symbol.
    if array.ndim == 0:
        raise TypeError(f"expected an array, a list or a data frame, not {type(X).__name__}")
    if array.ndim > 2:
        raise ValueError(
            f"a sequence has a row for each step, but this has the shape {array.shape}"
        )
    return array[:, None] if array.ndim == 1 else array


def prepare(
    X: Frames,
    lengths: ArrayLike | None = None,
    labels: Any = None,
    names: Sequence[str] | None = None,
    encode: Callable[[NDArray[Any]], Floats] = floats,
) -> Data:
    """Sequences end to end. `encode` turns a matrix's entries into numbers."""
    if is_many(X):
        if lengths is not None:
            raise ValueError("give either separate sequences or lengths, not both")
        parts = [matrix(own, names) for own in X]
        frames, lengths = np.concatenate(parts), [len(own) for own in parts]
        if labels is not None and np.ndim(labels[0]) > 0:
            labels = np.concatenate(labels)
    else:
        frames = matrix(X, names)
    if frames.size == 0:
        raise ValueError(f"there is no data: its shape is {frames.shape}")
    if labels is not None:
        labels = integers(np.nan_to_num(floats(labels), nan=-1), "labels")
    return encode(frames), None if lengths is None else integers(lengths, "lengths"), labels


class Extent(NamedTuple):
    """How much data there is."""

    rows: int
    sequences: int


def extent(data: Data) -> Extent:
    """Refuses lengths that do not cover the rows."""
    frames, lengths, labels = data
    if lengths is not None and lengths.min(initial=0) < 0:
        raise ValueError("a length is below 0")
    if lengths is not None and lengths.sum() != len(frames):
        raise ValueError(f"the lengths add up to {lengths.sum()}, but there are {len(frames)} rows")
    if labels is not None and len(labels) != len(frames):
        raise ValueError(f"there are {len(labels)} labels for {len(frames)} rows")
    return Extent(len(frames), 1 if lengths is None else len(lengths))


def sample(data: Data, before: int, total: int) -> Data:
    """Some sequences' share of a sample of all `total` rows, of which `before` precede them.

    The sample is evenly spaced windows: the sequences that start in them, and their parts of long
    ones. It does not depend on how the sequences are divided among machines.
    """
    frames, given, labels = data
    lengths = np.array([len(frames)]) if given is None else given
    if total <= SAMPLE_ROWS:
        return frames, lengths, labels
    ends, width = np.cumsum(lengths), SAMPLE_ROWS // WINDOWS
    starts, chosen = ends - lengths, []
    for low in np.arange(WINDOWS) * total // WINDOWS - before:
        near = slice(np.searchsorted(ends, low, "right"), np.searchsorted(starts, low + width))
        kept = (starts[near] >= low) | (lengths[near] > width)
        first = np.maximum(starts[near][kept], low)
        chosen.append((first, np.minimum(ends[near][kept] - first, width)))
    firsts, sizes = (np.concatenate(own) for own in zip(*chosen, strict=True))
    rows = np.arange(sizes.sum()) + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
    return frames[rows], sizes, None if labels is None else labels[rows]


def joined(parts: Sequence[Data]) -> Data:
    """Samples end to end."""
    labels = [np.full(len(rows), -1) if own is None else own for rows, _, own in parts]
    return (
        np.concatenate([frames for frames, _, _ in parts]),
        np.concatenate([lengths for _, lengths, _ in parts if lengths is not None]),
        None if all(own is None for _, _, own in parts) else np.concatenate(labels),
    )
