"""Tools as a model is offered them."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.config.models import Api
from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.schema_size import shortened
from gptstudio.language.body import BodyKind
from gptstudio.language.document import Tool
from gptstudio.language.schema import INPUT_SCHEMA, Schema, input_schema, parameter_schema, schema_fault, written_schema
from gptstudio.library.program import is_callable
from gptstudio.library.tool_ref import title_of
from gptstudio.runtime.accepting import Rules, accept
from gptstudio.runtime.models import Offer

PROMPT_PARAMETER = "defaultPromptParameter"
_PROMPT_SCHEMA = {
    "type": "object",
    "properties": {PROMPT_PARAMETER: {"type": "string", "description": "The request or question for this tool"}},
}
_KEPT_NAMES = {"sys.read_file": "read_file", "sys.list_files": "list_files", "sys.edit_file": "edit_file"}
LONGEST_NAME = 64
_CHARACTERS_IN_A_TOKEN = 4
_LONGEST_SCHEMA = 180_000
"""In characters. With its description, and in any service's form, a tool stays under 200,000."""


class Candidate(NamedTuple):
    title: str
    """The tool's alias, its name, or its file's."""
    tool: Tool
    is_agent: bool = False
    """Whether it is offered as an agent, and so loses a final `Agent` or `Assistant`. Under `Tools:` none is."""


def offers_for(candidates: Iterable[Candidate]) -> list[Offer]:
    offers: list[Offer] = []
    taken: set[str] = set()
    for title, tool, is_agent in candidates:
        name = _claim(offered_name(title, is_agent=is_agent), taken)
        offers.append(Offer(name, tool.description, schema_of(tool)))
    return offers


def _claim(name: str, taken: set[str]) -> str:
    """A name that is not yet taken in any letter case, and now is."""
    zeros = 0
    while name.lower() in taken:
        zeros += 1
        name = name[: LONGEST_NAME - zeros].ljust(min(len(name) + 1, LONGEST_NAME), "0")
    taken.add(name.lower())
    return name


def parameter_aliases(schema: Schema) -> dict[str, str]:
    """The name under which a model is offered each parameter whose own name a service would refuse."""
    fitted = {
        name: re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:LONGEST_NAME] or "_" for name in schema.get("properties", ())
    }
    taken = {name.lower() for name, alias in fitted.items() if name == alias}
    return {name: _claim(alias, taken) for name, alias in fitted.items() if name != alias}


def with_aliases(offer: Offer) -> Offer:
    if not (aliases := parameter_aliases(schema := dict(offer.schema))):
        return offer
    schema["properties"] = {aliases.get(name, name): each for name, each in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [aliases.get(name, name) for name in schema["required"]]
    return offer._replace(schema=schema)


def offered_name(title: str, *, is_agent: bool = False) -> str:
    if title in _KEPT_NAMES:
        return _KEPT_NAMES[title]
    name = title.removeprefix("sys.")
    if not re.fullmatch(rf"[A-Za-z0-9]{{1,{LONGEST_NAME}}}", name):
        first, *others = re.findall(r"[a-z0-9]+", name.lower()) or ["tool"]
        name = (first + "".join(map(str.capitalize, others)))[:LONGEST_NAME]
    return re.sub(r"(?<=.)(Agent|Assistant)$", "", name) if is_agent else name


def schema_of(tool: Tool) -> Schema:
    """A faulty `inputSchema` is left out, since a service or a client would refuse all the tools for it."""
    if takes_a_prompt(tool):
        return _PROMPT_SCHEMA
    if INPUT_SCHEMA in tool.metadata and not schema_fault(tool):
        from gptstudio.formats.schema_faults import faults_of_schema

        if faults_of_schema(written_schema(tool)):
            return parameter_schema(tool)
    schema = {"type": "object", "properties": {}} | input_schema(tool)
    return shortened(schema, _LONGEST_SCHEMA) if tool.schema else schema


def takes_a_prompt(tool: Tool) -> bool:
    return tool.body.kind is BodyKind.PROMPT and not tool.parameters


def input_for(title: str, tool: Tool, arguments: dict[str, Any]) -> str:
    """A tool's input, from what a model or a client sends. They may send only what they were offered."""
    if tool.schema:
        return dumps(arguments)  # Every caller of such a tool is held to its schema.
    offered = schema_of(tool) if tool.parameters or takes_a_prompt(tool) else parameter_schema(tool)
    given = accept(title, Rules(offered), arguments)
    return as_text(given.get(PROMPT_PARAMETER, "")) if takes_a_prompt(tool) else dumps(given)


def file_offers(tools: Iterable[Tool], path: Path) -> list[Offer]:
    return offers_for(
        Candidate(title_of(tool, path), tool, tool.type == "agent") for tool in tools if is_callable(tool)
    )


def tokens_in(offer: Mapping[str, Any]) -> int:
    """An estimate of what an offer adds to each request. Every service has its own tokenizer, and few publish it."""
    return -(-len(dumps([offer["name"], offer["description"], offer["schema"]])) // _CHARACTERS_IN_A_TOKEN)


def offers_json(offers: Iterable[Offer], api: Api) -> str:
    return json.dumps([offer.to_json(api) for offer in offers], indent=2, ensure_ascii=False)
