"""Serves OpenAI's protocol on $PORT. With the argument `validate`, checks the settings instead."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

API_KEY = os.environ.get("PARROT_MODEL_PROVIDER_API_KEY", "")
MODELS = os.environ.get("PARROT_MODEL_PROVIDER_MODELS", "small,large").split(",")


def rejection():
    """Ask your service about the key here."""
    return "The API key was rejected: it has fewer than eight characters." if len(API_KEY) < 8 else None


def answer(messages):
    """Call your service here."""
    return f"You said: {messages[-1]['content']}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/v1/models":
            self.send(200, "text/plain", "ready")
        elif not self.refuse():
            models = [{"id": name.strip(), "object": "model"} for name in MODELS]
            self.send(200, "application/json", json.dumps({"object": "list", "data": models}))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/v1/chat/completions":
            self.send(200, "text/plain", f"http://127.0.0.1:{os.environ['PORT']}")
        elif not self.refuse():
            delta = {"role": "assistant", "content": answer(json.loads(body)["messages"])}
            chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}
            self.send(200, "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def refuse(self):
        if message := rejection():
            self.send(401, "application/json", json.dumps({"error": {"message": message}}))
        return bool(message)

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


if sys.argv[1:] == ["validate"]:
    print(json.dumps({"error": rejection()}))
else:
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
