"""The steps that bring an older settings file up to date. Only this module knows the forms that it had."""

from collections import defaultdict
from contextlib import suppress
from typing import Any


def _gather_records(data: dict[str, Any]) -> None:
    """Version 1 had a key for each part of the appearance, the session and a service, and kept numbers as text."""
    data["appearance"] = _take(data, theme="theme", font="codeFont", size="codeFontSize")
    data["modelServices"] = _take_services(data)
    data["session"] = session = _take(data, roots="open", recent="recent", current="currentTab")
    with suppress(KeyError, AttributeError):
        session["tabs"] = {path: int(line) if line.isdecimal() else 1 for path, line in data.pop("tabs").items()}
    with suppress(KeyError, AttributeError, ValueError):
        old = data.pop("layout")
        session["layout"] = layout = {"geometry": old.get("window", ""), "widths": [], "heights": []}
        (left, beside_left), (beside_right, right), heights = (
            [int(size) for size in old[key].split()] for key in ("splitTree", "splitForm", "splitConsole")
        )
        # One of the two splitters was inside the other, and releases differ in which.
        layout |= {"widths": [left, min(beside_left, beside_right), right], "heights": heights}


def _take_services(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    services: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for member, old in _take(data, address="modelAddresses", protocol="modelProtocols", has_key="modelKeys").items():
        with suppress(AttributeError, TypeError):
            for name, value in (dict.fromkeys(old, True) if member == "has_key" else old).items():
                services[name][member] = value
    return dict(services)


def _take(data: dict[str, Any], **old_keys: str) -> dict[str, Any]:
    return {name: data.pop(key) for name, key in old_keys.items() if key in data}


MIGRATIONS = (_gather_records,)
