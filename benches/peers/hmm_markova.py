"""hmmlearn's driver of the four classic operations, on Markova's Python package."""

import logging

from driver import inputs, report
from hmm_hmmlearn import timings

from markova import hmm

if __name__ == "__main__":
    logging.disable()
    given = inputs()
    if "gapped" in given:
        given["frames"] = given["gapped"][None]
    report(timings(given, hmm, start="free"))
