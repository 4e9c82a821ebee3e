"""The window. This is the only package that imports Qt."""

import builtins
import sys
from collections.abc import Callable
from functools import wraps
from types import FunctionType

import PySide6  # noqa: F401
from shiboken6 import Shiboken

# PySide replaces `__import__`, to read each imported module's source for `from __feature__ import …`, which is not
# used here. Reading it asks the module for attributes, which breaks the import of a lazy package such as pydantic.
builtins.__import__ = builtins.__orig_import__  # type: ignore[attr-defined]


def _guard_overrides(cls: type[Shiboken.Object]) -> None:
    """PySide takes what an override raises for an exception's instance, and crashes if it is not.

    Python 3.11 makes the instance for an error from C, such as that of `[][0]`, only once something catches it.
    """
    super(Shiboken.Object, cls).__init_subclass__()
    qt_class = next(each for each in cls.__mro__ if each.__module__.startswith(("PySide6.", "Shiboken")))
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and "_" not in name and hasattr(qt_class, name):
            setattr(cls, name, _catching(member))


def _catching(method: FunctionType) -> Callable[..., object]:
    @wraps(method)
    def guarded(*arguments: object, **options: object) -> object:
        try:
            return method(*arguments, **options)
        except Exception:
            raise

    return guarded


if sys.version_info < (3, 12):
    Shiboken.Object.__init_subclass__ = classmethod(_guard_overrides)  # type: ignore[assignment, method-assign]
