"""Changes to a registry's file of environments, as text edits: whatever else was written there stays as it is."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from gptstudio.formats.edits import EditError, TextEdit, apply_edits
from gptstudio.formats.problems import limit_in_words
from gptstudio.formats.spans import Span
from gptstudio.formats.yaml_edits import Members, YamlEditor, verified
from gptstudio.formats.yaml_nodes import compose
from gptstudio.formats.yaml_writer import Value, flow
from gptstudio.library.environment_files import NAME_RULE, SIZE_LIMIT, VERSION, environments_in, is_environment_name
from gptstudio.library.environments import Environment, SecretSource

_HEADING = f"# This registry's environments. The file holds no secret, so commit it.\nversion: {VERSION}\n"
_MODEL = "the default model"

T = TypeVar("T")


def save(text: str, path: Path, environment: Environment) -> list[TextEdit]:
    """Add an environment, or change the one of its name. Raises `EditError` or `FileError`."""
    _check_name(environment.name, ())
    return _changed_to(text, path, {**environments_in(text, path), environment.name: environment})


def add(text: str, path: Path, name: str) -> list[TextEdit]:
    _check_name(name, environments_in(text, path))
    return save(text, path, Environment(path.parent, name))


def update(text: str, path: Path, before: Environment, after: Environment) -> list[TextEdit]:
    """Make the changes from `before` to `after`, in a file that another may have changed since `before` was read."""
    now = _current(text, path, before.name)
    old, new, current = ({**each.variables, **each.servers, _MODEL: each.model} for each in (before, after, now))
    for name in old | new:
        if old.get(name) != new.get(name) and current.get(name) not in (old.get(name), new.get(name)):
            raise EditError(f"{name} has been changed in {path.name} too; discard your edit to see how")
    model = now.model if after.model == before.model else after.model
    variables = with_changes(now.variables, before.variables, after.variables)
    servers = with_changes(now.servers, before.servers, after.servers)
    return save(text, path, now._replace(variables=variables, model=model, servers=servers))


def set_server(text: str, path: Path, name: str, servers: Mapping[str, str]) -> list[TextEdit]:
    now = _current(text, path, name)
    return save(text, path, now._replace(servers={**now.servers, **servers}))


def _current(text: str, path: Path, name: str) -> Environment:
    if not (found := environments_in(text, path).get(name)):
        raise EditError(f"'{name}' is no longer in {path.name}")
    return found


def with_changes(current: Mapping[str, T], before: Mapping[str, T], after: Mapping[str, T]) -> dict[str, T]:
    """`current`, with what was set or removed between `before` and `after`."""
    kept = {name: value for name, value in current.items() if name in after or name not in before}
    return kept | {name: value for name, value in after.items() if before.get(name) != value}


def remove(text: str, path: Path, name: str) -> list[TextEdit]:
    return _changed_to(text, path, {key: each for key, each in environments_in(text, path).items() if key != name})


def rename(text: str, path: Path, old: str, new: str) -> list[TextEdit]:
    _check_name(new, before := environments_in(text, path))
    renamed = (each._replace(name=new) if each.name == old else each for each in before.values())
    root = compose(text, path)
    keys = (key for _, listing in (root.written if root else ()) for key, _ in listing.written if key.text == old)
    edits = (YamlEditor(text, root).replace_scalar(key, new) for key in keys)
    return _verified(text, path, edits, {each.name: each for each in renamed})


def _check_name(name: str, taken: Iterable[str]) -> None:
    if not is_environment_name(name):
        raise EditError(NAME_RULE)
    if name in taken:
        raise EditError(f"there is already an environment named '{name}'")


def _changed_to(text: str, path: Path, wanted: Mapping[str, Environment]) -> list[TextEdit]:
    old, new = _written(environments_in(text, path)), _written(wanted)
    return _verified(text, path, YamlEditor(text, compose(text, path)).change(old, new, _HEADING), wanted)


def _written(environments: Mapping[str, Environment]) -> Members:
    def members(environment: Environment) -> Members:
        variables = {name: _value(value) for name, value in environment.variables.items()}
        servers = {"servers": dict(environment.servers)} if environment.servers else {}
        return {**({"model": environment.model} if environment.model else {}), "variables": variables, **servers}

    return {"environments": {name: members(each) for name, each in environments.items()}}


def _value(value: str | SecretSource) -> Value:
    if isinstance(value, str):
        return value
    return flow({"env": value.variable} if value.variable else {"keyring": True})


def _verified(text: str, path: Path, edits: Iterable[TextEdit], wanted: Mapping[str, Environment]) -> list[TextEdit]:
    if len((changed := apply_edits(text, edits)).encode(errors="replace")) > SIZE_LIMIT:
        raise EditError(f"{path.name} would be larger than the limit of {limit_in_words(SIZE_LIMIT)}")
    edit = TextEdit(Span(0, len(text)), changed).narrowed(text)
    return verified(text, path, [edit], lambda _: environments_in(changed, path) == wanted)
