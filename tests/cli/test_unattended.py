"""What a run with nobody to ask may do, and what it leaves the user with."""

from pathlib import Path

import pytest

from gptstudio.storage.folders import downloads_folder
from tests.mcp_server.clients import serving
from tests.support.apis import Reply, document
from tests.support.models import Says, calls
from tests.support.processes import gptstudio
from tests.support.runs import gpt

PDF = b"%PDF-1.7\0\xff"
FAILING = "#!/bin/sh\necho 'Error: bad token'; exit 1"
SHOUT = 'Name: shout\nParam: output: The result\n#!/bin/sh\necho "$OUTPUT" | tr a-z A-Z'


@pytest.fixture
def shop(write, api):
    paths = {"/orders": {"get": {"operationId": "list"}, "delete": {"operationId": "wipe"}}}
    return write("shop.json", document(paths, servers=[{"url": api.url}]))


@pytest.mark.parametrize(
    ("option", "is_fetched", "is_written"),
    [("--allow-actions", False, False), ("--allow-install", True, False), ("--yes", True, True)],
)
def test_installing_and_acting_are_granted_apart(write, work, server, model, option, is_fetched, is_written):
    server.pages["/day.gpt"] = "#!sys.echo\nMonday"
    model.script = [calls(("write", {"filename": "out.txt", "content": "x"})), Says("Done.")]
    done = gptstudio("run", option, write("tool.gpt", f"Context: {server.url}/day.gpt\nTools: sys.write\nGo."))
    assert (done.returncode == 0, (work / "out.txt").exists()) == (is_fetched, is_written)
    assert is_written or ("--allow-actions" if is_fetched else "--allow-install") in done.stderr
    model.script.clear()


def test_a_served_operation_carries_hints_and_one_that_changes_something_needs_approval(shop, api):
    with serving(shop) as client:
        hints = {each["name"]: each["annotations"] for each in client.ask("tools/list")["tools"]}
        assert (hints["list"], hints["wipe"]["destructiveHint"]) == ({"readOnlyHint": True}, True)
        assert client.result("list") == "fine"
        assert "--allow-actions" in client.error("wipe")
    assert [each.method for each in api.sent] == ["GET"]
    with serving("--allow-actions", shop) as client:
        assert client.result("wipe") == "fine"


@pytest.mark.parametrize("tool", ["list from shop.json", "sys.download"])
def test_a_saved_file_outlives_the_command(shop, api, tool):
    api.replies["/orders"] = Reply(PDF, headers={"Content-Type": "application/pdf"})
    arguments = ["--arg", f"url={api.url}/orders"] if tool == "sys.download" else []
    saved = Path(gptstudio("run", *arguments, tool).stdout.strip().removeprefix("application/pdf: "))
    assert (saved.parent, saved.read_bytes()) == (downloads_folder(), PDF)


def test_the_message_of_a_failing_tool_comes_through_its_output_filter_unfiltered(bench, model):
    tool = f"Name: post\nOutput Filter: shout\n{FAILING}"
    run = bench.run(tool, SHOUT)
    assert (run.result, run.outcome.exit_code) == ("Error: bad token\n", 1)
    model.script = [calls(("post", {})), Says("Done.")]
    bench.result(gpt("Tools: post\nGo.", tool, SHOUT))
    assert model.results()[0].count("Error: bad token") == 1


@pytest.mark.parametrize("role", ["Context", "Input Filter", "Output Filter"])
def test_what_a_failing_helper_has_printed_is_in_the_error(bench, role):
    assert bench.error(f"{role}: helper\n#!sys.echo\nhi", f"Name: helper\n{FAILING}").endswith("\nError: bad token")
