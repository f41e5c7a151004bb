"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line, and names it."""


@contextmanager
def blame(source: object, problem: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about ``source`` into an :class:`InputError`."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        cause = error.__cause__ or error
        reason = getattr(cause, "strerror", None) or str(cause).strip().partition("\n")[0]
        raise InputError(f"{source}: {problem} ({reason or type(cause).__name__})") from error
