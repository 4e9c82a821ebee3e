"""How a tool's result has changed, and the request that an operation makes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from gptstudio.formats.shapes import Schema
from gptstudio.kinds import KINDS
from gptstudio.library.program import LoadedTool
from gptstudio.review.schemas import Difference, SchemaComparison
from gptstudio.runtime.kind import Contract
from gptstudio.runtime.result_shape import served_schema


def contract_differences(old: LoadedTool, new: LoadedTool, results: SchemaComparison) -> Iterator[Difference]:
    if old.tool.route != new.tool.route and old.tool.route and new.tool.route:
        yield Difference(f"now sends {new.tool.route}, in place of {old.tool.route}", True)
    promised, now = served_schema(old.tool), served_schema(new.tool)
    if promised and now:
        yield from results.differences("the result", promised, now)
    elif promised or now:
        yield Difference(f"{'no longer' if promised else 'now'} has an outputSchema", bool(promised))
    if _may_differ(old, new) and (before := _contract_of(old)) and (after := _contract_of(new)):
        yield from _request_differences(before, after)
        yield from _reply_differences(before.replies, after.replies, results)


def _may_differ(old: LoadedTool, new: LoadedTool) -> bool:
    """Reading the replies of a large API takes seconds."""
    one, other = old.file.document, new.file.document
    return one.text != other.text or _refers_to_files(one.text)


@lru_cache(1)
def _refers_to_files(text: str) -> bool:
    return bool(re.search(r"""\$ref["']?\s*:\s*["']?[^#"'\s]""", text))


def _contract_of(tool: LoadedTool) -> Contract | None:
    return next(filter(None, (kind.contract(tool) for kind in KINDS)), None)


def _request_differences(old: Contract, new: Contract) -> Iterator[Difference]:
    if old.server != new.server:
        yield Difference(f"now goes to {new.server or 'no server'}, in place of {old.server or 'no server'}")
    for name, before in old.places.items():
        if (after := new.places.get(name, before)) != before:
            yield Difference(f"parameter '{name}' is now sent {after}, and not {before}", True)
    if old.media_types and new.media_types:
        gone = (each for each in old.media_types if not _match(each, new.media_types))
        yield from (Difference(f"no longer takes a body of {each}", True) for each in gone)
        come = (each for each in new.media_types if not _match(each, old.media_types))
        yield from (Difference(f"now takes a body of {each}") for each in come)
    for scheme in (each for each in old.scopes if each in new.scopes):
        had, has = old.scopes[scheme], new.scopes[scheme]
        yield from (Difference(f"now needs the scope '{each}' of {scheme}", True) for each in has if each not in had)
        yield from (Difference(f"no longer needs the scope '{each}' of {scheme}") for each in had if each not in has)


def _reply_differences(
    old: Mapping[str, Mapping[str, Schema]], new: Mapping[str, Mapping[str, Schema]], results: SchemaComparison
) -> Iterator[Difference]:
    for status, before in old.items():
        subject = f"the {status.lower()} reply"
        if (after := new.get(status, new.get(f"{status[:1]}XX"))) is None:
            yield Difference(f"{subject} was removed", status.startswith("2"))
            continue
        for media_type, schema in before.items():
            if now := _match(media_type, after):
                yield from results.differences(subject, schema, after[now])
            else:
                yield Difference(f"{subject} is no longer given as {media_type}", True)
    yield from (Difference(f"the {status.lower()} reply was added") for status in new if status not in old)


def _match(media_type: str, others: Iterable[str]) -> str:
    """Either may be a range, such as `image/*`."""
    fitting = [each for each in others if fnmatchcase(media_type, each) or fnmatchcase(each, media_type)]
    return media_type if media_type in fitting else next(iter(fitting), "")
