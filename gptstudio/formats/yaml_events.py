"""YAML as a parser's events, from which each reader builds what it needs. No reader expands an alias.

libyaml's own builder is of no use here: it recurses without a limit, and keeps other threads waiting until it is done.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from gptstudio.formats.problems import FileError, Problem

SCALAR, ALIAS, MAPPING, SEQUENCE, END = "scalar", "alias", "mapping", "sequence", "end"
NULLS = ("", "~", "null", "Null", "NULL")
DEPTH_LIMIT = 200
_BRACKET_LIMIT = 64
_TOO_DEEP = "it is nested too deeply"
# By name, since the two parsers have classes of their own.
_KINDS = {
    "ScalarEvent": SCALAR,
    "AliasEvent": ALIAS,
    "MappingStartEvent": MAPPING,
    "SequenceStartEvent": SEQUENCE,
    "MappingEndEvent": END,
    "SequenceEndEvent": END,
}
_SHORT_TEXT = 2**16
_VALID_IN_YAML_1_2 = ("tab character where an indentation", "alphabetic or numeric character")

Events = Iterator[tuple[str, Any]]
"""The events of one document, each with its kind. An alias among them has an anchor before it."""
Built = TypeVar("Built")


class _InvalidError(Exception):
    def __init__(self, cause: object, line: int | None) -> None:
        super().__init__("there is a tab here; use spaces" if "'\\t'" in str(cause) else cause)
        self.line = line


def read_yaml(text: str, path: Path | str, build: Callable[[Events], Built]) -> Built:
    """libyaml is twenty times as fast as ruamel.yaml, which knows all of YAML 1.2 and words its errors better."""
    try:
        try:
            return build(_checked(_libyaml_events(text)))
        except _InvalidError as error:
            if len(text) > _SHORT_TEXT and not any(cause in str(error) for cause in _VALID_IN_YAML_1_2):
                raise
        return build(_checked(_ruamel_events(text)))
    except _InvalidError as error:
        raise FileError(Problem(path, f"this is not valid YAML: {error}", error.line)) from None


def _checked(events: Iterable[Any]) -> Events:
    anchors, brackets, documents = set(), [0], 0
    for event in events:
        kind = _KINDS.get(name := type(event).__name__)
        if kind is None:
            if (documents := documents + (name == "DocumentStartEvent")) > 1:
                _refuse("a second document starts here", event)
            continue
        if kind is END:
            brackets.pop()
        elif kind is ALIAS:
            if event.anchor not in anchors:
                _refuse(f"found undefined alias '{event.anchor}'", event)
        else:
            anchors.add(event.anchor)
            if kind is not SCALAR:
                brackets.append(brackets[-1] + bool(event.flow_style))
                # Each token costs a parser a look at every bracket that is open.
                if brackets[-1] > _BRACKET_LIMIT or len(brackets) > DEPTH_LIMIT:
                    _refuse(_TOO_DEEP, event)
        yield kind, event


def _refuse(cause: str, event: Any) -> NoReturn:
    raise _InvalidError(cause, event.start_mark.line + 1)


def _libyaml_events(text: str) -> Iterator[Any]:
    from yaml import CBaseLoader, MarkedYAMLError
    from yaml.reader import ReaderError

    data = text.encode(errors="surrogatepass")
    try:
        yield from iter(CBaseLoader(data).get_event, None)
    except MarkedYAMLError as error:
        raise _marked(error) from None
    except ReaderError as error:
        position = len(data[: error.position].decode(errors="ignore"))
        raise _unfit_character(text, position) from None


def _ruamel_events(text: str) -> Iterator[Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    try:
        yield from YAML(typ="safe", pure=True).parse(text)
    except MarkedYAMLError as error:
        raise _marked(error) from None
    except ReaderError as error:
        raise _unfit_character(text, error.position) from None
    except (AssertionError, ValueError, OverflowError):  # How ruamel.yaml refuses these two.
        raise _InvalidError("a %YAML version or a \\U escape is out of range", None) from None


def _marked(error: Any) -> _InvalidError:
    mark = error.problem_mark or error.context_mark
    return _InvalidError(error.problem, mark and mark.line + 1)


def _unfit_character(text: str, position: int) -> _InvalidError:
    return _InvalidError(f"it cannot hold {text[position : position + 1]!r}", text.count("\n", 0, position) + 1)
