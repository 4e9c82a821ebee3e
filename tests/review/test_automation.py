"""The commands of the workflow that a new registry gets, and of the pre-commit hook."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from gptstudio.library.templates import TEMPLATES, registry_files
from gptstudio.storage.atomic import create_files
from tests.support.git import commit
from tests.support.processes import GPTSTUDIO, gptstudio


@pytest.mark.skipif(os.name == "nt", reason="the workflow runs on Linux")
def test_the_workflow_fails_at_a_breaking_change_and_passes_its_other_steps(work, write, tmp_path):
    create_files(registry_files(work, with_workflow=True) | TEMPLATES["Shell"].files(work, "Greet"))
    write("index.yaml", "tools:\n  greet:\n    reference: ./greet\n")
    write("greet/tool.gpt.tests.yaml", "version: 1\ntests:\n  - name: runs\n")
    commit(work)
    write("index.yaml", "tools:\n  hello:\n    reference: ./greet\n")
    steps = yaml.safe_load((work / ".github/workflows/tools.yaml").read_text())["jobs"]["tools"]["steps"]
    variables = os.environ | {"BASE": "HEAD", "GITHUB_STEP_SUMMARY": str(summary := tmp_path / "summary")}
    lines = [each["run"] for each in steps if each.get("run", "").startswith("gptstudio")]
    scripts = [line.replace("gptstudio", shlex.join(map(str, GPTSTUDIO)), 1) for line in lines]
    codes = [subprocess.run(["sh", "-c", each], env=variables, capture_output=True).returncode for each in scripts]
    assert (codes, "was renamed to 'hello'" in summary.read_text()) == ([0, 1, 0, 0], True)


def test_the_hook_checks_the_whole_registry(write):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    write("index.yaml", "tools:\n  gone:\n    reference: ./gone\n")
    done = gptstudio(*hook["entry"].split()[1:], *hook["args"])
    assert (done.returncode, "missing-tool" in done.stdout) == (1, True)
