"""The `tidelight` command."""

import signal
import sys

from . import _native


def main() -> None:
    # The program installs its own handler where it has something to save. Python's would never run.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_program(["tidelight", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
