"""The files that Python and the command line share."""

import os
from pathlib import Path
from typing import Any

from . import _core, hmm
from ._data import PathLike
from ._distance import Models, model_set
from ._forecast import Forecaster
from ._inference import Model
from ._recogniser import Recogniser
from ._speech import SpeechRecogniser
from .base import BaseHMM

_NUMBERS = (hmm.PoissonHMM, hmm.NegativeBinomialHMM, hmm.StudentTHMM, hmm.GammaHMM, hmm.VonMisesHMM)


def _class_for(model: _core.Model) -> BaseHMM | None:
    if kind := model.covariance_type:
        mix = model.arrays()["weights"].shape[1]
        if mix == 1 and kind != "tied-components":
            return hmm.GaussianHMM._holding(model, covariance_type=kind)
        own = {"tied": "full", "tied-components": "tied"}.get(kind, kind)
        return hmm.GMMHMM._holding(model, n_mix=mix, covariance_type=own)
    if model.kind == "categorical":
        instance, symbols = hmm.CategoricalHMM._holding(model), model.alphabets[0] or []
        if symbols != [str(at) for at in range(len(symbols))]:
            instance.symbols_ = symbols
        return instance
    if model.kind == "multinomial":
        return hmm.MultinomialHMM._holding(model, n_trials=model.trials)
    return next((own._holding(model) for own in _NUMBERS if own._kind == model.kind), None)


def wrapped(model: _core.Model) -> BaseHMM | Model:
    """A model in the class of `markova.hmm` that holds all of it, if there is one."""
    try:
        instance = _class_for(model) if model.is_plain else None
        if instance is not None and instance._compiled().same_as(model):
            return instance
    except ValueError:
        pass  # Its probabilities add up to less than 1, which only a `Model` allows.
    return Model(model)


def load(path: PathLike) -> Any:
    """A model, a recogniser or a forecaster that Python or the command line saved."""
    with open(path, "rb") as file:
        start = file.read(100)
    if b'"markova speech recogniser"' in start:
        return SpeechRecogniser._holding(_core.SpeechRecogniser(Path(path).read_bytes(), path))
    if b'"markova recogniser"' in start:
        return Recogniser._holding(_core.Recogniser(Path(path).read_bytes(), path))
    if b'"markova forecaster"' in start:
        return Forecaster._holding(_core.Forecaster(Path(path).read_text("utf-8"), path))
    models = list(load_models(path).values())
    if len(models) != 1:
        raise ValueError(f"{path} holds {len(models)} models; read it with load_models")
    return models[0]


def load_models(*paths: PathLike) -> dict[str, BaseHMM | Model]:
    """The models, by name, of model files, sets, recognisers, folders, or HTK's files together."""
    for path in paths:
        os.stat(path)
    return {name: wrapped(model) for name, model in _core.ModelSet.load(list(paths)).members()}


def save_models(models: Models, path: PathLike, *, htk: bool = False) -> None:
    """Writes several models as one JSON set or, with `htk`, as an HTK master macro file."""
    model_set(models).save(path, htk)
