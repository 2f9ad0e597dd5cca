"""Reading a table in pandas."""

from typing import Any

import pandas as pd
from driver import folder, report, timed

# What pandas must be told to give the same result.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "decimal_commas.csv": {"sep": ";", "decimal": ","},
    "dated.csv": {"parse_dates": ["time"]},
}


def main() -> None:
    (path,) = folder().iterdir()
    report({"read": timed(lambda: pd.read_csv(path, **ARGUMENTS.get(path.name, {})), len)})


if __name__ == "__main__":
    main()
