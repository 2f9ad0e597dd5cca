"""What every peer's driver does: read its inputs, time some calls and print the results.

A driver is run as `python DRIVER FOLDER`. It prints one JSON object, with the seconds and the
answer of each operation.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Timing = dict[str, float | None]
T = TypeVar("T")

#: A call is timed this many times, and the best counts.
REPEATS = 3
#: A short call is repeated until one timing lasts this long.
LEAST_SECONDS = 0.05
#: A call that takes longer than this is not repeated.
LONG_SECONDS = 1.0


def folder() -> Path:
    """Where the inputs are."""
    return Path(sys.argv[1])


def inputs() -> dict[str, Array]:
    """The folder's arrays, by name."""
    return {path.stem: np.load(path) for path in folder().glob("*.npy")}


def timed(call: Callable[[], T], answer: Callable[[T], Any] | None = None) -> Timing:
    """The best time of a call, and a number from its result that every library should agree on."""
    began = time.perf_counter()
    result = call()
    best = time.perf_counter() - began
    calls = int(LEAST_SECONDS / best) + 1
    # JAX's first call compiles.
    for _ in range(REPEATS if best < LONG_SECONDS or "jax" in sys.modules else 0):
        began = time.perf_counter()
        for _ in range(calls):
            call()
        best = min(best, (time.perf_counter() - began) / calls)
        if best > LONG_SECONDS:
            break
    return {"seconds": best, "answer": float(answer(result)) if answer else None}


def report(timings: dict[str, Timing]) -> None:
    """Hands the results back."""
    print(json.dumps(timings))
