"""What is public. A program that passes here must pass in every later release."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import gptstudio
from gptstudio.storage.folders import resource
from tests.support.models import Says, calls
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


def test_parse_file_reads_an_openapi_document(write):
    text = (
        "openapi: 3.0.0\npaths:\n  /pets/{id}:\n    get: {operationId: getPet}\n    put: {requestBody: {$ref: '#/no'}}"
    )
    parsed = gptstudio.parse_file(write("api.yaml", text))
    assert [(tool.name, tool.kind, tool.line) for tool in parsed.tools[1:]] == [
        ("getPet", "openapi", 4),
        ("put_pets_id", "openapi", 5),
    ]
    assert parsed.tools[1].input_schema["required"] == ["id"]
    assert [problem.partition(" the")[0] for problem in parsed.problems] == ["api.yaml:5:"]


def test_parse_file_tells_of_a_faulty_mcp_block(write):
    parsed = gptstudio.parse_file(write("tool.gpt", "Name: a\n#!mcp\n{}"))
    assert parsed.tools[0].kind == "mcp"
    assert parsed.problems[0].startswith("tool.gpt:3: the #!mcp block is faulty")


def run_tool(*arguments, **options):
    """On a thread, as the manual says to do where an event loop runs."""
    with ThreadPoolExecutor() as threads:
        return threads.submit(gptstudio.run_tool, *arguments, **options).result()


def definition(function, name="add"):
    numbers = {"a": {"type": "number"}, "b": {"type": "number"}}
    return gptstudio.ToolDefinition(name, "Adds", {"type": "object", "properties": numbers}, function)


async def add(arguments):
    return str(arguments["a"] + arguments["b"])


def test_a_model_calls_a_programs_own_tool(write, model):
    model.script = [calls(("add", {"a": 40, "b": 2.5})), Says("Done.")]
    result = run_tool(write("tool.gpt", "Tools: Add\nGo."), tools=[definition(add)])
    assert (result.output.strip(), model.offered(), model.results()) == ("Done.", ["add"], ["42.5"])


def test_a_programs_own_tool_can_be_a_context(write):
    path = write("tool.gpt", 'Context: add with 1 as a and 2 as b\n#!/bin/sh\necho "$GPTSCRIPT_CONTEXT"')
    assert run_tool(path, tools=[definition(add)]).output == "3\n"
    assert "no tool or file named 'add'" in run_tool(path).message


def test_an_exception_in_a_programs_own_tool_fails_its_call():
    result = run_tool("add", {"a": 1}, tools=[definition(add)])
    assert (result.exit_code, result.message) == (1, "KeyError: 'b'")


def test_a_programs_own_tool_must_return_text():
    async def count(arguments):
        return 3

    assert run_tool("add", tools=[definition(count)]).message == "its function must return a str, not int"


def test_two_definitions_cannot_share_a_name():
    with pytest.raises(ValueError, match="two tools named 'ADD'"):
        run_tool("add", tools=[definition(add), definition(add, "ADD")])


def test_a_built_in_from_the_registry_still_needs_approval(write, work, model):
    model.script = [calls(("write", {"filename": "out.txt", "content": "x"})), Says("Done.")]
    run_tool(write("tool.gpt", "Tools: sys.write\nGo."), tools=gptstudio.registry())
    assert "needs approval" in model.results()[0]
    assert not (work / "out.txt").exists()


def test_the_manuals_examples_run():
    shutil.copytree(resource("examples", "greeting"), "resources/examples/greeting")
    page = (resource().parent / "docs/python-api.md").read_text()
    program = "\n".join(block.partition("```")[0] for block in page.split("```python\n")[1:])
    done = subprocess.run([sys.executable, "-W", "error", "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "Greet ['who']",
        "0 True",
        "Sunny in Oslo",
        '["resources/"]',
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


def test_a_result_has_the_bytes_and_says_when_its_text_lacks_some(write):
    result = run_tool(write("tool.gpt", "#!/bin/sh\nprintf 'Z\\374rich'"))
    assert (result.data, result.output, "not UTF-8" in result.log) == (b"Z\xfcrich", "Z\ufffdrich", True)
