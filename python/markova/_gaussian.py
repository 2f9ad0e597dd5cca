"""Gaussian emissions, and mixtures of them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data
from ._attributes import chances, counts, shaped
from ._data import Data, Floats, Seed
from .base import BaseHMM, Moves

COVARIANCE_TYPES = frozenset(("spherical", "diag", "full", "tied"))


def spread(value: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    """A prior's number or numbers, for every place in a shape."""
    return np.broadcast_to(_data.floats(0 if value is None else value), shape).copy()


def diagonal(variances: Floats) -> Floats:
    """A matrix for each row of variances."""
    result: Floats = variances[..., None] * np.eye(variances.shape[-1])
    return result


class _Gaussians(BaseHMM):
    covariance_type: str
    min_covar: float | None
    means_prior: ArrayLike
    means_weight: ArrayLike
    covars_prior: ArrayLike | None
    covars_weight: ArrayLike | None
    means_: Any

    def _type(self) -> str:
        if self.covariance_type not in COVARIANCE_TYPES:
            known = sorted(COVARIANCE_TYPES)
            raise ValueError(
                f"covariance_type must be one of {known}, not {self.covariance_type!r}"
            )
        return self.covariance_type

    def _adopt(self, model: _core.Model, letters: Any) -> None:
        self.n_features = model.width
        super()._adopt(model, letters)

    def _has_beliefs(self) -> bool:
        given = (self.min_covar, self.covars_prior, self.covars_weight)
        return bool(np.count_nonzero(self.means_weight)) or any(own is not None for own in given)


class GaussianHMM(_Gaussians):
    """A Gaussian in each state, with the attributes `means_` (m) and `covars_` (c).

    `covariance_type` is "spherical", "diag", "full" or "tied". `covars_` reads as a matrix for each
    state, and takes that or the type's own shape. `means_prior` counts as `means_weight` frames.
    `covars_prior` is added to the scatter, and `covars_weight` sets what is added to its frames.
    `min_covar` is a least variance. Without those, priors and floors follow the data's own scale.
    The other arguments are those of `markova.base.BaseHMM`.
    """

    _parts = BaseHMM._parts | {"m": ("means_", "means"), "c": ("_covars_", "variances")}

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0,
        means_weight: ArrayLike = 0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str | None = None,
        implementation: str = "log",
        *,
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    @property
    def covars_(self) -> Any:
        """A covariance matrix for each state. To change one, assign the whole attribute."""
        if "_covars_" not in self.__dict__:
            raise AttributeError("this GaussianHMM has no covars_ yet; set it or call fit")
        own, states = self._covars_, self.n_components
        if self._type() == "spherical":
            own = spread(own[:, None], (states, np.shape(self.means_)[-1]))
        full = diagonal(own) if self._type() in ("spherical", "diag") else own
        return full if self._type() == "full" else np.broadcast_to(full, (states, *full.shape[-2:]))

    @covars_.setter
    def covars_(self, covars: ArrayLike) -> None:
        own, kind, states = np.array(covars, float), self._type(), self.n_components
        if kind == "spherical" and own.size == states:
            own = own.reshape(-1)
        if own.ndim == 3 and kind != "full":
            matrices = shaped("covars_", own, (states, own.shape[2], own.shape[2]))
            own = matrices[0] if kind == "tied" else np.diagonal(matrices, 0, 1, 2).copy()
            if not (matrices == (own if kind == "tied" else diagonal(own))).all():
                raise ValueError(f"these covariance matrices are not of the type {kind!r}")
        if own.ndim == 2 and kind == "spherical" and (own == own[:, :1]).all():
            own = own[:, 0].copy()
        shapes = {"spherical": (states,), "diag": (states, None), "tied": (None, None)}
        self._covars_ = shaped("covars_", own, shapes.get(kind, (states, None, None)))

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        states, kind, own = self.n_components, self._type(), _data.floats(values["_covars_"])
        means = shaped("means_", values["means_"], (states, None))
        self.__dict__["n_features"] = width = means.shape[1]
        shapes = {"spherical": (states,), "diag": (states, width), "tied": (width, width)}
        own = shaped("covars_", own, shapes.get(kind, (states, width, width)))
        if kind in ("spherical", "diag"):
            own = own.reshape(states, 1, -1)
        covariances = np.broadcast_to(own, (states, own.shape[-2], width))[:, None]
        return _core.gaussian(moves, np.ones((states, 1)), means[:, None], covariances, kind)

    def _read(self, model: _core.Model) -> dict[str, Any]:
        arrays = model.arrays()
        own = arrays["covariances"][:, 0]
        forms = {"spherical": own[:, 0, 0], "diag": own[:, 0], "tied": own[0], "full": own}
        return {"means_": arrays["means"][:, 0], "_covars_": forms[self._type()].copy()}

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        ones = np.ones((self.n_components, sample[0].shape[1]))
        forms = {"spherical": ones[:, 0], "diag": ones, "tied": diagonal(ones[0])}
        return {"means_": 0 * ones, "_covars_": forms.get(self._type(), diagonal(ones))}

    def _believe(self, trainer: _core.Trainer, sample: Data) -> None:
        if not self._has_beliefs():
            return
        states, width = self.n_components, sample[0].shape[1]
        prior = _data.floats(0 if self.covars_prior is None else self.covars_prior)
        if self._type() in ("full", "tied"):
            scatters, spent = spread(prior, (states, width, width)), width
        else:
            by_state = self._type() == "spherical" and prior.shape == (states,)
            scatters, spent = (
                diagonal(spread(prior[:, None] if by_state else prior, (states, width))),
                1,
            )
        weight = spread(np.squeeze(_data.floats(self.means_weight)), (states,))
        means = np.zeros(states), spread(self.means_prior, (states, width)), weight
        frames = np.maximum(spread(self.covars_weight, (states,)) - spent, 0)
        trainer.believe(sample, means, (scatters, frames), self.min_covar or 0.0)


class GMMHMM(_Gaussians):
    """`n_mix` Gaussians in each state, with `weights_` (w), `means_` (m) and `covars_` (c).

    Each attribute has an axis for the states and then, but for "tied" covariances, one for their
    components. `weights_prior` is a Dirichlet's. `covars_prior` and `covars_weight` are an inverse
    Wishart's scale and degrees of freedom for "full" and "tied", and otherwise an inverse gamma's
    shape and scale. The other arguments are those of `GaussianHMM`.
    """

    _parts = BaseHMM._parts | {
        "m": ("means_", "means"),
        "c": ("covars_", "variances"),
        "w": ("weights_", "weights"),
    }
    n_mix: int
    weights_prior: ArrayLike
    covars_: Any
    weights_: Any

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float | None = None,
        startprob_prior: ArrayLike = 1.0,
        transmat_prior: ArrayLike = 1.0,
        weights_prior: ArrayLike = 1.0,
        means_prior: ArrayLike = 0.0,
        means_weight: ArrayLike = 0.0,
        covars_prior: ArrayLike | None = None,
        covars_weight: ArrayLike | None = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: Seed = None,
        n_iter: int = 10,
        tol: float = 0.01,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str | None = None,
        implementation: str = "log",
        *,
        start: str = "auto",
        regularize: bool = True,
        n_init: int | None = None,
    ) -> None:
        self._take(locals())

    def _shape(self, width: int) -> tuple[int, ...]:
        """That of `covars_`."""
        each = (self.n_components, self.n_mix)
        shapes = {"spherical": each, "diag": (*each, width), "full": (*each, width, width)}
        return shapes.get(self._type(), (self.n_components, width, width))

    def _build(self, moves: Moves, values: dict[str, Any]) -> _core.Model:
        each, kind = (self.n_components, self.n_mix), self._type()
        means = shaped("means_", values["means_"], (*each, None))
        self.__dict__["n_features"] = width = means.shape[2]
        own = shaped("covars_", values["covars_"], self._shape(width))
        if kind != "full":
            own = own[:, None] if kind == "tied" else own.reshape(*each, 1, -1)
        covariances = np.broadcast_to(own, (*each, own.shape[2], width))
        weights = chances("weights_", values["weights_"], each)
        return _core.gaussian(
            moves, weights, means, covariances, kind.replace("tied", "tied-components")
        )

    def _read(self, model: _core.Model) -> dict[str, Any]:
        arrays = model.arrays()
        own = arrays["covariances"]
        forms = {"spherical": own[:, :, 0, 0], "diag": own[:, :, 0], "tied": own[:, 0], "full": own}
        covars = forms[self._type()].copy()
        return {"weights_": arrays["weights"], "means_": arrays["means"], "covars_": covars}

    def _placeholders(self, sample: Data) -> dict[str, Any]:
        if self.n_mix < 1:
            raise ValueError(f"n_mix must be 1 or more, not {self.n_mix}")
        each, width = (self.n_components, self.n_mix), sample[0].shape[1]
        covars = spread(
            np.eye(width) if self._type() in ("full", "tied") else 1, self._shape(width)
        )
        return {
            "weights_": np.full(each, 1 / self.n_mix),
            "means_": np.zeros((*each, width)),
            "covars_": covars,
        }

    def _believe(self, trainer: _core.Trainer, sample: Data) -> None:
        each, width, kind = (self.n_components, self.n_mix), sample[0].shape[1], self._type()
        weights = counts(self.weights_prior, each)
        if weights is None and not self._has_beliefs():
            return
        prior, weight, shape = self.covars_prior, self.covars_weight, self._shape(width)
        if kind == "full":
            scatters, frames = spread(prior, shape), spread(weight, each) + width + 2
        elif kind == "tied":
            scatters = spread(spread(prior, shape)[:, None], (*each, width, width))
            frames = spread(spread(weight, each[:1])[:, None], each) + self.n_mix + width + 1
        else:
            shared = width if kind == "spherical" else 1
            scales, shapes = (spread(own, shape).reshape(*each, -1) for own in (weight, prior))
            scatters = diagonal(spread(2 * scales / shared, (*each, width)))
            frames = 1 + 2 * (shapes.mean(axis=2) + 1) / shared
        is_counted = (weight if kind in ("full", "tied") else prior) is not None
        means = spread(self.means_prior, (*each, width)).reshape(-1, width)
        trainer.believe(
            sample,
            (spread(weights, each).ravel(), means, spread(self.means_weight, each).ravel()),
            (scatters.reshape(-1, width, width), frames.ravel() * is_counted),
            self.min_covar or 0.0,
        )
