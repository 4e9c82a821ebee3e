"""Reading a registry's file of environments."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from gptstudio.formats.problems import FileError, Problem, limit_in_words
from gptstudio.formats.yaml_nodes import Node, compose
from gptstudio.formats.yaml_parser import MERGE_KEY
from gptstudio.formats.yaml_reader import YamlReader
from gptstudio.language.variables import is_variable_name
from gptstudio.library.environments import (
    FILE_NAME,
    IN_KEYRING,
    NO_ENVIRONMENT,
    Environment,
    SecretSource,
    server_fault,
)
from gptstudio.library.files import is_gone, read_text

VERSION = 1
SIZE_LIMIT = 256 * 2**10
NAME_RULE = "an environment's name is one line of up to 100 characters, with no space at either end"


def is_environment_name(name: str) -> bool:
    return 0 < len(name) <= 100 and name.isprintable() and name == name.strip() and name != MERGE_KEY


def find_environment(root: Path, name: str, unsaved: Mapping[Path, str] = {}) -> Environment:
    """The environment of that name, or with no name, none. Raises `FileError` if there is no such one."""
    if not name:
        return NO_ENVIRONMENT
    if name in (known := read_environments(root, unsaved)):
        return known[name]._replace(all_names=frozenset(each for other in known.values() for each in other.variables))
    path = root / FILE_NAME
    others = f"the known ones are: {', '.join(known)}" if known else "the file has none"
    raise FileError(
        Problem(path, f"there is no environment '{name}'; {'the file is missing' if is_gone(path) else others}")
    )


def read_environments(root: Path, unsaved: Mapping[Path, str] = {}) -> Mapping[str, Environment]:
    """A registry without the file has none. A faulty file raises `FileError`."""
    if (path := root / FILE_NAME) in unsaved:
        return environments_in(unsaved[path], path)
    return {} if is_gone(path) else environments_in(read_text(path, SIZE_LIMIT).text, path)


@lru_cache(8)
def environments_in(text: str, path: Path) -> Mapping[str, Environment]:
    """The result is cached, since every test and every survey of needs asks, and reading YAML is slow."""
    if len(text) > SIZE_LIMIT:
        raise FileError(Problem(path, f"the file is larger than the limit of {limit_in_words(SIZE_LIMIT)}"))
    root = compose(text, path)
    return {each.name: each for each in _Reader(path).environments(root)} if root else {}


class _Reader(YamlReader):
    def environments(self, root: Node) -> Iterator[Environment]:
        self.check_version(root, VERSION, "environments")
        for key, node in self.unique(self.members(root, "version", "environments").get("environments")):
            if not is_environment_name(key.text):
                self.refuse(key, NAME_RULE)
            members = self.members(node, "variables", "model", "servers")
            variables = dict(self._variable(*pair) for pair in self.unique(members.get("variables")))
            servers = {document.text: self._server(url) for document, url in self.unique(members.get("servers"))}
            yield Environment(self.path.parent, key.text, variables, self.text(members.get("model")).strip(), servers)

    def _server(self, node: Node) -> str:
        if fault := server_fault(server := self.text(node).strip()):
            self.refuse(node, fault)
        return server

    def _variable(self, key: Node, node: Node) -> tuple[str, str | SecretSource]:
        if not is_variable_name(name := key.text):
            self.refuse(key, f"'{name}' cannot be a variable's name")
        if node.kind != "mapping":
            if "\0" in (value := self.free_text(node)):
                self.refuse(node, f"{name} holds a NUL character, which no variable can")
            return name, value
        source = None
        match [(self.text(kind).lower(), self.text(where)) for kind, where in node.members]:
            case [("env", variable)] if is_variable_name(variable):
                source = SecretSource(variable)
            case [("keyring", "true" | "True" | "TRUE")]:
                source = IN_KEYRING
        if not source:
            self.refuse(node, f"write {name} as {{env: NAME}} or {{keyring: true}} for a secret, or else in quotes")
        return name, source
