import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from gptstudio.library.examples import EXAMPLES
from tests.support.models import Says, calls
from tests.support.processes import GPTSTUDIO, eventually, gptstudio
from tests.support.runs import gpt

EXAMPLE_TESTS = sum(path.read_text("utf-8").count("\n  - name: ") for path in EXAMPLES.rglob("*.tests.yaml"))
EXAMPLE_TESTS += sum(path.read_text("utf-8").count("\n") - 2 for path in EXAMPLES.rglob("*.csv"))  # A test is its rows.


@pytest.fixture
def judge(write):
    """Run one test of one tool."""

    def judge(tool, members, *options):
        write("tool.gpt", tool)
        write("tool.gpt.tests.yaml", f"version: 1\ntests:\n- {{name: it, {members}}}\n")
        return gptstudio("test", ".", *options)

    return judge


def test_the_examples_pass():
    done = gptstudio("test", EXAMPLES)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, f"{EXAMPLE_TESTS} passed")
    assert "] Countdown: says its message at the end … passed (" in done.stdout


def test_a_junit_class_is_the_tools_file_in_the_packages_of_its_folders(write, work):
    for name in ("tool.gpt", "kit/v1.2/mail.gpt"):
        write(name, "#!sys.echo\nHi")
        write(f"{name}.tests.yaml", "version: 1\ntests:\n- name: it\n")
    gptstudio("test", ".", "--junit", "junit.xml")
    cases = ElementTree.parse(work / "junit.xml").findall(".//testcase")
    assert {case.get("classname"): case.get("file") for case in cases} == {
        "tool_gpt": "tool.gpt.tests.yaml",
        "kit.v1_2.mail_gpt": "kit/v1.2/mail.gpt.tests.yaml",
    }


def test_a_changed_example_fails_with_a_diff_and_a_report(work):
    tool = shutil.copytree(EXAMPLES, work / "copy") / "greeting" / "tool.gpt"
    tool.write_text(tool.read_text().replace('"-" *', '"=" *'))
    done = gptstudio("test", "copy", "--junit", "reports/junit.xml")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, f"1 failed, {EXAMPLE_TESTS - 1} passed")
    assert f"{tool.relative_to(work)}.tests.yaml:13: the output differs" in done.stdout
    assert "    -+----+\n    ++====+\n     | Hi |\n" in done.stdout
    report = ElementTree.parse(work / "reports/junit.xml").getroot()
    (failed,) = report.findall(".//testcase[failure]")
    assert int(report.get("tests")) == len(report.findall(".//testcase")) == EXAMPLE_TESTS
    assert report.get("failures") == "1"
    assert (failed.get("name"), failed.get("line")) == ("Frame: fits the frame to the text", "13")
    assert "++====+" in failed[0].text


def test_it_fails_where_it_finds_no_test(write):
    write("a/tool.gpt", "#!sys.echo\nhi")
    write("b/tool.gpt.tests.yaml", "version: 1\ntests: []")
    for paths in (["a"], ["a/tool.gpt"], ["b"], ["a", "b"], [EXAMPLES, "missing"]):
        done = gptstudio("test", *paths)
        assert (done.returncode, done.stdout, str(paths[-1]) in done.stderr) == (2, "", True)


@pytest.mark.parametrize(
    ("script", "members", "said"),
    [
        ("echo a", "expect: {output: a}", "-a\n    \\ No newline at the end\n    +a"),
        ("echo 'a '", 'expect: {output: "a\\n"}', "+a \n    \\ Ends in a space"),
        ("printf '\\033[1ma'", "expect: {output: a}", "+\\x1b[1ma"),
        ("echo a; echo b >&2", "expect: {contains: [a, b]}", "the output lacks 'b'"),
        ("echo ab", "expect: {matches: ^b}", "nothing in the output matches '^b'"),
        ("echo why >&2; exit 3", "", "+exit 3\n\n    Standard error:\n      why"),
        (f"echo {'a' * 90}!", "expect: {matches: ^(a|aa)+$}", "was given up after 5 s"),
        ("echo $TOKEN", "variables: {TOKEN: {env: HOME}}, expect: {contains: '?'}", "+••••••"),
        ("true", "expect: {exit: 1}", "the exit code is 0, not 1"),
        ("sleep 60", "timeout: 0.2, expect: {exit: 124}", "stopped at the time limit of 0.2 s"),
        ("true", "tool: gone, expect: {exit: 2}", "there is no tool 'gone'"),
        ("true", "arguments: {other: x}", "has no parameter 'other'"),
        ("true", "arguments: {key: {env: NOT_SET}}", "it needs the secret NOT_SET"),
        ("seq 300000", 'expect: {output: "1\\n2\\n"}', "+200\n    @@ and more @@"),
        ("yes | head -c 70000000", "expect: {contains: y}", "larger than the limit of 64 MiB"),
    ],
)
def test_each_kind_of_failure_is_explained(judge, work, script, members, said):
    done = judge(f"Param: key: x\n#!/bin/sh\n{script}", members, "--junit", "junit.xml")
    assert (done.returncode, said in done.stdout) == (1, True), done.stdout
    assert ElementTree.parse(work / "junit.xml").find(".//failure") is not None


def test_a_secret_comes_from_the_environment_and_is_never_printed(judge, monkeypatch, work):
    monkeypatch.setenv("MY_KEY", "very-secret")
    tool = 'Param: key: x\n#!/bin/sh\necho "${#KEY} $KEY"; echo "$KEY" >&2'
    assert judge(tool, 'arguments: {key: {env: MY_KEY}}, expect: {output: "11 ••••••\\n"}').returncode == 0
    done = judge(tool, "arguments: {key: {env: MY_KEY}}, expect: {output: x}", "--junit", "junit.xml")
    assert "+11 ••••••" in done.stdout
    assert "very-secret" not in done.stdout + done.stderr + (work / "junit.xml").read_text()


def test_each_test_has_its_tools_folder_and_an_empty_workspace(write):
    write("deep/tool.gpt", gpt('#!/bin/sh\nls; ls "$GPTSCRIPT_WORKSPACE_DIR"; touch "$GPTSCRIPT_WORKSPACE_DIR/x"'))
    write("deep/data/file")
    entries = '- {name: a, expect: {contains: tool.gpt}}\n- {name: b, folder: data, expect: {output: "file\\n"}}'
    write("deep/tool.gpt.tests.yaml", f"\ufeffversion: 1\ntests:\n{entries}".replace("\n", "\r\n"))
    write("registry/index.yaml", "tools:\n  far:\n    reference: ../deep")
    for paths in (["registry/index.yaml"], ["deep/tool.gpt", "deep/tool.gpt.tests.yaml", "."]):
        assert gptstudio("test", *paths).stdout.endswith("\n2 passed\n")


def test_a_broken_misnamed_or_orphaned_file_fails_and_the_rest_still_run(judge, write):
    write("a.gpt.tests.yaml", "version: 1\ntests:\n- nmae: x")
    write("b.gpt.test.yml")
    write("c.gpt.tests.yaml", "version: 1\ntests:\n- name: x")
    done = judge("#!sys.echo\nhi", "expect: {output: hi}")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "3 failed, 1 passed")
    for said in ("a.gpt.tests.yaml:3: 'nmae' means nothing", "b.gpt.test.yml:1: a file of tests is named", "no such"):
        assert said in done.stdout


def test_a_prompt_is_judged_by_its_result_and_not_by_what_it_says_on_the_way(judge, model):
    model.script += [calls(("day", {}), text="Let me look."), Says("Monday")]
    done = judge(gpt("Tools: day\nWhat day is it?", "Name: day\n#!sys.echo\nMonday"), "expect: {output: Monday}")
    assert done.returncode == 0, done.stdout


def test_ctrl_c_ends_the_tool_and_is_no_pass(write, work):
    write("tool.gpt", "#!/bin/sh\ntouch begun; sleep 60")
    write("tool.gpt.tests.yaml", "version: 1\ntests: [{name: a}, {name: b}]")
    with subprocess.Popen([*GPTSTUDIO, "test", "."], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.read(7) == "[1/2] a"
        assert eventually((work / "begun").exists)
        process.send_signal(signal.SIGINT)
        assert (process.stdout.read().splitlines()[-1], process.wait(20)) == ("Stopped: 2 failed", 130)
