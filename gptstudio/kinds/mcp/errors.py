"""What the SDK raises about a server, in words that can follow the server's name."""

import httpx2
from mcp import MCPError
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from gptstudio.formats.json_values import dumps
from gptstudio.runtime.outcome import CallError, RefusedHostError

SERVER_ERRORS = (MCPError, ValueError, RuntimeError, ExceptionGroup)
"""What a request raises when its server is at fault."""


def explained(error: BaseException) -> BaseException:
    """A failure of a server's as a `CallError`. Any other error stays as it is."""
    match error := cause_in(error):
        case ConnectionClosedError():
            return CallError("has closed the connection")
        case MCPError() if error.error.message.startswith("Failed to parse"):  # The SDK's own, with pages of detail.
            return CallError("has sent a reply that is not valid JSON-RPC")
        case MCPError():
            data = "" if error.data in (None, "") else f"\n{dumps(error.data, spaced=True)}"
            return CallError(f"answered with the error {error.code}: {error.error.message}{data}")
        case ValidationError():
            return CallError(f"has sent a reply that is not valid MCP: {first_fault(error)}")
        case httpx2.HTTPError() | httpx2.InvalidURL() | ValueError() | RefusedHostError():
            return CallError(f"cannot be reached: {str(error) or type(error).__name__}")
        case RuntimeError():
            return CallError(f"does not keep to the protocol: {error}")
    return error


def cause_in(error: BaseException) -> BaseException:
    """The cause in a group of errors. One of our own says more than what the SDK has made of it."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    return cause_in((error.subgroup(CallError) or error).exceptions[0])


def first_fault(error: ValidationError, *, skipped: int = 0) -> str:
    """`skipped` is how many steps of its place go without saying."""
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"][skipped:])), fault["msg"]]))
