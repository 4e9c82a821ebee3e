"""An MCP server on standard input and output, with no SDK, so that it starts at once and can misbehave."""

import json
import os
import subprocess
import sys
from pathlib import Path

NUMBER = {"type": "object", "properties": {"n": {"type": "integer", "description": "How many"}}, "required": ["n"]}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
ASKED = {
    "type": "object",
    "properties": {
        "seats": {"type": "integer", "title": "Seats", "minimum": 1},
        "window": {"type": "boolean", "default": True},
        "meal": {"type": "string", "oneOf": [{"const": "v", "title": "Vegan"}, {"const": "f", "title": "Fish"}]},
    },
    "required": ["seats"],
}
tools = [
    {
        "name": "add_up",
        "description": "Adds to the total",
        "inputSchema": NUMBER,
        "annotations": {"destructiveHint": False},
    },
    {"name": "clear", "annotations": {"title": "Start Again", "destructiveHint": True}},
    {"name": "about", "annotations": {"readOnlyHint": True}},
    *({"name": name} for name in ("reply", "ask", "wait", "crash", "grow")),
]
total = 0
LISTS = json.loads(os.environ.get("LISTS", "{}"))


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"result": {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}}


def call(name, arguments, token):
    global total
    if name in ("add_up", "clear"):
        total = total + arguments["n"] if name == "add_up" else 0
        return text(f"total {total}")
    if name == "about":
        return text(
            {
                "pid": os.getpid(),
                "cwd": str(Path.cwd()),
                "env": dict(os.environ),
                "argv": sys.argv[1:],
                "arguments": arguments,
            }
        )
    if name == "ask":
        send(
            id="q",
            method="elicitation/create",
            params=arguments or {"message": "Your booking?", "requestedSchema": ASKED},
        )
        return text(json.loads(input()).get("result"))
    if name == "wait":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        send(method="notifications/message", params={"level": "info", "data": f"child {child.pid}"})
        halfway = {"progressToken": token, "progress": 1, "total": 2, "message": "Halfway"}
        return send(method="notifications/progress", params=halfway)
    if name == "crash":
        sys.exit("out of cheese")
    if name == "grow":
        tools.append({"name": "sprout"})
        send(method="notifications/tools/list_changed")
        return text("grown")
    return arguments


def answer(method, parameters):
    if method == "initialize":
        about = {"serverInfo": {"name": "stub", "version": "1.2"}, "instructions": "Count with care."}
        capabilities = {name: {} for name in ("tools", *LISTS)}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": capabilities, **about}}
    if method.endswith("/list") and (pages := LISTS.get(method.split("/")[-2])):
        page = pages["cursor" in parameters] if isinstance(pages, list) else pages
        return page if "error" in page else {"result": page}
    if method == "resources/read":
        return {"result": {"contents": [{"uri": parameters["uri"], "text": f"text of {parameters['uri']}"}]}}
    if method == "prompts/get":
        said = {"user": f"Review {parameters['arguments']['topic']}", "assistant": "Gladly"}
        return {
            "result": {
                "messages": [{"role": role, "content": {"type": "text", "text": it}} for role, it in said.items()]
            }
        }
    if method == "tools/list":
        listed = [{"inputSchema": {"type": "object"}} | tool for tool in tools]
        return {
            "result": {"tools": listed[2:]} if parameters.get("cursor") else {"tools": listed[:2], "nextCursor": "2"}
        }
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    return call(parameters["name"], parameters["arguments"], parameters["_meta"]["progressToken"])


if __name__ == "__main__":
    if schema := os.environ.get("ABOUT_SCHEMA"):
        tools[2]["inputSchema"] = json.loads(schema)
    print("stub is up", file=sys.stderr)
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message and (reply := answer(message["method"], message.get("params") or {})):
            send(id=message["id"], **reply)
