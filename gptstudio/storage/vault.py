"""Secrets, in the system keyring. Without one they are held in memory, and never in a file."""

import asyncio
import json
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

VERSION = 1
SERVICE = "gptstudio"
LONGEST = 1280 if sys.platform == "win32" else sys.maxsize
"""Windows refuses a longer entry, which is therefore kept in parts."""
_LIST_OF_PARTS = '{"version": 2, "parts": '
NOT_KEPT = "The system keyring is missing or locked, so secrets last only until GPT Studio ends."
_UNREADABLE = object()


class Vault:
    """A vault holds JSON values by name. The keyring may wait to be unlocked, so a thread uses it, in turns."""

    def __init__(self) -> None:
        self.is_locked = False
        """Whether the user has declined to unlock the keyring. Every use would ask again, so it is left alone."""
        self.has_answered = False
        """Whether the keyring has been used with success, and so was unlocked."""
        self._unwritten: dict[str, Any] = {}
        self._unreadable: set[str] = set()
        """The keyring's entries that may exist unseen. Writing one would destroy what it holds."""
        self._turn = asyncio.Lock()
        self._readers: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._watchers: list[Callable[[], object]] = []

    def watch(self, changed: Callable[[], object]) -> None:
        """Call `changed` whenever this program puts a value, and when the keyring first answers."""
        self._watchers.append(changed)

    async def is_lasting(self) -> bool:
        return not self.is_locked and await asyncio.to_thread(system_keyring) is not None

    def holds_in_memory(self, name: str) -> bool:
        """Whether `get` would answer without the keyring."""
        return name in self._unwritten

    def ask_again(self) -> None:
        """Let the next use of a locked keyring ask to unlock it."""
        self.is_locked = False

    async def backend_name(self) -> str | None:
        """The class of the keyring's back end, or None if there is no usable one."""
        backend = await asyncio.to_thread(system_keyring)
        return f"{type(backend).__module__}.{type(backend).__qualname__}" if backend else None

    async def get(self, name: str) -> Any:
        """What was put under this name, or None.

        Readers are answered in order. Otherwise a later change could be made first, and an earlier one undo it.
        """
        async with self._readers[name]:
            if name in self._unwritten:
                return self._unwritten[name]
            async with self._turn:
                stored = await self._use(_read, name)
            if stored is _UNREADABLE:
                self._unreadable.add(name)
                return self._unwritten.get(name)
            self._unreadable.discard(name)
            return self._unwritten.get(name, stored)

    async def put(self, name: str, value: Any) -> bool:
        """Keep a value, or with None forget it. The result is False if that holds only until the program ends.

        It can be read back at once. Of values that come faster than the keyring takes them, only the last is written.
        """
        self._unwritten[name] = value
        self._tell_watchers()
        async with self._turn:
            if name in self._unwritten:
                newest = self._unwritten[name]
                if name in self._unreadable or await self._use(_write, name, newest) is not True:
                    return False
                if self._unwritten[name] is newest:
                    del self._unwritten[name]
        return True

    async def listed(self, group: str) -> list[str]:
        """The names that `put_listed` has put in a group."""
        names, prefix = set(await self.get(group) or ()), f"{group}/"
        held = {name.removeprefix(prefix): value for name, value in self._unwritten.items() if name.startswith(prefix)}
        return sorted(name for name in names | held.keys() if held.get(name, True) is not None)

    async def put_listed(self, group: str, name: str, value: Any) -> bool:
        """Put `group/name`. Keyrings cannot list their entries, so the entry `group` holds the names."""
        entry = f"{group}/{name}"
        if entry in self._unreadable:  # The keyring may have been unlocked since.
            self._unwritten.pop(entry, None)
            await self.get(entry)
        if not await self.put(entry, value):
            return False
        others = set(await self.get(group) or ()) - {name}
        return await self.put(group, sorted(others if value is None else {*others, name}) or None)

    async def flush(self) -> None:
        """Wait for the writes that are under way."""
        async with self._turn:
            pass

    async def _use(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        if self.is_locked:
            return _UNREADABLE
        try:
            result = await asyncio.to_thread(operation, *arguments)
        except Exception as error:  # Each back end has errors of its own; all mean that there is no secret to be had.
            from keyring.errors import InitError, KeyringLocked

            self.is_locked = isinstance(error, KeyringLocked | InitError)
            return _UNREADABLE
        if not self.has_answered:
            self.has_answered = True
            self._tell_watchers()
        return result

    def _tell_watchers(self) -> None:
        for changed in self._watchers:
            changed()


def _read(name: str) -> Any:
    if not (backend := system_keyring()) or (entry := json.loads(_read_entry(backend, name) or "null")) is None:
        return None
    return entry.get("value") if isinstance(entry, dict) and entry.get("version") == VERSION else _UNREADABLE


def _write(name: str, value: Any) -> bool:
    if backend := system_keyring():
        _write_entry(backend, name, None if value is None else json.dumps({"version": VERSION, "value": value}))
    return backend is not None


def _read_entry(keyring: "KeyringBackend", name: str) -> str | None:
    text = keyring.get_password(SERVICE, name)
    parts = [keyring.get_password(SERVICE, part) for part in _parts_in(text)]
    if None in parts:
        return None
    return "".join(filter(None, parts)) or text


def _write_entry(keyring: "KeyringBackend", name: str, text: str | None) -> None:
    """Keep an ASCII text, or with None forget it. New parts have new names, so a failure leaves the old text whole."""
    old = keyring.get_password(SERVICE, name)
    if text and len(text) > LONGEST:
        mark = os.urandom(4).hex()
        parts = {f"part/{mark}/{start}": text[start : start + LONGEST] for start in range(0, len(text), LONGEST)}
        for part, piece in parts.items():
            keyring.set_password(SERVICE, part, piece)
        text = f"{_LIST_OF_PARTS}{json.dumps(list(parts))}}}"
    if text:
        keyring.set_password(SERVICE, name, text)
    for outdated in [*([] if text else [name]), *_parts_in(old)]:
        if keyring.get_password(SERVICE, outdated) is not None:
            keyring.delete_password(SERVICE, outdated)


def _parts_in(text: str | None) -> list[str]:
    return list(json.loads(text)["parts"]) if text and text.startswith(_LIST_OF_PARTS) else []


def system_keyring() -> "KeyringBackend | None":
    import keyring

    try:
        chosen = keyring.get_keyring()
        # Below priority 1 are the back ends that keep nothing, or keep it in a plain file.
        return next((item for item in getattr(chosen, "backends", [chosen]) if item.priority >= 1), None)
    except Exception:
        return None


class CachingVault(Vault):
    """A view that reads each entry once."""

    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self._vault = vault
        self._cache: dict[str, Any] = {}

    async def get(self, name: str) -> Any:
        if name not in self._cache:
            self._cache[name] = await self._vault.get(name)
            self.is_locked = self._vault.is_locked
        return self._cache[name]


class NoPromptVault(Vault):
    """A view for what the user has not asked to see. It reads the keyring only if that cannot ask to be unlocked."""

    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self._vault = vault
        self._is_open: bool | None = None

    async def get(self, name: str) -> Any:
        if self._vault.holds_in_memory(name):
            return await self._vault.get(name)
        if self._is_open is None:
            self._is_open = not self._vault.is_locked and await asyncio.to_thread(_is_open, self._vault.has_answered)
        self.is_locked = not self._is_open
        return await self._vault.get(name) if self._is_open else None


def _is_open(has_answered: bool) -> bool:
    """Only the Secret Service says whether it is locked. Another keyring counts as open once it has answered."""
    if sys.platform == "win32" or not (backend := system_keyring()):  # Windows opens it at sign-in.
        return True
    if sys.platform == "linux" and type(backend).__module__ == "keyring.backends.SecretService":
        import secretstorage

        try:
            with closing(secretstorage.dbus_init()) as bus:
                return not secretstorage.Collection(bus).is_locked()
        except Exception:  # With no collection yet, reading would ask for the password of a new one.
            return False
    return has_answered
