"""Checks its settings and serves on $PORT. Until you add its routes, it signs nobody in."""

import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SETTINGS = {
    name: os.environ.get(f"PARROT_AUTH_PROVIDER_{name}") for name in ("CLIENT_ID", "CLIENT_SECRET", "COOKIE_SECRET")
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        """The host waits for `/` to answer. Add your service's sign-in, callback and sign-out routes here."""
        self.send_response(200 if self.path == "/" else 401)
        self.end_headers()

    def do_POST(self):
        self.do_GET()


if missing := [name for name, value in SETTINGS.items() if not value]:
    sys.exit(f"These settings are missing: {', '.join(missing)}")
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
