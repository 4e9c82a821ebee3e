"""The keys that the operations of OpenAPI documents need."""

from collections.abc import Iterable, Iterator, Mapping

from gptstudio.config.credential import Credential
from gptstudio.kinds.openapi.document import operation_of
from gptstudio.kinds.openapi.keys import Keys
from gptstudio.library.program import LoadedTool
from gptstudio.needs.need import Kind, Need, Remedy


def key_names(tools: Iterable[LoadedTool]) -> list[str]:
    """The names that the keys of those tools would be stored under."""
    every = map(Keys, filter(None, map(operation_of, tools)))
    return [slot.alias for keys in every for slot in keys.slots(*keys.choices)]


def key_needs(
    tools: list[LoadedTool], variables: Mapping[str, str], stored: Mapping[str, Credential]
) -> Iterator[Need]:
    """The needs of a run's tools. If one has a `Credential:`, that may set any key, so none can be said to lack."""
    if any(tool.credentials() for tool in tools):
        return
    known = {name for name, value in variables.items() if value}
    for tool in tools:
        if (operation := operation_of(tool)) and not (keys := Keys(operation)).is_optional:
            kept = {slot.variable for slot in keys.slots(*keys.choices) if slot.alias in stored}
            first = keys.choices[0]
            name = f"{' and '.join(scheme.key for scheme in first)} for {keys.host}"
            wanted = ", ".join(slot.variable for slot in keys.slots(first))
            advice = f"A run asks for it, unless the environment has {wanted}."
            yield Need(Kind.CREDENTIAL, name, keys.are_enough(known | kept), Remedy.ASK, tool.ref, advice)
