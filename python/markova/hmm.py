"""hmmlearn's five classes, and four more. `markova.base.BaseHMM` describes what they share."""

from ._gaussian import COVARIANCE_TYPES, GMMHMM, GaussianHMM
from ._numbers import GammaHMM, NegativeBinomialHMM, PoissonHMM, StudentTHMM, VonMisesHMM
from ._tables import CategoricalHMM, MultinomialHMM
from .base import BaseHMM

__all__ = [
    "COVARIANCE_TYPES",
    "GMMHMM",
    "BaseHMM",
    "CategoricalHMM",
    "GammaHMM",
    "GaussianHMM",
    "MultinomialHMM",
    "NegativeBinomialHMM",
    "PoissonHMM",
    "StudentTHMM",
    "VonMisesHMM",
]
