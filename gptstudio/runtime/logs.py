"""Loggers whose lines hold no secret, whichever handler takes them."""

import logging
from contextvars import ContextVar

from gptstudio.formats.problems import cut, printable
from gptstudio.secrets.masking import Secrets

_LONGEST_LINE = 2000

secrets_in_use: ContextVar[Secrets] = ContextVar("secrets_in_use")
"""The secrets of the run that the current task works for."""


def masking_logger(name: str) -> logging.Logger:
    logger = logging.getLogger(name)
    logger.addFilter(_mask)
    return logger


def _mask(record: logging.LogRecord) -> bool:
    """A line is cut only after it is masked, or half a secret would show."""
    secrets = secrets_in_use.get(Secrets())
    secrets.suspect(line := record.getMessage())
    line = secrets.with_suspects().mask(line)
    record.msg, record.args = printable(cut(line, _LONGEST_LINE)), ()
    return True
