"""Options by name."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Union

from ._errors import OptionError
from ._library import encode, function, last_error, text_of

OptionValue = Union[bool, int, float, str, "os.PathLike[str]"]

_names_set: set[str] = set()


def option_text(value: OptionValue) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def set_option(name: str, value: OptionValue | None) -> None:
    """Sets any TUNABLE_* variable's option, named in lower case without the prefix. None restores its default."""
    if not function("set_option")(encode(name), None if value is None else encode(option_text(value))):
        raise OptionError(last_error())
    _names_set.add(name.lower().removeprefix("tunable_"))


def changed_options() -> dict[str, str]:
    """The options that `set_option` has touched, which this process's variables no longer describe."""
    return {name: get_option(name) for name in sorted(_names_set)}


def get_option_source(name: str) -> str:
    """Where the option's value came from: "default", "api" or a variable's name."""
    source = text_of("get_option_source", encode(name))
    if not source:
        raise OptionError(last_error())
    return source


def get_option(name: str) -> str:
    """The option's value, as text that `set_option` takes."""
    get_option_source(name)  # Tells an unknown name from an empty value.
    return text_of("get_option", encode(name))


@contextlib.contextmanager
def options(**values: OptionValue | None) -> Iterator[None]:
    """Sets options for a block, in every thread: `with options(tuning=False, numerics="bitwise"): ...`."""
    with contextlib.ExitStack() as undo:
        for name, value in values.items():
            # An option that wasn't set must go back to not being set: for NUMERICS the two differ.
            before = None if get_option_source(name) == "default" else get_option(name)
            set_option(name, value)
            undo.callback(set_option, name, before)
        yield
