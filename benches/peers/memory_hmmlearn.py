"""The most bytes of arrays that each classic operation holds at once in hmmlearn."""

import json
import tracemalloc
from collections.abc import Callable

from driver import inputs
from hmm_hmmlearn import build, observations


def peak(call: Callable[..., object], *data: object) -> int:
    tracemalloc.start()
    call(*data)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def main() -> None:
    given = inputs()
    model, data = build(given, implementation="scaling"), observations(given)
    calls = {
        "forward": model.score,
        "Viterbi": model.decode,
        "posteriors": model.predict_proba,
        "EM step": model.fit,
    }
    print(json.dumps({title: peak(call, *data) for title, call in calls.items()}))


if __name__ == "__main__":
    main()
