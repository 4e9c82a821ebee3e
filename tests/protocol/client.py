"""What the suite starts as its client: `gptstudio` at a terminal, with a user who takes each default."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
CALLS = {
    "initialize": [],
    "request-metadata": [],
    "json-schema-ref-no-deref": [],
    "tools_call": [("add_numbers", {"a": 2, "b": 3})],
    "sse-retry": [("test_reconnection", {})],
    "elicitation-sep1034-client-defaults": [("test_client_elicitation_defaults", {})],
    "http-custom-headers": [(each["name"], each["arguments"]) for each in CONTEXT.get("toolCalls", ())],
}
TYPED = {"Client ID": CONTEXT.get("client_id", ""), "Client secret": CONTEXT.get("client_secret", "")}
BROWSER = f"{sys.executable} -Sc 'import sys, urllib.request as web; web.urlopen(sys.argv[1])' %s &"


def gptstudio(*arguments):
    """Its standard output. A failure ends this program too."""
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "gptstudio", *arguments]
    options = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE, "env": os.environ | {"BROWSER": BROWSER}}
    with subprocess.Popen(command, **options) as process:
        os.close(theirs)
        line = ""
        with suppress(OSError):  # The terminal has closed.
            while shown := os.read(ours, 4096).decode(errors="replace"):
                print(shown, end="", file=sys.stderr, flush=True)
                line = (line + shown).rpartition("\n")[2]
                if line.endswith(": ") and not line.startswith("Address"):  # The browser answers that one.
                    typed = next((text for name, text in TYPED.items() if line.startswith(name)), "")
                    os.write(ours, f"{typed}\n".encode())
        output = process.stdout.read()
    os.close(ours)
    if process.returncode:
        sys.exit(process.returncode)
    return output


def calls():
    if SCENARIO.startswith("auth/"):
        return [("test-tool", {})]
    if CALLS.get(SCENARIO):
        return CALLS[SCENARIO]
    _block, *listed = json.loads(gptstudio("list", "--connect", "--json", "tool.gpt"))
    wanted = [] if SCENARIO in CALLS else [each for each in listed if each["name"] != "resource:by-uri"]
    return [(each["name"], dict.fromkeys(each["parameters"], "text")) for each in wanted]


if __name__ == "__main__":
    Path("tool.gpt").write_text(f"Name: suite\n\n#!mcp\n{json.dumps({'url': sys.argv[-1]})}\n")
    for name, arguments in calls():
        gptstudio("run", "--no-validate", "--sub-tool", name, "tool.gpt", json.dumps(arguments))
