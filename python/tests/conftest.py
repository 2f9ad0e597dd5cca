import subprocess
import sys

import matplotlib
import numpy as np
import pytest

matplotlib.use("agg")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def regimes(rng):
    """600 rows of two columns, in runs of 30 about two means, and each row's regime."""
    states = np.arange(600) // 30 % 2
    return rng.normal(size=(600, 2)) + 4.0 * states[:, None], states


@pytest.fixture
def command(tmp_path):
    """Runs the `markova` command in the test's folder, and gives its standard output."""

    def run(arguments):
        line = [sys.executable, "-m", "markova", *arguments.split()]
        return subprocess.run(line, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    return run
