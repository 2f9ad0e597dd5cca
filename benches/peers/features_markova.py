"""Each feature through Markova's Python package. `calls.json` has its set-up and its call."""

import json
import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from driver import folder, report, timed

import markova


def main() -> None:
    logging.disable()
    os.chdir(folder())
    timings = {}
    for title, (setup, call) in json.loads(Path("calls.json").read_text("utf-8")).items():
        names: dict[str, Any] = {"markova": markova, "np": np}
        exec(setup, names)
        timings[title] = timed(partial(eval, compile(call, title, "eval"), names))
    report(timings)


if __name__ == "__main__":
    main()
