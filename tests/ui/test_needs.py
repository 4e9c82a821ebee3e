import json

import pytest

from tests.support.processes import EXE
from tests.support.runs import gpt
from tests.support.widgets import named

FORM = {"promptInfo": {"fields": [{"name": "Site key", "env": "SITE_KEY"}]}}
HEADING = "This tool still needs"


@pytest.fixture
def site(write):
    """A tool with a declared credential."""
    return write(
        "site.gpt",
        gpt(
            'Name: site\nCredential: form as site\n#!/bin/sh\ntouch ran; test "$SITE_KEY" = typed-key && echo let in',
            f"Name: form\nTools: ./helper\n#!sys.call ./helper\n{json.dumps(FORM)}",
        ),
    )


def lacks_nothing(app):
    app.until(lambda: not named(app.window, HEADING))


def test_the_list_leads_from_packages_through_a_credential_to_a_result(app, site, write, work, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    write("requirements.txt", "--no-index")
    site.write_text("Context: facts\n" + site.read_text() + "---\nName: facts\n#!python3\npass")
    app.open(site)
    app.click("Install: Python packages of work")
    app.answer("Install")
    app.until(lambda: not app.is_saying("Python packages of work"))
    app.click("Set Up: The credential “site”")
    app.fill(app.field("Site key", app.dialog()), "typed-key")
    app.answer("OK")
    lacks_nothing(app)
    assert not (work / "ran").exists()
    assert "let in" in app.run()


def test_browsing_leaves_the_keyring_alone_until_the_user_says(app, site, secrets_store, monkeypatch):
    stored = json.dumps({"version": 1, "value": {"env": {"SITE_KEY": "typed-key"}}})
    reads = []
    monkeypatch.setattr(secrets_store, "get_password", lambda _, name: reads.append(name) or stored)
    app.open(site)
    app.click("Only tools that are ready")
    app.says("Showing only what is ready: 0 tools.")
    look = app.button("Look There: The keyring may hold what is missing.")
    assert reads == []
    app.click(look)
    lacks_nothing(app)
    app.says("Showing only what is ready: 2 tools.")


def test_a_missing_program_is_explained_and_seen_once_it_is_there(app, write, work, monkeypatch):
    monkeypatch.setenv("PATH", str(work))
    app.open_text("#!/usr/bin/env node\n1")
    app.click("How: The program node")
    app.says("Install Node.js from nodejs.org")
    write(f"node{EXE}", "#!/bin/sh").chmod(0o755)
    app.press("F5")
    lacks_nothing(app)


def test_the_buttons_open_the_place_for_a_setting_and_the_line_of_a_fault(app, write):
    meta = '!metadata:p:providerMeta\n{"envVars": [{"name": "P_KEY"}]}'
    write("provider.gpt", gpt("Name: p\nModel Provider: true\n#!sys.daemon /bin/sh", meta))
    far = write("far.gpt", "Name: far\nTools: lost\nHello")
    tool = write("tool.gpt", "Model: small from ./provider.gpt\nTools: ./far.gpt\nHello")
    app.open(tool)
    app.click(app.button("Show: work/far.gpt:2: there is no tool or file named 'lost'"))
    assert (app.path, app.line) == (far, 2)
    app.open(tool)
    app.says("P_KEY", app.form)
    assert not named(app.form, "Set: A value for P_KEY"), "it has been read"
    app.click(HEADING)
    app.click("Set: A value for P_KEY")
    app.until(app.field("P_KEY").hasFocus)


def test_a_long_list_is_folded_and_follows_the_text(app):
    app.open_text("Tools: " + ", ".join(f"github.com/acme/r{number}" for number in range(7)))
    app.click("3 more")
    app.says("github.com/acme/r6")
    app.paste_over(app.editor, "#!sys.echo")
    lacks_nothing(app)


def test_a_local_copy_meets_a_remote_need_and_f12_goes_there(app, write, work):
    copy = write("copy/tool.gpt", "#!sys.echo\nhere")
    app.open_text("Context: github.com/acme/shelf\n#!sys.echo")
    app.button("Fetch: github.com/acme/shelf")
    app.settings("Registries")
    app.fill("Repository", "acme/shelf")
    app.click("Choose Its Folder…")
    app.says("'acme/shelf' is not a repository")
    app.fill("Repository", "git@github.com:acme/shelf.git")
    app.click("Choose Its Folder…")
    app.choose_path(work / "copy")
    app.button("Remove github.com/acme/shelf")
    app.close_settings()
    lacks_nothing(app)
    app.focus(app.editor)
    app.press("Ctrl+Home", "End", "F12")
    app.expect(lambda: app.path, copy)


def test_the_tree_can_show_only_the_tools_that_are_ready(app, write, work):
    write("mixed.gpt", gpt("Name: lacking\n#!gone", "Name: ready\n#!/bin/sh"))
    write("deep/prompt.gpt", gpt("Hello", "Name: rules\nType: context\n#!sys.echo"))
    write("broken.gpt", "Chat: perhaps")
    app.open(work)
    app.menu("View", "Only Tools That Are Ready")
    app.says("Showing only what is ready: 1 tool.")
    assert (app.labels("work"), app.labels("work", "mixed.gpt")) == (["mixed.gpt"], ["ready"])
    assert app.command("View", "Only Tools That Are Ready").isChecked()
    app.click("Only tools that are ready")
    assert app.labels("work") == ["deep", "broken.gpt", "mixed.gpt"]
    assert not app.command("View", "Only Tools That Are Ready").isChecked()


def test_a_validation_tools_log_does_not_crowd_the_form(app, site, write):
    write("judge.gpt", """#!/bin/sh\nseq -s ', ' 200 >&2; echo '{"error": "wrong key"}'""")
    site.write_text(site.read_text().replace('{"promptInfo"', '{"validationTool": "./judge.gpt", "promptInfo"'))
    app.open(site)
    app.click("Set Up: The credential “site”")
    app.fill(app.field("Site key", app.dialog()), "typed-key")
    app.answer("OK")
    assert app.says("Wrong key") == "Wrong key\nThe console has the rest."
    app.answer("Cancel")


def test_setting_up_is_no_run_of_the_tool_and_says_what_it_has_stored(app, site):
    app.open(site)
    app.click("Set Up: The credential “site”")
    app.fill(app.field("Site key", app.dialog()), "typed-key")
    app.answer("OK")
    assert "Stored SITE_KEY as 'site'." in app.finish()
    assert (app.runs[0].text(0), app.status.partition(" · ")[0]) == ("site · set-up", "done")
