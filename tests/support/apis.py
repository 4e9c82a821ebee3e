"""A web API on loopback, and OpenAPI documents that describe it."""

import json
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.support.servers import Loopback

PETS = """\
openapi: 3.0.3
info: {title: Pets, version: "1"}
servers:
  - url: SERVER
paths:
  /pets:
    get:
      operationId: listPets
      summary: Lists the pets
      tags: [Pets]
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: kind, in: query, schema: {type: string, enum: [cat, dog]}}
    post:
      operationId: addPet
      tags: [Pets]
      security: [{token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Pet"}
  /stock:
    get:
      operationId: countStock
      tags: [Shop]
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Pet:
      type: object
      required: [name]
      properties:
        name: {type: string}
        age: {type: integer}
"""
TOKEN_VARIABLE = "GPTSCRIPT_127_0_0_1_TOKEN"


def document(paths, **members):
    """A 3.0 document as JSON, with a member on each line."""
    version = {} if "swagger" in members else {"openapi": "3.0.3"}
    return json.dumps(version | {"paths": paths} | members, indent=2)


class Sent(NamedTuple):
    method: str
    path: str
    headers: dict
    """By their names in lower case."""
    body: bytes


class Reply(NamedTuple):
    body: bytes = b"fine"
    status: int = 200
    headers: dict = {"Content-Type": "text/plain"}  # noqa: RUF012


class WebApi(Loopback):
    """It answers "fine" to any request, unless `replies` has its path."""

    def __init__(self):
        super().__init__(_Handler)
        self.replies = {}
        self.sent = []

    @property
    def pets(self):
        return PETS.replace("SERVER", self.url)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.sent.append(Sent(self.command, self.path, headers, body))
        reply = self.server.replies.get(self.path.partition("?")[0], Reply())
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass
