"""The one table of header directives."""

from enum import Enum, auto

from gptstudio.language.values import squeeze


class Takes(Enum):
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


_CONTINUED = {Takes.PARAGRAPH, Takes.PARAMETER, Takes.METADATA, Takes.REFERENCE, Takes.REFERENCES}


def _shared(*nouns: str) -> str:
    return ", ".join(f"{verb} {noun}{s}" for noun in nouns for verb in ("Share", "Shared") for s in ("", "s"))


class Directive(Enum):
    """Each member is: its usual spelling, its key in gptscript's JSON, its value, and its other spellings."""

    NAME = "Name", "name", Takes.LINE
    DESCRIPTION = "Description", "description", Takes.PARAGRAPH
    PARAM = "Param", "arguments", Takes.PARAMETER, "Params, Parameter, Parameters, Arg, Args"
    TYPE = "Type", "type", Takes.LOWER_CASE
    METADATA = "Metadata", "metaData", Takes.METADATA

    GLOBAL_TOOLS = "Global Tools", "globalTools", Takes.REFERENCES, "Global Tool"
    TOOLS = "Tools", "tools", Takes.REFERENCES, "Tool"
    CONTEXT = "Context", "context", Takes.REFERENCES
    AGENTS = "Agents", "agents", Takes.REFERENCES, "Agent"
    CREDENTIAL = "Credential", "credentials", Takes.REFERENCES, "Credentials, Cred, Creds"
    INPUT_FILTER = "Input Filter", "inputFilters", Takes.REFERENCES, "Input Filters"
    OUTPUT_FILTER = "Output Filter", "outputFilters", Takes.REFERENCES, "Output Filters"

    SHARE_CONTEXT = (
        "Share Context",
        "exportContext",
        Takes.REFERENCES,
        _shared("Context") + ", Export Context, Export Contexts",
    )
    SHARE_TOOLS = (
        "Share Tools",
        "export",
        Takes.REFERENCES,
        _shared("Tool") + ", Export, Exports, Export Tool, Export Tools",
    )
    SHARE_CREDENTIAL = "Share Credential", "exportCredentials", Takes.REFERENCE, _shared("Credential", "Cred")
    SHARE_INPUT_FILTER = "Share Input Filter", "exportInputFilters", Takes.REFERENCES, _shared("Input Filter")
    SHARE_OUTPUT_FILTER = (
        "Share Output Filter",
        "exportOutputFilters",
        Takes.REFERENCES,
        _shared("Output Filter"),
    )

    MODEL = "Model", "modelName", Takes.LINE, "Model Name"
    GLOBAL_MODEL = "Global Model", "globalModelName", Takes.LINE, "Global Model Name"
    MODEL_PROVIDER = "Model Provider", "modelProvider", Takes.ANYTHING
    MAX_TOKENS = "Max Tokens", "maxTokens", Takes.INTEGER, "Max Token"
    TEMPERATURE = "Temperature", "temperature", Takes.NUMBER
    JSON_RESPONSE = (
        "JSON Response",
        "jsonResponse",
        Takes.BOOLEAN,
        "JSON, JSON Mode, JSON Output, JSON Format",
    )
    CHAT = "Chat", "chat", Takes.BOOLEAN
    STDIN = "Stdin", "stdin", Takes.BOOLEAN
    CACHE = "Cache", "cache", Takes.BOOLEAN
    INTERNAL_PROMPT = "Internal Prompt", "internalPrompt", Takes.BOOLEAN

    def __init__(self, label: str, json_key: str, takes: Takes, others: str = "") -> None:
        self.label = label
        self.json_key = json_key
        self.takes = takes
        self.spellings = tuple(dict.fromkeys(filter(None, [label, *others.split(", ")])))
        self.continues = takes in _CONTINUED
        """Whether indented lines below go on the value."""


_BY_SPELLING = {squeeze(spelling): directive for directive in Directive for spelling in directive.spellings}


def find_directive(key: str) -> Directive | None:
    return _BY_SPELLING.get(squeeze(key))
