"""The recogniser of labelled sequences."""

import copy
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import _core, _data
from ._data import Data, Floats, Frames, PathLike, Seed
from ._inference import Model, name_of


class Hybrid(BaseEstimator):
    """The arguments that say which hybrid to train, as the options of `markova train` do."""

    estimator: str | Sequence[str] | None
    criterion: str | None
    outputs: str
    segmental: bool
    random_state: Seed
    verbose: bool
    recogniser_: Any

    def _design(self) -> tuple[list[str], str | None, bool, bool]:
        if self.outputs not in ("tied", "factored"):
            raise ValueError(f"outputs must be 'tied' or 'factored', not {self.outputs!r}")
        names = self.estimator.split(",") if isinstance(self.estimator, str) else self.estimator
        return list(names or ()), self.criterion, self.outputs == "factored", self.segmental

    def _running(self) -> tuple[int, bool]:
        return _data.seed(self.random_state), bool(self.verbose)

    def _keep(self, trained: tuple[Any, list[str]]) -> None:
        self.recogniser_, notes = trained
        for note in notes:
            warnings.warn(note, stacklevel=3)

    def _with(self, recogniser: Any) -> Self:
        other = copy.copy(self)
        other.recogniser_ = recogniser
        return other

    @property
    def summary_(self) -> dict[str, Any]:
        """The sizes that training chose."""
        return dict(json.loads(self.recogniser_.summary()))

    def save(self, path: PathLike) -> None:
        """Writes the file that `markova.load` and the command line read."""
        check_is_fitted(self)
        self.recogniser_.save(path)


class Recogniser(ClassifierMixin, Hybrid):
    """Tells which class a sequence belongs to: a scikit-learn classifier.

    `X` is a list of sequences of any lengths, each with a row for each step, or one array of
    sequences x steps x columns. NaN is a missing value.

    Parameters
    ----------
    estimator : "gmm", "mlp", "tdnn", "tdnn-state", "rnn", "gru", or a list of them to combine.
        By default, the hybrid that measures best.
    criterion : "viterbi", "forward-backward" or "mmi".
    outputs : "tied" or "factored".
    segmental : whether a segmental net has a say.
    n_states, n_mix, epochs : sizes, which by default follow from the data.
    """

    recogniser_: _core.Recogniser

    def __init__(
        self,
        estimator: str | Sequence[str] | None = None,
        *,
        criterion: str | None = None,
        outputs: str = "tied",
        segmental: bool = False,
        n_states: int | None = None,
        n_mix: int | None = None,
        epochs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.estimator, self.criterion, self.outputs = estimator, criterion, outputs
        self.segmental, self.n_states, self.n_mix = segmental, n_states, n_mix
        self.epochs, self.random_state, self.verbose = epochs, random_state, verbose

    def _prepare(self, X: Frames) -> Data:
        if not _data.is_many(X, of_vectors=True):
            raise ValueError("X must be several sequences; pass a single one as [sequence]")
        names = getattr(self, "feature_names_in_", None)
        return _data.prepare([_data.matrix(own, names) for own in X])

    def fit(self, X: Frames, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Trains. With `groups`, sizes are chosen on whole speakers or subjects."""
        self.__dict__.pop("feature_names_in_", None)
        if (columns := _data.column_names(X)) is not None:
            self.feature_names_in_ = np.array(columns, object)
        classes, places = np.unique(np.ravel(y), return_inverse=True)
        names = [name_of(own) for own in classes]
        sources = None if groups is None else [str(own) for own in np.ravel(groups)]
        labels = [names[at] for at in places], sources, columns
        sizes = self.n_states, self.n_mix, self.epochs
        self._keep(
            _core.Recogniser.train(self._prepare(X), labels, self._design(), sizes, self._running())
        )
        self.classes_ = classes[np.isin(names, self.summary_["classes"])]
        return self

    def predict_log_proba(self, X: Frames) -> Floats:
        """The logarithms of `predict_proba`."""
        check_is_fitted(self)
        places = {name: at for at, name in enumerate(self.summary_["classes"])}
        logs = self.recogniser_.log_confidences(self._prepare(X))
        return logs[:, [places[name_of(own)] for own in self.classes_]]

    def predict_proba(self, X: Frames) -> Floats:
        """The chance of each of `classes_`, given that one of them is right."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Frames) -> NDArray[Any]:
        """The likeliest class of each sequence."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def familiarity(self, X: Frames) -> Floats:
        """How much each sequence is like its likeliest class. Below 0, it is like none."""
        check_is_fitted(self)
        return np.array(self.recogniser_.familiarities(self._prepare(X)))

    def adapt(self, X: Frames, y: ArrayLike | None = None) -> Self:
        """A copy that is fitted to the source of a few sequences, with their labels or without."""
        check_is_fitted(self)
        labels: list[str | None] = [None] * len(X)
        if y is not None:
            labels = [name_of(own) for own in np.ravel(y)]
        return self._with(self.recogniser_.adapted(self._prepare(X), labels))

    @property
    def models_(self) -> dict[str, Model]:
        """Each class's model of Gaussian mixtures, for `markova.distance_matrix`."""
        return {name: Model(own) for name, own in self.recogniser_.models().members()}

    @classmethod
    def _holding(cls, recogniser: _core.Recogniser) -> Self:
        instance = cls()._with(recogniser)
        summary = instance.summary_
        instance.estimator, instance.classes_ = summary["estimators"], np.array(summary["classes"])
        if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", own) for own in summary["classes"]):
            instance.classes_ = instance.classes_.astype(int)
        if summary["columns"][0] != "1":
            instance.feature_names_in_ = np.array(summary["columns"], object)
        return instance
