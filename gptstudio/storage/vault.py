"""Secrets, in the system keyring. Without one they are held in memory, and never in a file."""

import asyncio
import json
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "gptstudio"
VERSION = 1
NOT_KEPT = "No system keyring is available, so secrets last only until GPT Studio ends."

T = TypeVar("T")


class Vault:
    """Holds JSON values by name. The keyring may wait for the user to unlock it, so it is used from a thread."""

    def __init__(self) -> None:
        self._memory: dict[str, Any] = {}
        self._lock = threading.Lock()

    async def is_lasting(self) -> bool:
        return await self._in_turn(_backend) is not None

    async def get(self, name: str) -> Any:
        """What was put under this name, or None."""
        return await self._in_turn(lambda: self._get(name))

    async def put(self, name: str, value: Any) -> bool:
        """Keep a value, or with None forget it. False if that holds only until the program ends."""
        return await self._in_turn(lambda: self._put(name, value))

    async def put_listed(self, group: str, name: str, value: Any) -> bool:
        """Put `group/name`. Keyrings cannot list their entries, so the entry `group` holds the names."""

        def put() -> bool:
            others = set(self._get(group) or ()) - {name}
            names = sorted(others if value is None else {*others, name})
            return all([self._put(f"{group}/{name}", value), self._put(group, names or None)])

        return await self._in_turn(put)

    async def _in_turn(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._lock:
                return work()

        return await asyncio.to_thread(locked)

    def _get(self, name: str) -> Any:
        if name in self._memory or not (backend := _backend()):
            return self._memory.get(name)
        try:
            entry = json.loads(backend.get_password(SERVICE, name) or "null")
        except Exception:  # Each back end has errors of its own; all mean that there is no secret to be had.
            return None
        return entry.get("value") if isinstance(entry, dict) and entry.get("version") == VERSION else None

    def _put(self, name: str, value: Any) -> bool:
        self._memory[name] = value
        if not (backend := _backend()):
            return False
        try:
            if value is not None:
                backend.set_password(SERVICE, name, json.dumps({"version": VERSION, "value": value}))
            elif backend.get_password(SERVICE, name) is not None:
                backend.delete_password(SERVICE, name)
        except Exception:
            return False
        del self._memory[name]
        return True


def _backend() -> "KeyringBackend | None":
    import keyring

    try:
        chosen = keyring.get_keyring()
        # Below priority 1 are the back ends that keep nothing, or keep it in a plain file.
        return next((item for item in getattr(chosen, "backends", [chosen]) if item.priority >= 1), None)
    except Exception:
        return None
