"""Files and headers that work here, but not under gptscript."""

from collections.abc import Iterator

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import file_check, tool_check
from gptstudio.checks.findings import Code, Finding, warning
from gptstudio.formats.encoding import Encoding
from gptstudio.language.body import BodyKind
from gptstudio.language.directives import MODELS, ValueKind
from gptstudio.library.linker import CREDENTIAL_DIRECTIVES
from gptstudio.library.program import LINKING, LoadedTool

_OUR_BUILTINS = {"sys.read_file": "sys.read", "sys.list_files": "sys.ls", "sys.edit_file": "sys.write"}


@file_check(warning("gptscript-encoding"), even_if_misread=True)
def misread_encoding(file: CheckedFile, code: Code) -> Iterator[Finding]:
    if file.encoding is not Encoding.UTF_8:
        message = f"gptscript misreads a file in {file.encoding.label}; save it as UTF-8 without a byte-order mark"
        yield file.finding(code, file.rest_of_line(0), message)


@tool_check(warning("gptscript-builtin"))
def builtin_of_our_own(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    for reference, target in tool.linked(*LINKING):
        if target.tool.body.kind is BodyKind.BUILTIN and (nearest := _OUR_BUILTINS.get(target.title)):
            message = f"gptscript has no {target.title}; its nearest is {nearest}"
            yield file.finding(code, reference.target_span, message)


@tool_check(warning("gptscript-comma"))
def comma_in_quotes(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    for entry in tool.tool.header:
        for reference in entry.references if entry.directive.takes is ValueKind.REFERENCES else ():
            if "," in reference.span.of(file.text):
                message = "gptscript splits a list of references at every comma, even inside quotes"
                yield file.finding(code, reference.span, message)


@tool_check(warning("gptscript-credential"))
def space_in_credential(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    for directive, reference, *_ in tool.dependencies:
        spaced = [each for each in (reference.target, reference.alias) if each and " " in each]
        if spaced and directive in CREDENTIAL_DIRECTIVES:
            message = f"gptscript takes one word for a credential's tool and one for its alias, not '{spaced[0]}'"
            yield file.finding(code, reference.span, message)


@tool_check(warning("gptscript-model"))
def model_without_provider(file: CheckedFile, tool: LoadedTool, code: Code) -> Iterator[Finding]:
    for entry in tool.tool.header:
        if entry.directive in MODELS and entry.value.startswith("claude-") and " from " not in entry.value:
            message = f"gptscript asks OpenAI for '{entry.value}', unless a provider is named with 'from'"
            yield file.finding(code, entry.value_span, message)
