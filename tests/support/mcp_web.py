"""An MCP server at a loopback address."""

import json
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from tests.support.oauth import CLIENT_ID, CLIENT_SECRET, AuthorizationServer


class WebServer(AuthorizationServer):
    """An MCP server that is its own authorization server. Its one tool gives the headers of the request."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler
        self.address = f"{self.url}/mcp"
        self.wants_token = False
        self.registers = True
        self.revoked = set()
        self.session = "one"
        self.resources = []
        self.methods = []
        self.metadata = {}
        self.lists_openly = False
        self.needed_scope = None
        self.grants_scopes = True

    def page(self, path):
        if path.startswith("/.well-known/oauth-protected-resource"):
            return {"resource": self.address, "authorization_servers": [self.url], "scopes_supported": ["read"]}
        if path == "/.well-known/oauth-authorization-server":
            names = ["authorization", "token", *(["registration"] if self.registers else [])]
            endpoints = {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
            return {"issuer": self.url, "code_challenge_methods_supported": ["S256"], **endpoints} | self.metadata
        return None

    def reply_to(self, message, headers):
        token = f"access-{self.issued}"
        self.methods.append(message["method"])
        is_call = message["method"] == "tools/call"
        is_guarded = self.wants_token and (is_call or not self.lists_openly)
        if is_guarded and (headers["Authorization"] != f"Bearer {token}" or token in self.revoked):
            return 401, None
        if is_call and self.needed_scope and not (self.grants_scopes and self.needed_scope in self.asked["scope"]):
            return 403, None
        if headers.get("Mcp-Session-Id", self.session) != self.session:
            return 404, None
        about = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "web", "version": "1"}}
        result = {
            "initialize": about,
            "tools/list": {"tools": [{"name": "headers", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [], "structuredContent": dict(headers)},
        }.get(message["method"])
        return (200, {"jsonrpc": "2.0", "id": message["id"], "result": result}) if result else (202, None)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/authorization"):
            self._send(302, Location=self.server.answer_to(self.path))
        elif self.path == "/sse":
            self._send(200, **{"Content-Type": "text/event-stream"})
            self.wfile.write(b"event: endpoint\ndata: /messages\n\n")
        else:
            self._send(200 if (page := self.server.page(self.path)) else 404, page)

    def do_DELETE(self):
        self._send(200)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path == "/registration":
            self._send(201, {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET})
        elif self.path == "/token":
            self.server.resources.append((form := dict(parse_qsl(body))).get("resource"))
            self._send(*self.server.token_reply(form, self.headers["Authorization"]))
        elif self.path == "/sse":
            self._send(405)
        else:
            status, reply = self.server.reply_to(json.loads(body), self.headers)
            challenge = {"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{self.server.needed_scope}"'}
            self._send(status, reply, **(challenge if status == 403 else {"Mcp-Session-Id": self.server.session}))

    def _send(self, status, data=None, **headers):
        self.send_response(status)
        for name, value in (headers | ({"Content-Type": "application/json"} if data else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode() if data else b"")

    def log_message(self, *_):
        pass
