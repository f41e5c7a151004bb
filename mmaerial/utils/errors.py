"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file or setting cannot be used. The message is one line, and names it."""


class UncountableError(InputError):
    """The imagery has no count, as when it is too coarse. That is not a count of 0."""


class JobError(InputError):
    """What ends a whole job, such as a full disk, and is no fault of the image at hand."""


@contextmanager
def blame(source: object, problem: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about ``source`` into an :class:`InputError`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except kinds as error:
        raise InputError(f"{source}: {problem} ({reason_of(error)})") from error


def reason_of(error: BaseException) -> str:
    """Any exception in one line."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "ran out of memory"
    cause = error.__cause__ or error
    return getattr(cause, "strerror", None) or str(cause).strip().partition("\n")[0] or type(cause).__name__
