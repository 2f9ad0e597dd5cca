"""Emissions from a table of probabilities: of one symbol, or of counts of several."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from . import _core, _data
from ._attributes import chances, counts
from ._data import Data, Floats, Integers, Seed
from ._inference import codes, name_of
from .base import BaseHMM, Moves

#: Numbered symbols beyond this are taken for a mistake, such as ids that need `astype(str)`.
MOST_SYMBOLS = 10_000_000


class _Table(BaseHMM):
    _parts = BaseHMM._parts | {"e": ("emissionprob_", "weights")}
    emissionprob_: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, without a size that a fit counted in the data."""
        counted = {"n_features", "n_trials"} if "_counted" in self.__dict__ else set()
        return {
            name: None if name in counted else own for name, own in super().get_params(deep).items()
        }

    def _table(self, values: dict[str, Any]) -> Floats:
        table = np.atleast_2d(values["emissionprob_"])
        return chances("emissionprob_", table, (self.n_components, None))

    def _read(self, model: _core.Model) -> dict[str, Any]:
        return {"emissionprob_": model.arrays()["probabilities"]}

    def _decode(self, frames: Floats) -> NDArray[Any]:
        return frames.astype(np.int64)


class CategoricalHMM(_Table):
    """One symbol at each step, with the attribute `emissionprob_` (e).

    Symbols are the numbers from 0 to below `n_features`, or else text, which `symbols_` then lists.
    `emissionprob_prior` is a Dirichlet's. The other arguments are those of `markova.base.BaseHMM`.
    """

    _takes_floats = False
    emissionprob_prior: ArrayLike
    symbols_: list[str]

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        *,
        emissionprob_prior: ArrayLike = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "ste",
        init_params: str | None = None,
        implementation: str = "log",
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        table = self._table(values)
        if self.n_features is None:
            self.__dict__["n_features"] = table.shape[1]
        if table.shape[1] != self.n_features:
            raise ValueError(f"emissionprob_ must have n_features = {self.n_features} columns")
        symbols = self.__dict__.get("symbols_") or [str(at) for at in range(self.n_features)]
        return _core.table(moves, table, [name_of(own) for own in symbols], (0, True))

    def _survey(self, frames: NDArray[Any]) -> set[Any]:
        if frames.dtype.kind in "iub":
            return {int(frames.max())}
        return {own for own in pd.unique(frames.ravel()) if not pd.isna(own)}

    def _settle(self, survey: set[Any], guessed: str) -> None:
        if "e" not in guessed:
            return
        self.__dict__.pop("symbols_", None)
        given = None if "_counted" in self.__dict__ else self.n_features
        if any(isinstance(own, str | bytes) for own in survey):
            self.symbols_ = sorted({name_of(own) for own in survey})
            self.n_features = self._counted = len(self.symbols_)
        elif not 0 <= (largest := max(survey, default=-1)) < MOST_SYMBOLS:
            raise ValueError(f"symbols are text, or numbers from 0 to below {MOST_SYMBOLS}")
        elif given is None:
            self.n_features = self._counted = int(largest) + 1

    def _encode(self, frames: NDArray[Any]) -> Floats:
        if min(frames.shape) != 1:
            raise ValueError(
                f"there is one symbol at each step, but X has the shape {frames.shape}"
            )
        if "symbols_" not in self.__dict__:
            return _data.floats(frames.reshape(-1, 1))
        source = self.__dict__.get("_source")
        symbols = [name_of(own) for own in self.symbols_]
        return codes(frames.ravel(), symbols, source and source.unseen_symbol)[:, None]

    def _decode(self, frames: Floats) -> NDArray[Any]:
        places = super()._decode(frames)
        return np.array(self.symbols_)[places] if "symbols_" in self.__dict__ else places

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        return {"emissionprob_": np.full((self.n_components, self.n_features), 1 / self.n_features)}

    def _believe(self, trainer: _core.Trainer, sample: Data) -> None:
        if (
            extra := counts(self.emissionprob_prior, (self.n_components, self.n_features))
        ) is not None:
            trainer.imagine(np.arange(self.n_features, dtype=float)[:, None], extra.T)


class MultinomialHMM(_Table):
    """Counts of several categories at each step, with the attribute `emissionprob_` (e).

    `n_trials` is their total, which `sample` needs and `fit` finds. The other arguments are those
    of `markova.base.BaseHMM`.
    """

    n_trials: Any

    def __init__(
        self,
        n_components: int = 1,
        n_trials: int | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "ste",
        init_params: str | None = None,
        implementation: str = "log",
        *,
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        table, trials = (
            self._table(values),
            np.unique(1 if self.n_trials is None else self.n_trials),
        )
        self.__dict__["n_features"] = table.shape[1]
        is_fixed = self.n_trials is not None and len(trials) == 1
        return _core.table(moves, table, None, (float(trials.mean()), is_fixed))

    def _survey(self, frames: NDArray[Any]) -> set[Any]:
        return {own for own in np.unique(_data.floats(frames).sum(axis=1)) if not np.isnan(own)}

    def _settle(self, survey: set[Any], guessed: str) -> None:
        if self.n_trials is None or "_counted" in self.__dict__:
            totals = np.array(sorted(survey), np.int64)
            self.n_trials = self._counted = totals[0] if len(totals) == 1 else totals
        elif not survey <= set(np.ravel(self.n_trials)):
            raise ValueError(f"each row's counts must add up to n_trials = {self.n_trials}")

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        width = sample[0].shape[1]
        return {"emissionprob_": np.full((self.n_components, width), 1 / width)}

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], Integers]:
        """Counts and their states. The first state is `currstate`, if that is given."""
        if self.n_trials is None or len(np.unique(self.n_trials)) != 1:
            raise ValueError("sampling needs n_trials to be one number")
        return super().sample(n_samples, random_state, currstate)
