"""One name for each tool of many files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from gptstudio.agent.offers import LONGEST_NAME, file_offers, offered_name
from gptstudio.library.program import LoadedTool, is_callable
from gptstudio.library.tool_ref import file_title
from gptstudio.runtime.models import Offer
from gptstudio.storage.folders import fingerprint


class Served(NamedTuple):
    tool: LoadedTool
    offer: Offer

    def called(self, name: str) -> "Served":
        return self._replace(offer=self.offer._replace(name=name))


def named(tools: Iterable[LoadedTool], prefixes: Mapping[Path, str]) -> list[Served]:
    """Name each tool as `gptstudio schema` has it, behind the prefix of its file if that has one.

    Tools that have one name are all renamed, so that a new file never takes over a name that meant another tool.
    """
    served = list({each.tool.identity: each for each in _as_in_their_files(tools)}.values())
    if prefixes:
        served = [each.called(_behind(prefixes[each.tool.file.path], each.offer.name)) for each in served]
    else:
        served = _told_apart(served, _after_its_file)
    return _told_apart(served, _with_its_fingerprint)


def _as_in_their_files(tools: Iterable[LoadedTool]) -> Iterable[Served]:
    offers = {}
    for tool in tools:
        path, document, _ = tool.file
        if path not in offers:
            names = [each.name for each in document.tools if is_callable(each)]
            offers[path] = dict(zip(names, file_offers(document.tools, path), strict=True))
        yield Served(tool, offers[path][tool.tool.name])


def _told_apart(served: list[Served], rename: Callable[[Served], str]) -> list[Served]:
    counts = Counter(each.offer.name.lower() for each in served)
    return [each.called(rename(each)) if counts[each.offer.name.lower()] > 1 else each for each in served]


def _behind(prefix: str, name: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', prefix)[: LONGEST_NAME // 2]}_{name}"[:LONGEST_NAME]


def _after_its_file(served: Served) -> str:
    return f"{offered_name(file_title(served.tool.file.path))}_{served.offer.name}"[-LONGEST_NAME:]


def _with_its_fingerprint(served: Served) -> str:
    return f"{served.offer.name}_{fingerprint(*served.tool.identity)[:6]}"[-LONGEST_NAME:]
