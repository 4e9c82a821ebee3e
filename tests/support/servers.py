import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# A daemon's script. It answers a POST with what it knows, as JSON.
DAEMON_SCRIPT = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/ready" else 404)
        self.end_headers()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        print("serving", self.path, os.environ.get("SETTING", ""))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({
            "pid": os.getpid(), "path": self.path, "body": body, "setting": os.environ.get("SETTING"),
            "token": self.headers["X-GPTScript-Daemon-Token"] == os.environ["GPTSCRIPT_DAEMON_TOKEN"],
            "env": self.headers.get_all("X-GPTScript-Env"),
        }).encode())

    def log_message(self, *_):
        pass

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


class Received(NamedTuple):
    path: str
    headers: object
    body: bytes


class Loopback(ThreadingHTTPServer):
    """A server on a free port. Once it is closed, none of its sockets or threads is left."""

    daemon_threads = False  # Or closing would not wait for them.
    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._connections = []
        self._thread = threading.Thread(target=self.serve_forever, args=[0.01])
        self._thread.start()

    def process_request(self, request, client_address):
        self._connections.append(request)
        super().process_request(request, client_address)

    def server_close(self):
        self.shutdown()
        self._thread.join()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
                if sys.platform == "win32":  # There only closing wakes a thread that is reading.
                    socket.close(connection.detach())
        super().server_close()


class Server(Loopback):
    """A web server. `pages` maps a path to its text, or to (status, content type, text)."""

    def __init__(self):
        super().__init__(_Handler)
        self.pages = {}
        self.received = []


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.received.append(Received(self.path, self.headers, body))
        page = self.server.pages.get(self.path.partition("?")[0], (404, "text/plain", "no such page"))
        status, kind, text = page if isinstance(page, tuple) else (200, "text/plain; charset=utf-8", page)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text if isinstance(text, bytes) else text.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
