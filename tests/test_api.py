"""What is public. A program that passes here must pass in every later release."""

import subprocess
import sys

import gptstudio
from gptstudio.storage.folders import resource
from tests.support.runs import gpt


def test_the_public_names():
    classes = ["ParsedFile", "ParsedTool", "RunResult", "ToolDefinition", "ToolError"]
    assert gptstudio.__all__ == [*classes, "__version__", "generate_schema", "parse_file", "registry", "run_tool"]
    assert all(getattr(gptstudio, name) for name in gptstudio.__all__)


def test_parse_file(write):
    parsed = gptstudio.parse_file(write("tool.gpt", gpt("\nName: a\nParam: x: y\n#!/bin/sh", "Name: b\nChat: no")))
    assert parsed.tools[0] == gptstudio.ParsedTool(
        name="a",
        description="",
        kind="command",
        input_schema={"type": "object", "properties": {"x": {"type": "string", "description": "y"}}},
        metadata={},
        body="#!/bin/sh",
        line=2,
    )
    assert parsed.problems == ("tool.gpt:7: Chat must be true or false, not 'no'",)


def test_the_manuals_examples_run(write):
    write("greet.gpt", 'Name: Greet\nParam: who: A name\n#!/bin/sh\necho "Hello, $WHO"; echo noted >&2')
    page = (resource().parent / "docs/python-api.md").read_text()
    program = "\n".join(block.partition("```")[0] for block in page.split("```python\n")[1:])
    done = subprocess.run([sys.executable, "-W", "error", "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "Greet ['who']",
        "0 Hello, Ada",
        "",
        "{'description': 'Which city', 'type': 'string'}",
        '["greet.gpt"]',
        "gone.txt does not exist",
    ]


def test_a_tool_that_prints_without_end_fails_at_the_limit(write):
    done = subprocess.run(
        [sys.executable, "-c", "import gptstudio; print(gptstudio.run_tool('tool.gpt').message)"],
        cwd=write("tool.gpt", "#!yes").parent,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "its result is larger than the limit of 64 MiB\n"
