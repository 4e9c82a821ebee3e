"""The standalone app, unpacked from what `make app` left in dist/. Run by `make check-app`."""

import json
import os
import pkgutil
import plistlib
import re
import shutil
import subprocess
import sys

import pytest
from PyInstaller.archive.readers import pkg_archive_contents

import gptstudio
from gptstudio.mcp_server import configuration
from gptstudio.ui.style.theme import DARK, LIGHT
from tests.builds.copies import CHECKOUT, check_commands, check_python_help, check_window
from tests.mcp_server.clients import serving, with_sdk_client
from tests.support.models import Says, calls
from tests.support.processes import eventually
from tests.support.runs import gpt
from tests.support.screen import break_library, needs, output_of

DIST = CHECKOUT / "dist"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="this is about the Linux build")


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    [archive] = DIST.glob(f"gptstudio-{gptstudio.__version__}-*")
    folder = tmp_path_factory.mktemp("app") / "my apps é"
    folder.mkdir()
    if sys.platform == "win32":
        shutil.unpack_archive(archive, folder)
        return folder / "gptstudio/gptstudio.exe", folder / "gptstudio/_internal/gptstudio/resources"
    output_of("tar", "-xf", archive, "-C", folder)
    if sys.platform == "darwin":
        contents = folder / "GPT Studio.app/Contents"
        return contents / "MacOS/gptstudio", contents / "Resources/gptstudio/resources"
    return folder / "gptstudio/gptstudio", folder / "gptstudio/_internal/gptstudio/resources"


@pytest.fixture
def program(copy):
    return copy[0]


def test_commands(copy):
    check_commands(*copy)


def test_it_holds_all_our_modules_and_none_for_development(program):
    held = set(pkg_archive_contents(program))
    ours = {module.name for module in pkgutil.iter_modules([CHECKOUT / "gptstudio/cli"], "gptstudio.cli.")}
    assert ours | {"pygments.lexers.python", "pygments.lexers.ruby", "httpx2", "markdownify"} <= held
    assert held.isdisjoint(["mypy", "pytest", "hypothesis", "PIL"])


def test_it_carries_the_licences_of_what_it_holds(copy):
    text = (copy[1].parents[1] / "LICENCES.txt").read_text("utf-8")
    titles = {title.split()[0].lower() for title in re.findall(r"(?m)^={79}\n(.+)\n={79}$", text)}
    assert {"qt", "python", "pygments", "uv", "pyinstaller", "mcp"} <= titles
    assert titles.isdisjoint(["pytest", "mypy"])
    assert all(words in text for words in ("GNU LESSER GENERAL PUBLIC LICENSE", "PYTHON SOFTWARE FOUNDATION LICENSE"))
    assert sys.platform != "linux" or "libxcb-cursor0, from the system" in text


def test_it_uses_the_network_and_needs_no_python(program, server):
    server.pages["/page"] = "<h1>Title</h1>"
    command = [program, "run", "--yes", "--arg", f"url={server.url}/page", "sys.http.html2text"]
    assert "Title" in output_of(*command, env=os.environ | {"PATH": ""})


def test_it_runs_a_prompt_that_calls_a_tool(program, write, model):
    tool = write("tool.gpt", gpt("Tools: clock\nTell the time.", "Name: clock\n#!sys.echo\nnoon"))
    model.script += [calls(("clock", {})), Says("It is noon.")]
    assert (output_of(program, "run", tool), model.results()) == ("It is noon.", ["noon"])


def test_it_answers_an_sdk(program, write):
    script = """#!python3
import os, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
print(opener.open(os.environ["GPTSCRIPT_URL"] + "/run", b'{"file": "inner.gpt"}').read().decode())"""
    inner = write("inner.gpt", "#!/bin/sh\nprintf nested")
    assert '"content":"nested"' in output_of(program, "run", "--chdir", inner.parent, write("tool.gpt", script))


def test_it_serves_mcp_as_its_copied_configuration_says(copy, monkeypatch):
    program, resources = copy
    with monkeypatch.context() as frozen:
        frozen.setattr(configuration, "BUNDLE", resources)
        frozen.setattr(sys, "executable", str(program.with_stem("gptstudio-window")))
        choice = configuration.Choice([resources / "examples"])
        [server] = json.loads(configuration.client_configuration(choice))["mcpServers"].values()
    greeting = with_sdk_client(server, lambda client: client.call_tool("Greet", {"who": "you"}))
    assert "Hello, you." in greeting.content[0].text
    with serving(resources / "examples", program=[program]) as client:
        assert "Countdown" in client.names()
        assert "whole number" in client.error("Countdown", steps="many")


@pytest.mark.parametrize("own", [{}, {"LD_LIBRARY_PATH": "/my/libraries", "QT_PLUGIN_PATH": "/my/plugins"}])
def test_a_tool_gets_the_users_own_environment(program, write, monkeypatch, own):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    given = os.environ | own
    tool = write("tool.gpt", "#!/usr/bin/env python3\nimport json, os\nprint(json.dumps(dict(os.environ)))")
    frozen = json.loads(output_of(program, "run", tool, env=given))
    plain = json.loads(output_of(sys.executable, "-m", "gptstudio", "run", tool, env=given))
    assert own.items() <= frozen.items()
    assert {name for name, _ in frozen.items() ^ plain.items() if not name.startswith("GPTSCRIPT_")} == set()


@pytest.mark.skipif(sys.platform != "darwin", reason="this is about the macOS bundle")
def test_the_bundle_declares_its_document_type(program):
    about = plistlib.loads((program.parents[1] / "Info.plist").read_bytes())
    [kind] = about["UTImportedTypeDeclarations"]
    assert kind["UTTypeTagSpecification"]["public.filename-extension"] == ["gpt"]
    assert about["CFBundleDocumentTypes"][0]["LSItemContentTypes"] == [kind["UTTypeIdentifier"]]
    assert program.with_name(about["CFBundleExecutable"]).exists()


@on_linux
def test_window(screen, copy, home):
    check_window(screen, *copy, home)


@on_linux
def test_python_is_checked_and_followed(screen, copy):
    check_python_help(screen, copy[0])


@on_linux
def test_a_body_is_coloured(screen, program, write):
    screen.start(program, write("tool.gpt", "#!/usr/bin/env ruby\n" + "puts 'IIIIIIIIIIHHHHHHHHHH||||||||||'\n" * 20))
    screen.window("/tool.gpt")
    assert eventually(lambda: screen.pixels_of(LIGHT.green, (300, 100, 900, 450)) > 200)


@on_linux
def test_it_takes_a_gtk_desktops_dark_theme_and_file_dialog(screen, program):
    desktop = {"XDG_CURRENT_DESKTOP": "GNOME", "GTK_THEME": "Adwaita:dark", "QT_PLUGIN_PATH": "/another/qt"}
    no_services = {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "memory", "NO_AT_BRIDGE": "1"}
    screen.start(program, env=os.environ | desktop | no_services)
    window = screen.window("^GPT Studio$")
    assert eventually(lambda: screen.pixels_of(DARK.surface) > 100_000)
    screen.press(window, "ctrl+o")
    assert "_GTK_THEME_VARIANT" in output_of("xprop", "-id", screen.window("^Open$"))


@on_linux
@needs("gnome-keyring-daemon")
def test_it_keeps_a_credential_in_the_keyring(program, write, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    (tmp_path / "run").mkdir(0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    new_token = """Name: key\n#!/bin/sh\necho '{"env": {"TOKEN": "token-'$$'"}}'"""
    tool = write("tool.gpt", gpt('Credential: key as acme\n#!/bin/sh\necho "$TOKEN"', new_token))
    twice = """
        printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
        until dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets
        do sleep 0.05; done
        "$@"; "$@"; kill $!
    """
    first, second = output_of("dbus-run-session", "--", "sh", "-c", twice, "sh", program, "run", tool).split()
    assert (first[:6], first) == ("token-", second)


@on_linux
@pytest.mark.parametrize(
    ("library", "words"),
    [("libunused.so", "cannot be reached"), ("libEGL.so.1", "libq.so.9"), ("libxkbcommon-x11.so.0", "libq.so.9")],
)
def test_no_display_or_a_missing_library_is_a_sentence(program, home, work, library, words):
    break_library(library, work)
    variables = {"HOME": home, "TMPDIR": work, "DISPLAY": "nonsense", "LD_LIBRARY_PATH": work}
    done = subprocess.run([program], env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (2, 1, True)


@on_linux
def test_qt_is_trimmed_and_what_is_left_can_load(program):
    inside = program.with_name("_internal")
    libraries = {path.name.partition(".")[0] for path in inside.rglob("libQt6*")}
    wanted = ("Core", "DBus", "Gui", "Svg", "WaylandClient", "Widgets", "XcbQpa")
    assert libraries == {f"libQt6{name}" for name in wanted}
    assert list(inside.rglob("libqxdgdesktopportal.so"))
    assert "not found" not in output_of("ldd", *inside.glob("PySide6/Qt/plugins/*/*.so"))


@on_linux
@needs("dpkg-shlibdeps")
def test_the_deb_holds_a_working_app_and_its_launcher(work):
    [package] = DIST.glob(f"gptstudio_{gptstudio.__version__}_*.deb")
    output_of("dpkg-deb", "--extract", package, work)
    entry = work / "usr/share/applications/gptstudio.desktop"
    assert output_of("desktop-file-validate", entry) == ""
    assert "\nExec=/opt/gptstudio/gptstudio-window %F\n" in entry.read_text()
    assert (work / "opt/gptstudio/gptstudio-window").exists()
    check_commands(work / "opt/gptstudio/gptstudio", work / "opt/gptstudio/_internal/gptstudio/resources")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert {"libegl1", "python3", "ca-certificates"} <= {each.split()[0] for each in depends.split(",")}
    assert "gtk" not in depends
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (work / "usr/share/doc/gptstudio/copyright").read_text()
