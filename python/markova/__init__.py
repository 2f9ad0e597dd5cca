"""Hidden Markov models: fast inference, hybrid recognisers and exact distances.

`from markova import hmm` stands in for `from hmmlearn import hmm`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._core import __version__, set_threads

if TYPE_CHECKING:
    from . import dask, hmm, plot
    from ._distance import Distance, cluster, distance, distance_matrix
    from ._files import load, load_models, save_models
    from ._forecast import Backtest, Forecaster
    from ._inference import Model, ScoreHMM
    from ._recogniser import Recogniser
    from ._speech import Alignment, CTCDecoder, Listener, Reading, SpeechRecogniser, Word

__all__ = [
    "Alignment",
    "Backtest",
    "CTCDecoder",
    "Distance",
    "Forecaster",
    "Listener",
    "Model",
    "Reading",
    "Recogniser",
    "ScoreHMM",
    "SpeechRecogniser",
    "Word",
    "__version__",
    "cluster",
    "dask",
    "distance",
    "distance_matrix",
    "hmm",
    "load",
    "load_models",
    "plot",
    "save_models",
    "set_threads",
]

_HOMES = ("_inference", "_distance", "_recogniser", "_speech", "_forecast", "_files")


def __getattr__(name: str) -> Any:
    """Imports on demand, so that the `markova` command starts without NumPy and scikit-learn."""
    if name in ("dask", "hmm", "plot"):
        return import_module(f".{name}", __name__)
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f".{home}", __name__), name):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'markova' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
