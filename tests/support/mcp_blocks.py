import json
from pathlib import Path

from tests.support.platforms import PYTHON

STUB = str(Path(__file__).with_name("mcp_stub.py"))
OFFICIAL = str(Path(__file__).with_name("mcp_official.py"))


def block(name="counter", header="", **settings):
    """A `#!mcp` block, for the stub unless the settings say otherwise."""
    server = settings if "url" in settings else {"command": "python3", "args": [STUB]} | settings
    return f"Name: {name}\n{header}\n#!mcp\n{json.dumps(server)}"


def shell_block(script):
    """A block whose server is a shell script, in which `stub` starts the stub."""
    return block(command="sh", args=["-c", f'stub() {{ exec {PYTHON} "$0"; }}; {script}', STUB])


def tool(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}} | more


def canned(**lists):
    """A block for the stub, with these results for its lists: one page each, or a list of pages."""
    return block(env={"LISTS": json.dumps(lists)})


KNOWLEDGE = canned(
    tools={"tools": [tool("reply")]},
    resources={"resources": [{"name": "rules", "uri": "kb://rules"}]},
    templates={"resourceTemplates": [{"name": "page", "uriTemplate": "kb://pages/{title}"}]},
    prompts={"prompts": [{"name": "review", "arguments": [{"name": "topic", "required": True}]}]},
)
