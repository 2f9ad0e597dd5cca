"""Times pandas on the tables that `cargo bench -p markova-benches --bench reading` leaves behind.

Usage: python benches/peers/reading.py target/tmp/reading/*.csv
"""

import sys
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

REPEATS = 3

# What pandas must be told to give the same result.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "decimal_commas.csv": {"sep": ";", "decimal": ","},
    "dated.csv": {"parse_dates": ["time"]},
}


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        read = partial(pd.read_csv, path, **ARGUMENTS.get(path.name, {}))
        seconds = min(timeit.repeat(read, number=1, repeat=REPEATS))
        print(f"{path.name}: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
