"""The `markova` command."""

import signal
import sys

from . import _core


def main() -> int:
    """Runs the program on this process's arguments."""
    # The program never comes back to Python to look for a signal.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["markova", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
