"""An authorization server on loopback, which checks all that a real one would."""

import base64
import hashlib
import json
import socket
from http.server import BaseHTTPRequestHandler
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.servers import Loopback

CLIENT_ID, CLIENT_SECRET = "my-app", "my-apps-secret"


def browse(address):
    """The text of the page that a browser would end on."""
    try:
        page = build_opener(ProxyHandler({})).open(address)
    except HTTPError as error:
        page = error
    with page:
        return page.read().decode()


class AuthorizationServer(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.redirect = {}
        """What to change in the answer that the browser carries back."""
        self.takes_secret_in = "header"
        self.asked = {}
        self.issued = 0
        self.refresh_token = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.redirect_url = f"http://127.0.0.1:{free.getsockname()[1]}/back"

    @property
    def client_form(self):
        return {
            "Client ID": CLIENT_ID,
            "Client secret": CLIENT_SECRET,
            "Authorization address": f"{self.url}/authorize?audience=acme",
            "Token address": f"{self.url}/token",
            "Redirect address": self.redirect_url,
        }

    def answer_to(self, address):
        """Where a user who goes to that address is sent on to."""
        self.asked = dict(parse_qsl(address.partition("?")[2]))
        answer = {"code": "the-code", "state": self.asked["state"]} | self.redirect
        return f"{self.asked['redirect_uri']}?{urlencode({name: value for name, value in answer.items() if value})}"

    def token_reply(self, form, authorization):
        basic = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        in_body = (form.get("client_id"), form.get("client_secret")) == (CLIENT_ID, CLIENT_SECRET)
        if not (authorization == basic if self.takes_secret_in == "header" else in_body):
            return 401, {"error": "invalid_client"}
        if not self._is_granted(form):
            return 400, {"error": "invalid_grant", "error_description": "It was revoked"}
        self.issued += 1
        self.refresh_token = f"refresh-{self.issued}"
        token = {"access_token": f"access-{self.issued}", "token_type": "bearer", "expires_in": 3600}
        return 200, token | {"refresh_token": self.refresh_token}

    def _is_granted(self, form):
        if form["grant_type"] == "client_credentials":
            self.asked = form
            return True
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] == self.refresh_token
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        proof = ("the-code", "S256", base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"])
        return proof == (
            form["code"],
            *map(self.asked.get, ("code_challenge_method", "code_challenge", "redirect_uri")),
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        self.send_header("Location", self.server.answer_to(self.path))
        self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, reply = self.server.token_reply(form, self.headers["Authorization"])
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
