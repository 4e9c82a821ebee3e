"""The scenarios that a server of tools alone can pass, and the makers' TypeScript client."""

import json
import re
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.mcp_server.clients import TOKEN, serving_http
from tests.protocol.suite import NODE, REVISIONS, TYPESCRIPT_CLIENT, run_scenario
from tests.support.mcp_stub import PIXEL
from tests.support.runs import gpt

OLDER, NEWER = REVISIONS
OF_BOTH = (
    *("server-sse-multiple-streams", "dns-rebinding-protection", "tools-list", "json-schema-2020-12"),
    *("tools-call-simple-text", "tools-call-image", "tools-call-error", "tools-call-with-progress"),
)
SCENARIOS = {
    OLDER: (*OF_BOTH, "server-initialize", "ping", "server-session-lifecycle"),
    NEWER: (*OF_BOTH, "http-header-validation", "http-custom-header-server-validation"),
}
TEXT = {"type": "string"}
CONTACT = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"street": TEXT, "city": TEXT}}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "contactMethod": {"enum": ["phone", "email"]}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
REGION = {"properties": {"region": TEXT | {"x-mcp-header": "Region"}}}
PARAMETERS = "".join(f"Param: {name}: Any\n" for name in ("name", "address", "contactMethod", "phone", "email"))
TOOLS = {
    "test_simple_text": "#!sys.echo\nThis is a simple text response for testing.",
    "test_image_content": f"#!sys.echo\n{PIXEL}",
    "test_error_handling": "#!/bin/sh\nexit 1",
    "test_tool_with_progress": "#!/bin/sh\nfor step in 1 2 3; do echo $step >&2; sleep 0.3; done; echo done",
    "test_custom_header": gpt("Param: region: Any\n#!sys.echo\nfine", f"!metadata:*:inputSchema\n{json.dumps(REGION)}"),
    "json_schema_2020_12_tool": gpt(f"{PARAMETERS}#!sys.echo", f"!metadata:*:inputSchema\n{json.dumps(CONTACT)}"),
}


class TokenProxy(socketserver.BaseRequestHandler):
    """The suite sends no token. This adds it, and leaves all else as it is."""

    def handle(self):
        with socket.create_connection(self.server.target) as target:
            sending = threading.Thread(target=self.pass_on, args=(self.request, target))
            sending.start()
            self.pass_on(target, self.request)
            sending.join()

    def pass_on(self, source, sink):
        header = f"Authorization: Bearer {TOKEN}\r\n".encode()
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(re.sub(rb"\A[A-Z]+ \S+ HTTP/1.1\r\n", lambda line: line[0] + header, data))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def with_token(url):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), TokenProxy) as proxy:
        proxy.target = "127.0.0.1", urlsplit(url).port
        threading.Thread(target=proxy.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}/mcp"
        finally:
            proxy.shutdown()


@pytest.mark.parametrize(("revision", "scenario"), [(each, name) for each in REVISIONS for name in SCENARIOS[each]])
def test_the_server_passes(write, revision, scenario):
    for served_name, text in TOOLS.items():
        entry, _, name = served_name.rpartition("_")
        write(f"{entry}.gpt", f"Name: {name}\nDescription: For the suite\n{text}")
    with serving_http("--by-entry", ".") as server, with_token(server.url) as url:
        checks = run_scenario("server", revision, scenario, "--url", url)
    assert [check["id"] for check in checks if check["status"] == "SKIPPED"] == []


@pytest.mark.parametrize(("mode", "revision"), [("legacy", OLDER), ("auto", NEWER)])
def test_the_typescript_client_answers_a_question_and_gets_progress_and_a_structured_result(write, mode, revision):
    header = "Name: trip\nMetadata: readOnlyHint: true\nContext: sys.prompt with Where as message and city as fields"
    schema = json.dumps({"type": "object", "properties": {"city": TEXT}, "required": ["city"]})
    body = '#!/bin/sh\necho packing >&2; sleep 0.3; echo "$GPTSCRIPT_CONTEXT"'
    write("travel/tool.gpt", gpt(f"{header}\n{body}", f"!metadata:trip:outputSchema\n{schema}"))
    with serving_http("travel") as server:
        command = [NODE, Path(__file__).with_name("client.mjs"), TYPESCRIPT_CLIENT, server.url, TOKEN, mode]
        seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert seen == {
        "revision": revision,
        "name": "travel",
        "hints": {"readOnlyHint": True},
        "report": "packing",
        "structuredContent": {"city": "Oslo"},
    }
