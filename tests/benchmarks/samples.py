"""Generated tools like those of real registries: scripts, prompts, references and a few mistakes."""

import random
from pathlib import Path

_WORDS = (
    *("account", "archive", "branch", "calendar", "channel", "comment", "contact", "customer", "document", "draft"),
    *("event", "folder", "invoice", "issue", "label", "member", "message", "order", "page", "project", "record"),
    *("release", "report", "review", "sheet", "task", "thread", "ticket", "user", "café"),
)
_RESOURCES, _FIELDS = 100, 21
_VERBS = ("List", "Create", "Update", "Delete", "Search", "Get", "Export", "Share")
_SHELL = """#!/bin/bash
set -euo pipefail
# Page through the {noun}s.
page=1
while reply=$(curl -fsS "https://api.example.com/{noun}s?page=$page&q=${variable}"); do
  [ "$(echo "$reply" | jq length)" -gt 0 ] || break
  echo "$reply" | jq -r '.[] | "\\(.id) \\(.name)"'
  page=$((page + 1))
done"""
_PYTHON = '''#!/usr/bin/env python3
import json, os


def main():
    """Print each {noun} that matches."""
    wanted = os.environ.get("{variable}", "")
    with open("{noun}s.json") as file:
        for item in json.load(file):
            if wanted in item["name"]:
                print(f"{{item['id']}}: {{item['name']}}")


main()'''
_PROGRAM = "#!/usr/bin/env node ${{GPTSCRIPT_TOOL_DIR}}/{shared}/tool.js {noun}"
_PROMPT = "You look after the user's {noun}s.\n\n1. Ask before you change anything.\n2. Answer in a few words."


def _sentence(chance, words):
    return " ".join(chance.choices(_WORDS, k=words)).capitalize()


def _tool(chance, name, earlier, shared):
    noun, parameters = chance.choice(_WORDS), chance.sample(_WORDS[:-1], chance.randint(1, 4))
    lines = [f"Name: {name}", f"Description: {_sentence(chance, 10)}"]
    if earlier and chance.random() < 0.6:
        used = chance.sample(earlier, min(len(earlier), chance.randint(1, 3)))
        # One tool in a hundred misspells a name.
        lines.append(f"Share Tools: {', '.join(used)}{'x' * (chance.random() < 0.017)}")
    if chance.random() < 0.4:
        arguments = f"{noun.upper()}_TOKEN as token and true as sensitive"
        lines.append(f"Credential: {shared}/credential.gpt as {noun}.read with {arguments}")
    lines += [f"Param: {parameter}: {_sentence(chance, 7)}" for parameter in parameters]
    body = chance.choice([_SHELL, _PYTHON, _PROGRAM, _PROGRAM, _PROMPT])
    lines += ["", body.format(noun=noun, shared=shared, variable=parameters[0].upper())]
    if chance.random() < 0.15:
        lines += ["", "---", f"!metadata:{name}:icon", f"https://example.com/{noun}.svg"]
    return "\n".join(lines)


def file_text(lines, *, seed=0, shared="."):
    """Of at least that many lines. `shared` leads to the folder that `write_shared` has filled."""
    chance, names, blocks = random.Random(seed), [], []
    while lines > 0:
        name = f"{chance.choice(_VERBS)} {chance.choice(_WORDS[:-1]).title()} {len(names)}"
        blocks.append(_tool(chance, name, names[-50:], shared))
        names.append(name)
        lines -= blocks[-1].count("\n") + 3
    return "\n\n---\n".join([*blocks, "!metadata:*:category\nWork\n"])


def write_shared(folder: Path):
    """The script and the credential tool that generated tools name."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tool.js").write_text("console.log(process.argv[2])\n")
    (folder / "credential.gpt").write_text("Name: token\nType: credential\n\n#!/bin/sh\necho '{\"env\": {}}'\n")


def _schema(name):
    about = "What the service keeps as field {} of one {}, as it was last set."
    fields = {
        f"field{number}": {"type": "string", "description": about.format(number, name), "example": f"value {number}"}
        for number in range(_FIELDS)
    }
    return {"type": "object", "required": ["field0"], "properties": fields}


def _operation(name, method):
    def content(schema):
        return {"application/json": {"schema": schema}}

    parameters = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]
    responses = {"200": {"description": "Done", "content": content({"$ref": f"#/components/schemas/{name}"})}}
    written = {"operationId": f"{method}_{name}", "tags": [name], "parameters": parameters, "responses": responses}
    written["description"] = f"Does {method.upper()} to one {name} of the account. " * 10
    return written | ({"requestBody": {"content": content(_schema(name))}} if method in ("put", "post") else {})


def api_document(server="http://127.0.0.1"):
    """OpenAPI with 400 operations. It has no security scheme, since for one gptscript would fetch a credential tool."""
    names = [f"thing{number}" for number in range(_RESOURCES)]
    methods = ("get", "put", "post", "delete")
    return {
        "openapi": "3.0.3",
        "info": {"title": "Things", "version": "1"},
        "servers": [{"url": server}],
        "paths": {f"/{name}/{{id}}": {method: _operation(name, method) for method in methods} for name in names},
        "components": {"schemas": {name: _schema(name) for name in names}},
    }
