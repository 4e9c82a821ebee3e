"""A body that is an operation of an OpenAPI document. The rest of the package loads with the first such call."""

from gptstudio.runtime.call import CallContext


async def run(context: CallContext) -> None:
    from gptstudio.kinds.openapi.calling import call_operation

    await call_operation(context)
