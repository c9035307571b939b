class TunableError(RuntimeError):
    """The library or the `tunable` command failed; the message is its reason."""


class NotPreloadedError(TunableError):
    """This process runs without the shim; the message gives the command that starts it with one."""


class OptionError(TunableError, ValueError):
    """An unknown option, or a value that it doesn't take."""
