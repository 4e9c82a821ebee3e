"""YAML as nodes, which know their lines, keep `no` and `1.0` as text, and do not expand aliases.

ruamel.yaml is slow to import, so it loads with the first text, and nodes are told apart without its classes.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from gptstudio.library.files import LibraryError, Problem

if TYPE_CHECKING:
    from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

MERGE_KEY = "<<"
_BRACKET_LIMIT = 64
_TOO_DEEP = "it is nested too deeply"


def compose(text: str, path: Path) -> "Node | None":
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError
    from ruamel.yaml.scanner import Scanner

    class ShallowScanner(Scanner):
        def fetch_flow_collection_start(self, *arguments: Any, **options: Any) -> None:
            if self.flow_level >= _BRACKET_LIMIT:  # Each token costs a look at every bracket that is open.
                raise MarkedYAMLError(problem=_TOO_DEEP, problem_mark=self.reader.get_mark())
            super().fetch_flow_collection_start(*arguments, **options)

    try:
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner = ShallowScanner
        yaml.composer.warn_double_anchors = False
        root: Node | None = yaml.compose(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = "there is a tab here; use spaces" if "'\\t'" in str(error.problem) else error.problem
        line = mark and mark.line + 1
    except ReaderError as error:
        cause, line = f"it cannot hold {chr(error.character)!r}", text.count("\n", 0, error.position) + 1
    except RecursionError:
        cause, line = _TOO_DEEP, None
    except (AssertionError, ValueError, OverflowError):  # How ruamel.yaml refuses these two.
        cause, line = "a %YAML version or a \\U escape is out of range", None
    else:
        return root
    raise LibraryError(Problem(path, f"this is not valid YAML: {cause}", line))


def is_mapping(node: "Node | None") -> TypeGuard["MappingNode"]:
    return getattr(node, "id", None) == "mapping"


def is_sequence(node: "Node | None") -> TypeGuard["SequenceNode"]:
    return getattr(node, "id", None) == "sequence"


def is_scalar(node: "Node | None") -> TypeGuard["ScalarNode"]:
    return getattr(node, "id", None) == "scalar"


def is_null(node: "Node") -> bool:
    return str(node.tag).endswith(":null")


def line_of(node: "Node") -> int:
    return int(node.start_mark.line) + 1


def with_merged(mapping: "MappingNode") -> Iterator["Node"]:
    """A mapping, then whatever `<<` merges into it, the nearest first. A repeat is given, but not entered again."""
    entered = set()
    waiting: list[Node] = [mapping]
    while waiting:
        yield (node := waiting.pop())
        if node not in entered:
            entered.add(node)
            if is_mapping(node):
                waiting += [value for key, value in reversed(node.value) if key.value == MERGE_KEY]
            elif is_sequence(node):
                waiting += reversed(node.value)
