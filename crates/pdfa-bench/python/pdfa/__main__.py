"""The `pdfa` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command, and gives its exit status."""
    # Python's handler only sets a flag, which the command would never look at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["pdfa", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
