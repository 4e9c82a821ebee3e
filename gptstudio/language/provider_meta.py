"""A provider's description of itself: the JSON of its `providerMeta`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gptstudio.formats.json_text import JsonError, JsonValue, read_json
from gptstudio.formats.json_values import KIND_NAMES
from gptstudio.formats.spans import Span
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import Directive
from gptstudio.language.document import Document, Tool
from gptstudio.language.metadata import source_of
from gptstudio.secrets.policy import names_a_secret

PROVIDER_META = "providerMeta"
VALIDATE = "validate"
REQUIRED, OPTIONAL = "envVars", "optionalEnvVars"
TEXT_KEYS = ("description", "icon", "iconDark", "link", "dialect", "postgresTablePrefix")
VARIABLE_TEXT_KEYS = ("name", "friendlyName", "description")
VARIABLE_FLAGS = ("sensitive", "hidden", "multiline")
_LISTED_NAME = r"""[^;\s"']+"""
_ADDRESS_NAME = r"(?i)(^|_)(dsn|url|uri|host|address|endpoint|connection|conn|database|db|postgres)(_|$)"


class ProviderVariable(NamedTuple):
    name: str
    friendly_name: str = ""
    description: str = ""
    sensitive: bool = False
    hidden: bool = False
    multiline: bool = False

    @property
    def title(self) -> str:
        return self.friendly_name or self.name

    @property
    def is_secret(self) -> bool:
        return self.sensitive or names_a_secret(self.name)

    @property
    def may_be_random(self) -> bool:
        """Whether this is a secret that a host makes up, such as a cookie's, and not one that says where to go."""
        return self.hidden and self.sensitive and not re.search(_ADDRESS_NAME, self.name)


class ProviderMeta(NamedTuple):
    texts: dict[str, str]
    required: tuple[ProviderVariable, ...] = ()
    optional: tuple[ProviderVariable, ...] = ()

    @property
    def variables(self) -> tuple[ProviderVariable, ...]:
        return self.required + self.optional

    def group(self, key: str) -> tuple[ProviderVariable, ...]:
        return self.required if key == REQUIRED else self.optional

    def name_faults(self) -> dict[str, str]:
        """What is wrong with each variable's name that will not do."""
        faults = {}
        for name, count in Counter(variable.name for variable in self.variables).items():
            if not (name.isascii() and name.isidentifier()):
                faults[name] = "A variable's name has only letters, digits and _, and starts with no digit."
            elif count > 1:
                faults[name] = f"{name} is listed more than once."
        return faults


NO_META = ProviderMeta({})


def is_provider(tool: Tool) -> bool:
    return tool.has(Directive.MODEL_PROVIDER) or (tool.body.kind is BodyKind.DAEMON and PROVIDER_META in tool.metadata)


def meta_json(document: Document, tool: Tool) -> JsonValue | None:
    """The JSON of a tool's providerMeta, or None. Anything but JSON of the right shape raises `JsonError`."""
    if PROVIDER_META not in tool.metadata or not (source := source_of(document, tool, PROVIDER_META)):
        return None
    return _checked_json(document, source.value_span)


@lru_cache(1)
def _checked_json(document: Document, span: Span) -> JsonValue:
    """The JSON at a span, cached: it is asked for several times in a row, and one block may serve many tools."""
    root = read_json(document.text, span)
    _expect(root, dict, "it")
    _expect_members(root, TEXT_KEYS, str)
    _expect_members(root, (REQUIRED, OPTIONAL), list)
    for group in filter(None, map(root.member, (REQUIRED, OPTIONAL))):
        for item in group.children:
            _expect(item, dict, f"each item of {group.name}")
            _expect_members(item, VARIABLE_TEXT_KEYS, str)
            _expect_members(item, VARIABLE_FLAGS, bool)
    return root


def read_meta(document: Document, tool: Tool) -> ProviderMeta:
    """What a tool's providerMeta says. Anything but JSON of the right shape raises `JsonError`."""
    if not (root := meta_json(document, tool)):
        return NO_META
    required, optional = (tuple(map(_variable, root.data.get(key) or ())) for key in (REQUIRED, OPTIONAL))
    return ProviderMeta({key: root.data.get(key) or "" for key in TEXT_KEYS}, required, optional)


def credential_names(document: Document, tool: Tool) -> Iterator[tuple[str, Span]]:
    """The variables in `Credential: … with A;B as env_vars`, and where each stands."""
    for reference in tool.references(Directive.CREDENTIAL):
        for binding, span in zip(reference.bindings, reference.value_spans, strict=True):
            if (binding.parameter or "").lower() == "env_vars":
                yield from (
                    (name[0], Span(*name.span())) for name in re.compile(_LISTED_NAME).finditer(document.text, *span)
                )


def meta_fault(error: JsonError) -> str:
    return f"{PROVIDER_META} is not valid: {error}"


def _variable(data: dict[str, Any]) -> ProviderVariable:
    name, friendly_name, description = (data.get(key) or "" for key in VARIABLE_TEXT_KEYS)
    return ProviderVariable(name, friendly_name, description, *(bool(data.get(key)) for key in VARIABLE_FLAGS))


def _expect_members(parent: JsonValue, names: tuple[str, ...], kind: type) -> None:
    for member in filter(None, map(parent.member, names)):
        if member.data is not None:
            _expect(member, kind, str(member.name))


def _expect(value: JsonValue, kind: type, name: str) -> None:
    if not isinstance(value.data, kind):
        raise JsonError(f"{name} must be {KIND_NAMES[kind]}", value.span.start)
