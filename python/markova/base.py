"""What the classes of `markova.hmm` share: their chain, and their training."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _core, _data
from ._attributes import chances, counts
from ._data import Data, Floats, Frames, Integers, PathLike, Seed
from ._inference import DECODER_ALGORITHMS, Inference
from ._monitor import ConvergenceMonitor

__all__ = ["DECODER_ALGORITHMS", "BaseHMM", "ConvergenceMonitor"]

_log = logging.getLogger(__name__)
_GROUPS = (
    "start",
    "transitions",
    "durations",
    "means",
    "variances",
    "weights",
    "shapes",
    "coefficients",
)
#: The chance of staying that a chain starts from.
_STAY = 0.9
#: Start probabilities and transitions.
Moves = tuple[Floats, Floats]


class BaseHMM(Inference, BaseEstimator):
    """A hidden Markov model with parameters in attributes, which can be read, set and changed.

    Parameters
    ----------
    n_components : the number of states.
    startprob_prior, transmat_prior : the parameters of Dirichlet priors.
    algorithm : "viterbi" or "map", for `decode` and `predict`.
    random_state : the seed for the first guess and for `sample`.
    n_iter, tol : a fit ends after so many updates, or at one that gains less log-likelihood.
    verbose : whether to print each update.
    params : the letters of the attributes that a fit changes: s, t, and each class's own.
    init_params : those that it guesses afresh. By default, those that the user has not set.
    implementation : has no effect. There is one, which is both fast and exact.
    start : "auto" leans `startprob_` on the stationary distribution when sequences are few,
        "stationary" ties it to that, and "free" is maximum likelihood.
    regularize : whether tiny priors and floors, relative to the data, keep the model valid.
    n_init : the number of first guesses to compare. By default, as many as suit the data.
    """

    #: For each letter, its attribute and its group of parameters.
    _parts: ClassVar[dict[str, tuple[str, str]]] = {
        "s": ("startprob_", "start"),
        "t": ("transmat_", "transitions"),
    }
    startprob_: Any
    transmat_: Any
    n_features: Any
    n_components: int
    startprob_prior: ArrayLike
    transmat_prior: ArrayLike
    random_state: Seed
    n_iter: int
    tol: float
    verbose: bool
    params: str
    init_params: str | None
    start: str
    regularize: bool
    n_init: int | None

    def _take(self, arguments: dict[str, Any]) -> None:
        """Keeps a constructor's arguments as they are, as scikit-learn asks."""
        self.__dict__.update({name: own for name, own in arguments.items() if name != "self"})
        self.monitor_ = ConvergenceMonitor(self.tol, self.n_iter, self.verbose)

    # What each class supplies.

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        """The model with these values of its own attributes."""
        raise NotImplementedError

    def _read(self, model: _core.Model) -> dict[str, Any]:
        """The values of its own attributes in a model."""
        raise NotImplementedError

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        """Values of the right shapes, for those that a fit is to guess."""
        raise NotImplementedError

    def _believe(self, trainer: _core.Trainer, sample: Data) -> None:
        """Hands its own priors to a trainer."""

    def _survey(self, frames: NDArray[Any]) -> set[Any]:
        """What must be known of all the data before any is encoded."""
        return set()

    def _settle(self, survey: set[Any], guessed: str) -> None:
        """Takes in that knowledge."""

    # The compiled model, which is built again when an attribute has changed.

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        self.__dict__.pop("_cache", None)
        if name in ("n_features", "n_trials"):
            self.__dict__.pop("_counted", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: own for name, own in super().__getstate__().items() if name != "_cache"}

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in self.__dict__ for name, _ in self._parts.values())

    def _assemble(self, values: dict[str, Any]) -> _core.Model:
        states = self.n_components
        start = chances("startprob_", values["startprob_"], (states,))
        return self._build(
            (start, chances("transmat_", values["transmat_"], (states, states))), values
        )

    def _compiled(self) -> _core.Model:
        if cache := self.__dict__.get("_cache"):
            model: _core.Model
            model, arrays, contents = cache
            if [array.tobytes() for array in arrays] == contents:
                return model
        names = [name for name, _ in self._parts.values()]
        if lacking := [name.strip("_") + "_" for name in names if name not in self.__dict__]:
            raise NotFittedError(
                f"this {type(self).__name__} lacks {lacking}; set them or call fit"
            )
        values = {name: _data.floats(self.__dict__[name]) for name in names}
        model, arrays = self._assemble(values), list(values.values())
        self.__dict__.update(values, _cache=(model, arrays, [array.tobytes() for array in arrays]))
        return model

    def _check(self) -> None:
        """Refuses attributes that describe no model."""
        self._compiled()

    def _annotated(self) -> _core.Model:
        names = getattr(self, "feature_names_in_", None)
        like = self.__dict__.get("_source")
        return self._compiled().annotated(like, None if names is None else list(names))

    def _adopt(self, model: _core.Model, letters: Iterable[str]) -> None:
        values = {"startprob_": model.start, "transmat_": model.transitions, **self._read(model)}
        for letter in letters:
            setattr(self, name := self._parts[letter][0], values[name])

    # Training.

    def fit(self, X: Frames, lengths: ArrayLike | None = None, *, labels: Any = None) -> Self:
        """Trains by Baum-Welch, from the attributes that were set and a guess at the others.

        `labels` gives the state of some or all rows, with -1 where it is not known.
        """
        names, guessed = _data.column_names(X), self._guessed()
        raw = _data.prepare(X, lengths, labels, self._names(names, guessed), lambda own: own)
        rows, sequences = _data.extent(raw)
        self._settle(self._survey(raw[0]), guessed)
        data = np.ascontiguousarray(self._encode(raw[0])), raw[1], raw[2]
        sample = _data.sample(data, 0, rows)
        return self._train(sample, sequences, guessed, lambda model: model.statistics(data))

    def _names(self, names: list[str] | None, guessed: str) -> list[str] | None:
        """Settles the order of the columns: that of the data, unless emissions are kept."""
        keeps = any(letter not in guessed for letter in self._parts if letter not in "st")
        if not (keeps and "feature_names_in_" in self.__dict__):
            self.__dict__.pop("feature_names_in_", None)
            self.__dict__.pop("_source", None)
            if names is not None:
                self.feature_names_in_ = np.array(names, object)
        return list(self.feature_names_in_) if "feature_names_in_" in self.__dict__ else None

    def _guessed(self) -> str:
        """The letters of the attributes that a fit must guess."""
        if not isinstance(self.n_components, int | np.integer) or self.n_components < 1:
            raise ValueError(f"n_components must be 1 or more, not {self.n_components!r}")
        if self.n_iter < 0 or self.n_init is not None and self.n_init < 1:
            raise ValueError("n_iter must be 0 or more, and n_init 1 or more")
        guessed, is_untouched = "", self.__dict__.get("_guessed_all") == self._contents()
        for letter, (name, _) in self._parts.items():
            is_named = is_untouched if self.init_params is None else letter in self.init_params
            if is_named and name in self.__dict__ and not self.__dict__.get("_guessed_all"):
                _log.warning(
                    "%s will be overwritten, as init_params has %r", name.strip("_") + "_", letter
                )
            if is_named or name not in self.__dict__:
                guessed += letter
        return guessed

    def _contents(self) -> list[bytes]:
        """The attributes' values, to tell whether the user has changed one, even in place."""
        return [
            _data.floats(self.__dict__.get(name, ())).tobytes() for name, _ in self._parts.values()
        ]

    def _trainer(self, model: _core.Model, data: Data, start: str, learnt: str) -> _core.Trainer:
        frozen = [group for letter, (_, group) in self._parts.items() if letter not in learnt]
        return _core.Trainer(model, data, start, frozen, bool(self.regularize))

    def _train(
        self,
        sample: Data,
        sequences: int,
        guessed: str,
        gather: Callable[[_core.Model], _core.Statistics],
    ) -> Self:
        """Trains on the statistics that `gather` makes of all the data, wherever that is."""
        states = self.n_components
        # The pieces of one sequence must not count as many starts.
        whole = (sample[0], None, None) if sequences == 1 else sample
        values = {
            "startprob_": np.full(states, 1 / states),
            "transmat_": _STAY * np.eye(states) + (1 - _STAY) / states,
            **(self._placeholders(sample) if guessed.strip("st") else {}),
        }
        kept = {letter: own for letter, own in self._parts.items() if letter not in guessed}
        model = self._assemble(values | {name: self.__dict__[name] for name, _ in kept.values()})
        if guessed:
            model = self._guess(model, (sample, whole), guessed)
        trainer = self._trainer(model, whole, self.start, self.params)
        trainer.count(
            counts(self.startprob_prior, (states,)), counts(self.transmat_prior, (states, states))
        )
        self._believe(trainer, whole)
        if sample[0].size < trainer.free_parameters() and len(sample[0]) < _data.SAMPLE_ROWS // 2:
            sizes = trainer.free_parameters(), *sample[0].shape
            _log.warning(
                "%d free parameters from %d rows of %d columns: a degenerate solution", *sizes
            )
        model = self._iterate(model, trainer, gather)

        self._adopt(model, [own for own in self._parts if own in self.params + guessed])
        # A model that owes nothing to the user starts afresh in the next fit.
        self.__dict__["_guessed_all"] = len(guessed) == len(self._parts) and self._contents()
        return self

    def _guess(self, model: _core.Model, data: tuple[Data, Data], guessed: str) -> _core.Model:
        """The best first values for some attributes, from a sample in pieces and as a whole."""
        (sample, whole), learnt = data, self.params + guessed
        effort = _data.seed(self.random_state), max(self.n_iter, 0), self.n_init
        if (
            "t" not in guessed
            and sample[2] is None
            and np.ptp(model.transitions, axis=0).max() == 0
        ):
            # The user's chain has no memory, so the guess is clusters of the rows in any order.
            sample = whole = sample[0][np.lexsort(sample[0].T)], None, None
            learnt, effort = guessed, (effort[0], 0, self.n_init or 1)
        free = {self._parts[letter][1] for letter in guessed}
        given = [own for own in _GROUPS if own not in free and len(guessed) < len(self._parts)]
        return self._trainer(model, whole, self.start, learnt).search(sample, given, effort)

    def _iterate(
        self,
        model: _core.Model,
        trainer: _core.Trainer,
        gather: Callable[[_core.Model], _core.Statistics],
    ) -> _core.Model:
        monitor = self.monitor_
        if type(monitor) is ConvergenceMonitor:
            monitor.tol, monitor.n_iter, monitor.verbose = self.tol, self.n_iter, self.verbose
        monitor._reset()
        for _ in range(self.n_iter):
            statistics = gather(model)
            if len(statistics.left_out) == statistics.sequences:
                raise ValueError("the model cannot produce any of the sequences")
            if statistics.left_out and monitor.iter == 0:
                _log.warning("impossible sequences are left out: %s", statistics.left_out[:20])
            model = trainer.update(model, statistics)
            monitor.report(statistics.log_likelihood)
            if monitor.converged:
                break
        return model

    # The rest of hmmlearn's methods.

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> tuple[NDArray[Any], Integers]:
        """Frames and their states. The first state is `currstate`, if that is given."""
        seed = _data.seed(self.random_state if random_state is None else random_state)
        if n_samples < 0 or currstate is not None and currstate < 0:
            raise ValueError("n_samples and currstate must be 0 or more")
        frames, states = self._compiled().sample(n_samples, seed, currstate)
        return self._decode(frames), states

    def _decode(self, frames: Floats) -> NDArray[Any]:
        return frames

    def get_stationary_distribution(self) -> Floats:
        """The share of its time that the chain spends in each state in the long run."""
        if "transmat_" not in self.__dict__:
            raise NotFittedError(f"this {type(self).__name__} lacks transmat_; set it or call fit")
        states = self.n_components
        start = self.__dict__.get("startprob_", np.full(states, 1 / states))
        moves = (
            chances("startprob_", start, (states,)),
            chances("transmat_", self.transmat_, (states, states)),
        )
        return _core.table(moves, np.ones((states, 1)), ["any"], (0, True)).stationary()

    def _fit_and_size(self, X: Frames, lengths: ArrayLike | None) -> tuple[float, int, int]:
        model, data = self._compiled(), self._prepare(X, lengths, None)
        trainer = self._trainer(model, (data[0][:100], None, None), "free", self.params)
        return (
            model.score(data),
            trainer.free_parameters(),
            int((~np.isnan(data[0])).any(axis=1).sum()),
        )

    def aic(self, X: Frames, lengths: ArrayLike | None = None) -> float:
        """Akaike's criterion. Frozen parameters and structural zeros do not count."""
        log_likelihood, parameters, _ = self._fit_and_size(X, lengths)
        return 2 * (parameters - log_likelihood)

    def bic(self, X: Frames, lengths: ArrayLike | None = None) -> float:
        """The Bayesian criterion. Frozen parameters and structural zeros do not count."""
        log_likelihood, parameters, rows = self._fit_and_size(X, lengths)
        return float(parameters * np.log(rows) - 2 * log_likelihood)

    def save(self, path: PathLike) -> None:
        """Writes a model file, which `markova.load` and the command line read."""
        self._annotated().save(path)

    @classmethod
    def _holding(cls, model: _core.Model, **arguments: Any) -> Self:
        """An instance with a plain model's parameters, as if the user had set them."""
        instance = cls(n_components=len(model.start), **arguments)
        instance._adopt(model, cls._parts)
        instance._source = model
        if model.columns:
            instance.feature_names_in_ = np.array(model.columns, object)
        return instance
