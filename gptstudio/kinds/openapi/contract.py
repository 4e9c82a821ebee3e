"""What the clients of an operation rely on, for comparing two versions of a document."""

from contextlib import suppress

from gptstudio.formats.shapes import Schema, Shape
from gptstudio.kinds.openapi.bodies import essence
from gptstudio.kinds.openapi.document import ApiDocument, operation_of
from gptstudio.kinds.openapi.operation import Parameter
from gptstudio.kinds.openapi.parts import DocumentError, Members
from gptstudio.kinds.openapi.replies import content_of
from gptstudio.library.program import LoadedTool
from gptstudio.runtime.kind import Contract


def contract_of(tool: LoadedTool) -> Contract | None:
    document, operation = tool.file.document, operation_of(tool)
    if not (operation and isinstance(document, ApiDocument)):
        return None

    def schema_in(holder: Members) -> Schema:
        with suppress(DocumentError):  # The checks tell of it.
            return document.reply_schemas.of(holder.get("schema"), operation.written)
        return {}

    input_ = Shape(operation.schema())
    return Contract(
        operation.default_server,
        {name: _place(each, input_.member(name)) for name, each in operation.inputs.items()},
        [essence(body.media_type) for body in operation.bodies],
        {scheme.key: scheme.scopes for choice in operation.security for scheme in choice},
        {
            status.upper(): {name: schema_in(holder) for name, holder in content_of(operation, reply).items()}
            for status, reply in operation.replies.items()
        },
    )


def _place(parameter: Parameter, shape: Shape) -> str:
    """A style makes no difference to a plain value."""
    if parameter.is_json:
        return f"in the {parameter.place} as JSON"
    if parameter.place == "query" and shape.type in ("array", "object"):
        return f"in the query ({parameter.style.name}{', exploded' * parameter.style.explodes})"
    return f"in the {parameter.place}"
