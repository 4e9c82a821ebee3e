"""uv and npm run for real, on packages that the tests make, so no network is needed."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from gptstudio.runtime.outcome import Ending
from gptstudio.storage.folders import cache_folder
from tests.support.mcp_blocks import STUB, block
from tests.support.platforms import ON_WINDOWS

GO_TOOL = "#!${GPTSCRIPT_TOOL_DIR}/bin/gptscript-go-tool"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(autouse=True)
def offline(monkeypatch, work):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(work))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("GOPROXY", "off")


def make_wheel(folder, version):
    with zipfile.ZipFile(folder / f"sample-{version}-py3-none-any.whl", "w") as wheel:
        info = f"sample-{version}.dist-info"
        wheel.writestr("sample.py", f"VERSION = {version}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: sample\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_python_packages_are_installed_once_and_again_when_an_include_changes(bench, write, work):
    make_wheel(work, 1)
    make_wheel(work, 2)
    write("requirements.txt", "passed-over")
    write("requirements-gptscript.txt", "sample\n-c ./pins.txt  # shared")
    write("pins.txt", "sample==1")
    tool = "#!/usr/bin/env python3\nimport sample; print(sample.VERSION)"
    first = bench.run(tool)
    assert first.result.splitlines() == ["1"]
    assert "+ sample==1" in first.shown
    assert len(bench.run(tool).calls) == 1
    write("pins.txt", "sample==2")
    assert bench.result(tool) == "2"
    assert len(bench.user.permissions) == 1


def test_an_mcp_server_gets_the_packages_of_its_folder_and_restarts_when_they_change(bench, write, work):
    write("server.py", "import sample, sys\nsys.argv.append(sample.VERSION)\n" + Path(STUB).read_text())
    for version in (1, 2):
        make_wheel(work, version)
        write("requirements.txt", f"sample=={version}")
        assert json.loads(bench.result(block(args=["server.py"]), tool="about"))["argv"] == [version]


def test_a_failed_declined_or_stopped_install_leaves_no_cache(bench, qtbot, work):
    blocks = ("Name: a\n#!python3\nprint()", "!metadata:a:requirements.txt\nno-such-package")
    cache = cache_folder() / "python-1"
    bench.user.agrees = False
    assert bench.error(*blocks) == "not permitted: Install its Python packages?"
    bench.user.agrees = True
    os.mkfifo(stuck := work / "uv.toml")  # uv waits for its settings for ever.
    run = bench.start(*blocks, variables={"UV_CONFIG_FILE": str(stuck)})
    qtbot.waitUntil(lambda: len(run.calls) == 2)
    run.run.stop()
    assert bench.wait(run.run.finished).ending is Ending.STOPPED
    assert list(cache.iterdir()) == []
    stuck.unlink()
    assert bench.error(*blocks) == "Installing Python packages exited with code 1"
    assert list(cache.iterdir()) == []


def test_pips_index_is_used_unless_the_requirements_name_their_own(bench, write, home, work, monkeypatch):
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_FIND_LINKS", str(work / "gone"))
    for version in (1, 2):
        (folder := work / f"index-{version}/sample").mkdir(parents=True)
        make_wheel(folder, version)
        write(folder / "index.html", f'<a href="sample-{version}-py3-none-any.whl">it</a>')
    write(
        home / ("pip/pip.ini" if ON_WINDOWS else ".pip/pip.conf"),
        f"[global]\nindex_url = {(work / 'index-1').as_uri()}",
    )
    tool = "#!python3\nimport sample; print(sample.VERSION)"
    for version, requirements in enumerate(["sample", f"-i {(work / 'index-2').as_uri()}\nsample"], 1):
        write("requirements.txt", requirements)
        assert bench.result(tool) == str(version)


def test_uv_provides_a_version_of_python_that_is_not_on_path(bench, work):
    version = "{}.{}".format(*sys.version_info)
    (work / "python3").symlink_to(os.path.realpath(sys.executable))
    tool = f"#!/usr/bin/env python{version}\nimport sys; print(sys.version)"
    assert bench.result(tool, variables={"PATH": str(work)}).startswith(version)
    assert [each.question for each in bench.user.permissions] == [f"Install its Python {version}?"]
    failed = bench.run("#!/usr/bin/env python3.99\n1")
    assert failed.outcome.message.startswith("Installing Python 3.99 exited")
    assert "No interpreter found for Python 3.99" in failed.shown
    assert "/gone/python3.99 does not exist" in bench.error("#!/gone/python3.99\n1")


@pytest.mark.parametrize("line", ["/usr/bin/env python python", "python python", "/usr/bin/env A=python python python"])
def test_python_falls_back_to_python3(bench, write, work, line):
    write("python3", '#!/bin/sh\necho "three $1"').chmod(0o755)
    assert bench.result(f"#!{line}", variables={"PATH": str(work)}) == "three python"
    write("python", "#!/bin/sh\necho itself").chmod(0o755)
    assert bench.result(variables={"PATH": str(work)}) == "itself"


@needs("npm")
@pytest.mark.parametrize("in_metadata", [False, True])
def test_node_packages(bench, write, work, in_metadata):
    write("lib/package.json", '{"name": "sample", "version": "1.0.0"}')
    write("lib/index.js", "module.exports = 'from node'")
    package = json.dumps({"dependencies": {"sample": f"file:{work / 'lib'}"}})
    blocks = ["Name: a\n#!/usr/bin/env node\nconsole.log(require('sample'))"]
    if in_metadata:
        blocks.append(f"!metadata:a:package.json\n{package}")
    else:
        write("package.json", package)
    assert bench.result(*blocks) == "from node"
    assert len(bench.run(*blocks).calls) == 1
    made = {path.name for path in work.iterdir()} - {"lib", "tool.gpt", "package.json"}
    assert made == (set() if in_metadata else {"node_modules"})


@needs("npm")
def test_a_failed_npm_install_leaves_no_node_modules(bench, write, work):
    write("package.json", json.dumps({"scripts": {"install": "mkdir -p node_modules/half; exit 1"}}))
    assert "Installing Node packages exited" in bench.error("#!node\n1")
    assert not (work / "node_modules").exists()


@needs("go")
def test_a_go_program_is_built_before_each_run(bench, write):
    write("go.mod", "module sample\n\ngo 1.16\n")
    for words in ("one", "two"):
        write("kit/main.go", f'package main\n\nimport "os"\n\nfunc main() {{ os.Stdout.WriteString("{words}") }}\n')
        assert bench.result(GO_TOOL, source="kit/tool.gpt") == words


def test_a_missing_toolchain_is_named(bench, write):
    write("go.mod", "module sample\n")
    assert bench.error(GO_TOOL, variables={"PATH": ""}) == "the program 'go' is not installed, or is not on PATH"
