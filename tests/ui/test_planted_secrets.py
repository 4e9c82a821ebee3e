import json

import pytest

from tests.support.planted import planted
from tests.support.steps import begin_saving


@pytest.mark.parametrize("seed", range(2))
def test_no_planted_secret_reaches_a_file_through_the_window(app, seed, write, work, tmp_path, tmp_path_factory):
    typed, printed, pasted, imported = everything = [planted(seed, prefix) for prefix in ("", "B_", "C_", "D_")]
    header = "".join(f"Param: {name}: x\n" for name in typed.variables)
    body = f"#!/bin/sh\necho \"$GPTSCRIPT_INPUT\"; echo '{json.dumps(printed.variables)[::-1]}' | rev"
    app.open_text(header + body)
    begin_saving(app, **typed.variables)
    app.answer("Save")
    assert (work / "tool.gpt.tests.yaml").read_text().count("{env: ") == len(typed.variables)

    source = tmp_path_factory.mktemp("elsewhere") / ".env"
    source.write_text("".join(f"{name}='{value}'\n" for name, value in imported.variables.items()))
    write("gptstudio.environments.yaml", "version: 1\nenvironments:\n  staging:\n")
    dialog = app.settings("Variables")
    app.click("Import .env…", dialog)
    app.choose_path(source)
    app.says("Imported 11 variables, 11 of them into the keyring.", dialog)
    app.close_settings()

    app.go_to(1)
    app.paste(json.dumps({"mcpServers": {"s": {"command": "x", "env": pasted.variables}}}))
    app.says("Kept out of the file")
    app.until(lambda: [path for path in tmp_path.rglob("*") if path.is_file() and b"${C_DB_PASS}" in path.read_bytes()])
    app.save()
    app.quit()
    assert [each.files_in(tmp_path) for each in everything] == [{}] * 4


def test_a_variable_is_marked_secret_once_its_value_holds_a_password(app):
    app.open_text("#!printenv WHERE")
    app.unfold_options()
    app.add_variable("WHERE", "postgres://app:hunter22@db/shop")
    assert app.run().strip() == "••••••"
