"""hmmlearn's driver of a whole fit, on Markova's Python package."""

from fit_hmmlearn import main

from markova import hmm

if __name__ == "__main__":
    main(hmm, start="free")
