"""What one process has needed, kept for the next. Making and removing it can take longer than a small tool runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

T = TypeVar("T")

_MOST = 4


class Spares(Generic[T]):
    """Outside `keeping`, nothing is kept."""

    _kept: ClassVar[dict["Spares[Any]", list[Any]] | None] = None

    def __init__(self, dispose: Callable[[T], None]) -> None:
        self._dispose = dispose

    @classmethod
    @contextmanager
    def keeping(cls) -> Iterator[None]:
        """For a program that starts one process after another, on one thread. No spare outlasts the block."""
        kept = Spares._kept = {}
        try:
            yield
        finally:
            Spares._kept = None
            for spares, items in kept.items():
                for item in items:
                    spares._dispose(item)

    def take(self, is_usable: Callable[[T], bool]) -> T | None:
        items: list[T] = (self._kept or {}).get(self, [])
        while items:
            if is_usable(item := items.pop()):
                return item
            self._dispose(item)
        return None

    def release(self, item: T) -> None:
        if self._kept is not None and len(items := self._kept.setdefault(self, [])) < _MOST:
            items.append(item)
        else:
            self._dispose(item)
