import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Error(Exception):
    """The base of probpath's exceptions. Raised as itself for faults of the machine: a full disk, a failing GPU."""


class InputError(Error, ValueError):
    """A wrong value, pattern or file."""


class LimitError(Error):
    """A well-formed request that passes a limit, or needs more memory, steps or devices than there are."""


class InputWarning(UserWarning):
    """Input that can be used, but may not be what was meant."""


on_warning: ContextVar[Callable[[str], None] | None] = ContextVar("on_warning", default=None)


@contextmanager
def warning_to(listener: Callable[[str], None]) -> Iterator[None]:
    token = on_warning.set(listener)
    try:
        yield
    finally:
        on_warning.reset(token)


def warn(message: str) -> None:
    """Calls `on_warning` if that is set. Otherwise it warns at the line of the first caller outside the package."""
    if (listener := on_warning.get()) is not None:
        return listener(message)
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, InputWarning, stacklevel=level)
