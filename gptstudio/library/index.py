"""A registry's index.yaml."""

from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from gptstudio.library.files import LibraryError, Problem, absolute, file_for, read_text

ENTRY_LIMIT = 100_000
USUAL_SECTIONS = TOOLS, SYSTEM, MODEL_PROVIDERS, AUTH_PROVIDERS = "tools", "system", "modelProviders", "authProviders"


class IndexEntry(NamedTuple):
    key: str
    line: int
    reference: str
    file: Path | None
    problem: Problem | None = None


class Section(NamedTuple):
    key: str
    entries: tuple[IndexEntry, ...]
    problem: Problem | None = None


def read_index(path: Path) -> tuple[Section, ...]:
    return sections_of(read_text(path).text, path)


def sections_of(text: str, path: Path) -> tuple[Section, ...]:
    root = compose(text, path)
    if root is None or _is_null(root):
        return ()
    if not isinstance(root, MappingNode):
        raise LibraryError(Problem(path, "an index maps sections, such as 'tools:', to their entries", _line(root)))
    # One alias can repeat a whole section, so a small file can stand for a huge one.
    if sum(len(node.value) for _, node in root.value if isinstance(node, MappingNode)) > ENTRY_LIMIT:
        raise LibraryError(Problem(path, f"the index has more than the limit of {ENTRY_LIMIT:,} entries"))
    sections = (_section(path, key, node) for key, node in _pairs(root))
    return tuple(section for section in sections if section)


def compose(text: str, path: Path) -> Node | None:
    """YAML as nodes, which know their lines, keep `no` and `1.0` as text, and do not expand aliases."""
    try:
        yaml = YAML(typ="safe", pure=True)
        yaml.composer.warn_double_anchors = False
        root: Node | None = yaml.compose(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise LibraryError(Problem(path, f"this is not valid YAML: {cause}", mark and mark.line + 1)) from None
    except (YAMLError, RecursionError) as error:
        cause = str(error).partition("\n")[0] if isinstance(error, YAMLError) else "it is nested too deeply"
        raise LibraryError(Problem(path, f"this is not valid YAML: {cause}")) from None
    return root


def _section(path: Path, key: ScalarNode, node: Node) -> Section | None:
    if isinstance(node, MappingNode):
        return Section(key.value, tuple(_entry(path, name, entry) for name, entry in _pairs(node)))
    if _is_null(node):
        return Section(key.value, ())
    if isinstance(node, ScalarNode) and key.value not in USUAL_SECTIONS:
        return None  # Something like `version: 2`.
    return Section(key.value, (), Problem(path, f"'{key.value}' must map names to entries", _line(key)))


def _entry(path: Path, key: ScalarNode, node: Node) -> IndexEntry:
    pairs = _pairs(node) if isinstance(node, MappingNode) else []
    value = next((value for name, value in pairs if name.value == "reference"), None)
    if not isinstance(value, ScalarNode) or _is_null(value):
        problem = Problem(path, f"'{key.value}' needs a 'reference:' to a folder or a .gpt file", _line(key))
        return IndexEntry(key.value, _line(key), "", None, problem)
    entry = IndexEntry(key.value, _line(key), value.value, file_for(absolute(path.parent / value.value)))
    if entry.file or entry.reference.startswith(("github.com/", "http://", "https://")):
        return entry
    return entry._replace(problem=Problem(path, f"there is no tool at '{value.value}'", _line(value)))


def _pairs(node: MappingNode) -> list[tuple[ScalarNode, Node]]:
    """A mapping's members, followed by those that it merges in with `<<`."""
    pairs = [(key, value) for key, value in node.value if isinstance(key, ScalarNode)]
    merged = [
        pair for key, value in pairs if key.value == "<<" and isinstance(value, MappingNode) for pair in value.value
    ]
    return [(key, value) for key, value in pairs + merged if isinstance(key, ScalarNode) and key.value != "<<"]


def _is_null(node: Node) -> bool:
    return str(node.tag).endswith(":null")


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1
