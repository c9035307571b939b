"""`tunable` and `python -m tunableshim`: becomes the native command."""

import os
import signal
import sys

from ._errors import TunableError
from ._paths import command_path


def main() -> None:
    # Python ignores these, and the program under `tunable run` would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        command = command_path()
        os.execv(command, [command, *sys.argv[1:]])
    except (TunableError, OSError) as error:
        sys.exit(f"tunable: {error}")


if __name__ == "__main__":
    main()
