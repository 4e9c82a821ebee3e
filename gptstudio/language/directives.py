"""The one table of header directives."""

from enum import Enum, auto
from functools import lru_cache

from gptstudio.language.values import squeeze


class ValueKind(Enum):
    """The kind of value that follows a directive's colon."""

    LINE = auto()
    LOWER_CASE = auto()
    ANYTHING = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    NUMBER = auto()
    PARAGRAPH = auto()
    PARAMETER = auto()
    METADATA = auto()
    REFERENCE = auto()
    REFERENCES = auto()

    __hash__ = object.__hash__  # As for `Directive`.


_CONTINUED = {ValueKind.PARAGRAPH, ValueKind.PARAMETER, ValueKind.METADATA, ValueKind.REFERENCE, ValueKind.REFERENCES}


def _shared(*nouns: str) -> str:
    return ", ".join(f"{verb} {noun}{s}" for noun in nouns for verb in ("Share", "Shared") for s in ("", "s"))


class Directive(Enum):
    """A directive: its usual spelling, its key in gptscript's JSON, its kind of value, and its other spellings."""

    NAME = "Name", "name", ValueKind.LINE
    DESCRIPTION = "Description", "description", ValueKind.PARAGRAPH
    PARAM = "Param", "arguments", ValueKind.PARAMETER, "Params, Parameter, Parameters, Arg, Args"
    TYPE = "Type", "type", ValueKind.LOWER_CASE
    METADATA = "Metadata", "metaData", ValueKind.METADATA

    GLOBAL_TOOLS = "Global Tools", "globalTools", ValueKind.REFERENCES, "Global Tool"
    TOOLS = "Tools", "tools", ValueKind.REFERENCES, "Tool"
    CONTEXT = "Context", "context", ValueKind.REFERENCES
    AGENTS = "Agents", "agents", ValueKind.REFERENCES, "Agent"
    CREDENTIAL = "Credential", "credentials", ValueKind.REFERENCES, "Credentials, Cred, Creds"
    INPUT_FILTER = "Input Filter", "inputFilters", ValueKind.REFERENCES, "Input Filters"
    OUTPUT_FILTER = "Output Filter", "outputFilters", ValueKind.REFERENCES, "Output Filters"

    SHARE_CONTEXT = (
        "Share Context",
        "exportContext",
        ValueKind.REFERENCES,
        _shared("Context") + ", Export Context, Export Contexts",
    )
    SHARE_TOOLS = (
        "Share Tools",
        "export",
        ValueKind.REFERENCES,
        _shared("Tool") + ", Export, Exports, Export Tool, Export Tools",
    )
    SHARE_CREDENTIAL = "Share Credential", "exportCredentials", ValueKind.REFERENCE, _shared("Credential", "Cred")
    SHARE_INPUT_FILTER = "Share Input Filter", "exportInputFilters", ValueKind.REFERENCES, _shared("Input Filter")
    SHARE_OUTPUT_FILTER = (
        "Share Output Filter",
        "exportOutputFilters",
        ValueKind.REFERENCES,
        _shared("Output Filter"),
    )

    MODEL = "Model", "modelName", ValueKind.LINE, "Model Name"
    GLOBAL_MODEL = "Global Model", "globalModelName", ValueKind.LINE, "Global Model Name"
    MODEL_PROVIDER = "Model Provider", "modelProvider", ValueKind.ANYTHING
    MAX_TOKENS = "Max Tokens", "maxTokens", ValueKind.INTEGER, "Max Token"
    TEMPERATURE = "Temperature", "temperature", ValueKind.NUMBER
    JSON_RESPONSE = (
        "JSON Response",
        "jsonResponse",
        ValueKind.BOOLEAN,
        "JSON, JSON Mode, JSON Output, JSON Format",
    )
    CHAT = "Chat", "chat", ValueKind.BOOLEAN
    STDIN = "Stdin", "stdin", ValueKind.BOOLEAN
    CACHE = "Cache", "cache", ValueKind.BOOLEAN
    INTERNAL_PROMPT = "Internal Prompt", "internalPrompt", ValueKind.BOOLEAN

    def __init__(self, label: str, json_key: str, takes: ValueKind, others: str = "") -> None:
        self.label = label
        self.json_key = json_key
        self.takes = takes
        self.spellings = tuple(dict.fromkeys(filter(None, [label, *others.split(", ")])))
        self.continues = takes in _CONTINUED
        """Whether indented lines below the directive continue its value."""
        self.has_references = takes in (ValueKind.REFERENCE, ValueKind.REFERENCES)
        self.has_pair = takes in (ValueKind.PARAMETER, ValueKind.METADATA)
        """Whether its value is a name, a colon and the rest."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and every question about a tool calls it.


MODELS = (Directive.MODEL, Directive.GLOBAL_MODEL)
KEPT_WHEN_FALSE = (Directive.CACHE, Directive.INTERNAL_PROMPT, Directive.TEMPERATURE)
"""Left out, each of these is not the same as false or 0."""

HELP = {
    Directive.NAME: "what references and models call this tool",
    Directive.DESCRIPTION: "what it does, for people and for models",
    Directive.PARAM: "one parameter, as `name: description`; its value arrives in a variable",
    Directive.TYPE: "its role where it is listed under Tools: tool, context, input, output, agent or credential",
    Directive.METADATA: "a `key: value` for the platforms that host it",
    Directive.GLOBAL_TOOLS: "tools for every tool of this file; only the first tool may set them",
    Directive.TOOLS: "the tools that it may call",
    Directive.CONTEXT: "tools that run first, and whose output it gets as its context",
    Directive.AGENTS: "tools that it may hand the conversation to",
    Directive.CREDENTIAL: "tools that give it secret variables; one with `as ALIAS` is kept in the keyring",
    Directive.INPUT_FILTER: "tools that rewrite its input",
    Directive.OUTPUT_FILTER: "tools that rewrite its result",
    Directive.SHARE_CONTEXT: "context for any tool that references this one",
    Directive.SHARE_TOOLS: "tools for any tool that references this one",
    Directive.SHARE_CREDENTIAL: "one credential for any tool that has this one as a credential",
    Directive.SHARE_INPUT_FILTER: "input filters for any tool that references this one",
    Directive.SHARE_OUTPUT_FILTER: "output filters for any tool that references this one",
    Directive.MODEL: "the language model for its prompt, perhaps `from` a provider",
    Directive.GLOBAL_MODEL: "the model for every prompt of this file; only the first tool may set it",
    Directive.MODEL_PROVIDER: "it is a daemon that serves models, whatever value follows",
    Directive.MAX_TOKENS: "the most tokens that a reply may have",
    Directive.TEMPERATURE: "how much the model's replies may vary",
    Directive.JSON_RESPONSE: "whether the model must reply in JSON",
    Directive.CHAT: "whether the conversation stays open after a reply",
    Directive.STDIN: "whether its input arrives on standard input",
    Directive.CACHE: "whether gptscript may reuse a reply; GPT Studio never does",
    Directive.INTERNAL_PROMPT: "whether a short preamble comes before its prompt",
}

_BY_SPELLING = {squeeze(spelling): directive for directive in Directive for spelling in directive.spellings}


@lru_cache(256)
def find_directive(key: str) -> Directive | None:
    return _BY_SPELLING.get(squeeze(key))
