"""Reaching for the training stack from the light side of the package."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module

from mmaerial.utils.errors import blame


@contextmanager
def muted_logging() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def using_stack(purpose: object) -> Iterator[None]:
    """Say in one line if the stack is missing, and hide what it prints on import about parts that we never use."""
    with blame(purpose, "needs the training stack, which `mmaerial doctor` helps to install", ImportError):
        import_module("mmengine.logging").MMLogger.get_current_instance()  # while it can still bind the real stdout
        with muted_logging(), redirect_stdout(io.StringIO()):
            yield
