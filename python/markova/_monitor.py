"""Following a fit, as hmmlearn does."""

import sys
from collections import deque

import numpy as np


class ConvergenceMonitor:
    """Follows a fit. `history` has the log-likelihood before each of its `iter` updates."""

    _template = "{iter:>10d} {log_prob:>16.8f} {delta:>+16.8f}"

    def __init__(self, tol: float, n_iter: int, verbose: bool) -> None:
        self.tol, self.n_iter, self.verbose = tol, n_iter, verbose
        self.history: deque[float] = deque()
        self.iter = 0

    def _reset(self) -> None:
        self.history.clear()
        self.iter = 0

    def report(self, log_prob: float) -> None:
        """Records an update, and prints it to standard error if it is verbose."""
        self.iter += 1
        if self.verbose:
            gain = log_prob - (self.history[-1] if self.history else np.nan)
            print(
                self._template.format(iter=self.iter, log_prob=log_prob, delta=gain),
                file=sys.stderr,
            )
        self.history.append(log_prob)

    @property
    def converged(self) -> bool:
        """Whether the last gain was below `tol`, or all `n_iter` updates have been made."""
        gain = self.history[-1] - self.history[-2] if len(self.history) > 1 else np.inf
        return bool(self.iter == self.n_iter or gain < self.tol)

    def __repr__(self) -> str:
        fields = {**vars(self), "history": list(self.history)}
        return f"ConvergenceMonitor({', '.join(f'{key}={own}' for key, own in fields.items())})"
