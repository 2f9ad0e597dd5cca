"""Families of one number. Columns are independent given the state."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _data
from ._attributes import shaped
from ._data import Data, Floats, Seed
from .base import BaseHMM, Moves

#: The rate that stands for one of 0.
LEAST_RATE = 1e-300


class _Independent(BaseHMM):
    _kind: ClassVar[str]
    #: For each attribute, its name in a model file.
    _fields: ClassVar[dict[str, str]]

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "stmcfz",
        init_params: str | None = None,
        implementation: str = "log",
        *,
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        shape = (self.n_components, None)
        arrays = [
            (field, shaped(name, np.atleast_2d(values[name]), shape))
            for name, field in self._fields.items()
        ]
        self.__dict__["n_features"] = arrays[0][1].shape[1]
        return _core.independent(moves, self._kind, arrays)

    def _read(self, model: _core.Model) -> dict[str, Any]:
        arrays = model.arrays()
        return {name: arrays[field] for name, field in self._fields.items()}

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        return self._read(_core.template(self._kind, self.n_components, sample))


class _Counts(_Independent):
    def _decode(self, frames: Floats) -> NDArray[Any]:
        return frames.astype(np.int64)


class PoissonHMM(_Counts):
    """Counts, with the rates `lambdas_` (l).

    `lambdas_prior` and `lambdas_weight` are the shape and the rate of a gamma prior, as numbers or
    for each state. The other arguments are those of `markova.base.BaseHMM`.
    """

    _kind, _fields = "poisson", {"lambdas_": "rate"}
    _parts = BaseHMM._parts | {"l": ("lambdas_", "means")}
    lambdas_prior: ArrayLike
    lambdas_weight: ArrayLike
    lambdas_: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        lambdas_prior: ArrayLike = 0.0,
        lambdas_weight: ArrayLike = 0.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "stl",
        init_params: str | None = None,
        implementation: str = "log",
        *,
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        rates = _data.floats(values["lambdas_"])
        return super()._build(moves, {"lambdas_": np.where(rates == 0, LEAST_RATE, rates)})

    def _believe(self, trainer: _core.Trainer, sample: Data) -> None:
        if not (np.any(self.lambdas_prior) or np.any(self.lambdas_weight)):
            return
        states, given = self.n_components, (self.lambdas_prior, self.lambdas_weight)
        events, steps = (np.reshape(own, (-1, 1)) if np.ndim(own) < 2 else own for own in given)
        steps = np.broadcast_to(np.maximum(steps, 1e-9), (states, 1))
        frames = np.broadcast_to(events / steps, (states, sample[0].shape[1]))
        trainer.imagine(_data.floats(frames), np.diag(steps[:, 0]))


class NegativeBinomialHMM(_Counts):
    """Counts that vary more than a Poisson's, with `means_` (m) and `sizes_` (f)."""

    _kind, _fields = "negative-binomial", {"means_": "mean", "sizes_": "size"}
    _parts = BaseHMM._parts | {"m": ("means_", "means"), "f": ("sizes_", "shapes")}
    means_: Any
    sizes_: Any


class StudentTHMM(_Independent):
    """Numbers with heavy tails, with `locations_` (m), `scales_` (c) and `freedoms_` (f)."""

    _kind = "student-t"
    _fields = {"locations_": "location", "scales_": "scale", "freedoms_": "freedom"}
    _parts = BaseHMM._parts | {
        "m": ("locations_", "means"),
        "c": ("scales_", "variances"),
        "f": ("freedoms_", "shapes"),
    }
    locations_: Any
    scales_: Any
    freedoms_: Any


class GammaHMM(_Independent):
    """Amounts, with `means_` (m), `shapes_` (f) and the chances of exactly 0, `zeros_` (z)."""

    _kind, _fields = "gamma", {"means_": "mean", "shapes_": "shape", "zeros_": "zero"}
    _parts = BaseHMM._parts | {
        "m": ("means_", "means"),
        "f": ("shapes_", "shapes"),
        "z": ("zeros_", "weights"),
    }
    means_: Any
    shapes_: Any
    zeros_: Any


class VonMisesHMM(_Independent):
    """Angles in radians, with `means_` (m) and `concentrations_` (c)."""

    _kind, _fields = "von-mises", {"means_": "mean", "concentrations_": "concentration"}
    _parts = BaseHMM._parts | {"m": ("means_", "means"), "c": ("concentrations_", "variances")}
    means_: Any
    concentrations_: Any
