"""What every model can do with data, and two models that can do no more."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core, _data
from ._data import FLOAT, Data, Floats, Frames, Integers, PathLike, Seed

DECODER_ALGORITHMS = frozenset(("viterbi", "map"))


class Inference:
    """Scoring and decoding.

    `X` is a matrix with a row for each step, a data frame, or a list of such sequences. `lengths`
    cuts one matrix into sequences. NaN is a missing value. `labels` holds each row to a state, or
    with -1 to none. Results for rows come end to end.
    """

    algorithm = "viterbi"
    #: Whether a matrix of floats needs no encoding.
    _takes_floats = True

    def _compiled(self) -> _core.Model | _core.Chain:
        raise NotImplementedError

    def _encode(self, frames: NDArray[Any]) -> Floats:
        return _data.floats(frames)

    def _prepare(self, X: Frames, lengths: ArrayLike | None, labels: Any) -> Data:
        plain = type(X) is np.ndarray and X.dtype is FLOAT and X.ndim == 2 and self._takes_floats
        if plain and lengths is None and labels is None and X.flags.aligned and X.size:
            return X, None, None
        names = getattr(self, "feature_names_in_", None)
        return _data.prepare(X, lengths, labels, names, self._encode)

    def score(self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None) -> float:
        """The log-likelihood of all the sequences. It is -inf if one is impossible."""
        return self._compiled().score(self._prepare(X, lengths, labels))

    def score_sequences(self, X: Frames, lengths: ArrayLike | None = None) -> Floats:
        """The log-likelihood of each sequence."""
        return np.array(self._compiled().scores(self._prepare(X, lengths, None)))

    def score_samples(
        self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None
    ) -> tuple[float, Floats]:
        """The log-likelihood, and the result of `predict_proba`."""
        return self._compiled().posteriors(self._prepare(X, lengths, labels))

    def predict_proba(
        self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None
    ) -> Floats:
        """Each state's chance at each step given the whole sequence, the future included."""
        return self._compiled().posteriors(self._prepare(X, lengths, labels))[1]

    def filter(self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None) -> Floats:
        """Each state's chance at each step given the steps up to it. Back-test on these."""
        return self._compiled().filtered(self._prepare(X, lengths, labels))

    def decode(
        self,
        X: Frames,
        lengths: ArrayLike | None = None,
        algorithm: str | None = None,
        *,
        labels: Any = None,
    ) -> tuple[float, Integers]:
        """The best path's log probability, and its states.

        With the algorithm "map" it is each step's likeliest state, after the sum of their chances.
        """
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            return self._compiled().viterbi(self._prepare(X, lengths, labels))
        if algorithm not in DECODER_ALGORITHMS:
            raise ValueError(f"the algorithm must be 'viterbi' or 'map', not {algorithm!r}")
        chances = self.predict_proba(X, lengths, labels=labels)
        return float(chances.max(axis=1).sum()), chances.argmax(axis=1)

    def predict(
        self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None
    ) -> Integers:
        """The states that `decode` finds."""
        return self.decode(X, lengths, labels=labels)[1]


class ScoreHMM(Inference):
    """A Markov chain over scores from elsewhere, such as a PyTorch network.

    Its data is a matrix of log-likelihoods, with a row for each step and a column for each state.
    Subtract the states' log priors from a network's log posteriors first. `endprob` is each state's
    chance of ending a sequence; without it, any may be the last.
    """

    def __init__(
        self, startprob: ArrayLike, transmat: ArrayLike, endprob: ArrayLike | None = None
    ) -> None:
        self._arguments = (
            np.array(startprob, float).reshape(-1),
            np.array(transmat, float, ndmin=2),
            None if endprob is None else np.array(endprob, float).reshape(-1),
        )
        self._chain = _core.Chain(*self._arguments)

    def _compiled(self) -> _core.Chain:
        return self._chain

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return f"<ScoreHMM of {len(self._arguments[0])} states>"


def codes(column: NDArray[Any], symbols: Sequence[str], unseen: str | None) -> Floats:
    """Each entry's place among some symbols, which it matches by its text."""
    found, distinct = pd.factorize(column)
    places = {symbol: float(at) for at, symbol in enumerate(symbols)}
    names = [name_of(value) for value in distinct]
    if unseen is None and (unknown := [name for name in names if name not in places]):
        raise ValueError(f"the model does not know the symbol {unknown[0]!r}")
    table = [places[name if name in places else str(unseen)] for name in names]
    result: Floats = np.array([*table, np.nan])[found]
    return result


def name_of(symbol: Any) -> str:
    """A symbol's text. A whole number has no decimals, whatever its type."""
    is_whole = isinstance(symbol, float | np.floating) and float(symbol).is_integer()
    return str(int(symbol) if is_whole else symbol)


class Model(Inference):
    """A model from a file that no class in `markova.hmm` can hold.

    It may end, or have durations, ties, covariates, regressions or mixed columns. It can be used
    and compared, but is trained by the command line.
    """

    def __init__(self, compiled: _core.Model) -> None:
        self._model = compiled
        self._takes_floats = not any(compiled.alphabets)
        self.feature_names_in_ = compiled.columns or None

    @property
    def startprob_(self) -> Floats:
        """A copy of the chance of starting in each state."""
        return self._model.start

    @property
    def transmat_(self) -> Floats:
        """A copy of the transition matrix."""
        return self._model.transitions

    def _compiled(self) -> _core.Model:
        return self._model

    def _annotated(self) -> _core.Model:
        return self._model

    def _encode(self, frames: NDArray[Any]) -> Floats:
        if self._takes_floats or frames.shape[1] != self._model.width:
            return _data.floats(frames)
        columns, unseen = (
            zip(frames.T, self._model.alphabets, strict=True),
            self._model.unseen_symbol,
        )
        return np.column_stack(
            [
                codes(own, symbols, unseen) if symbols else _data.floats(own)
                for own, symbols in columns
            ]
        )

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> tuple[Floats, Integers]:
        """Frames and their states. A model that ends may give fewer; a symbol is its number."""
        return self._model.sample(n_samples, _data.seed(random_state), None)

    def to_json(self) -> str:
        """The text of its file, with every parameter."""
        return self._model.to_json()

    def save(self, path: PathLike) -> None:
        """Writes its file."""
        self._model.save(path)

    def __repr__(self) -> str:
        return f"<Model of {len(self.startprob_)} {self._model.kind} states>"
