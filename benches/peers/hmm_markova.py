"""hmmlearn's driver of the four classic operations, on Markova's Python package."""

from hmm_hmmlearn import main

from markova import hmm

if __name__ == "__main__":
    main(hmm, start="free")
