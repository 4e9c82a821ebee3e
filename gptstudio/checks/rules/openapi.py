"""Faults in an OpenAPI document: what keeps an operation from running, and each bad `$ref`. It is not validated."""

from collections.abc import Iterator
from itertools import islice

from gptstudio.checks.checked import CheckedFile
from gptstudio.checks.declarations import source_check
from gptstudio.checks.findings import Code, Finding, error, warning
from gptstudio.kinds.openapi.document import ApiDocument
from gptstudio.language.document import Fault

_MOST_REFS = 100


@source_check(error(Fault.BAD_OPENAPI.value), warning("unresolved-ref"))
def broken_parts(file: CheckedFile, code: Code, harmless: Code) -> Iterator[Finding]:
    document = file.document
    diagnostics = (*document.diagnostics, *filter(None, map(document.fault_in, document.tools)))
    yield from (file.finding(code, each.span, each.message) for each in diagnostics)
    if isinstance(document, ApiDocument):
        others = {document.diagnostic(fault, 0) for fault in islice(document.api.refs.faults(), _MOST_REFS)}
        yield from (file.finding(harmless, each.span, each.message) for each in others.difference(diagnostics))


@source_check(warning("unsendable-operation"))
def left_out(file: CheckedFile, code: Code) -> Iterator[Finding]:
    if isinstance(document := file.document, ApiDocument):
        for operation, start in document.left_out:
            message = f"{operation.method} {operation.path} is left out: {operation.early_fault}"
            yield file.finding(code, document.rest_of_line(start), message)
