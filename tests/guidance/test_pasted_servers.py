import json

import pytest

from gptstudio.formats.edits import apply_edits
from gptstudio.formats.spans import Span
from gptstudio.guidance.pasted_servers import pasted_servers
from gptstudio.kinds.mcp.block import read_server
from gptstudio.language.parser import parse

KEY = "k9Xq2LmZ7pRt4VbN8s"
UUID = "12345678-abcd-abcd-abcd-abcdefabcdef"
ONE = '{"mcpServers": {"my server": {"url": "http://127.0.0.1/mcp"}}}'
BODY = '#!mcp\n{\n  "url": "http://127.0.0.1/mcp"\n}\n'
BLOCK = f"Name: my-server\n\n{BODY}"


def paste(text, into="|", taken=()):
    """`into` has a bar at the cursor, or at each end of the selection."""
    document = parse(into.replace("|", ""))
    start = into.index("|")
    made = pasted_servers(text, document, Span(start, max(start, into.rindex("|") - 1)), taken)
    return made and (apply_edits(document.text, made.edits), made)


@pytest.mark.parametrize(
    ("into", "after"),
    [
        ("|", BLOCK),
        ("|Name: old\nHi.|", BLOCK),
        ("Name: a\nHi.|", f"Name: a\nHi.\n\n---\n{BLOCK}"),
        ("Na|me: a\nHi.\n---\nName: b\nHo.\n", f"Name: a\nHi.\n\n---\n{BLOCK}---\nName: b\nHo.\n"),
        ("Name: a\nHi.\n---\n|", f"Name: a\nHi.\n\n---\n{BLOCK}"),
        ("Name: a\n#!mcp\n|", f"Name: a\n{BODY}"),
        ("Name: My-Server\nHi.|", f"Name: My-Server\nHi.\n\n---\nName: my-server-2\n\n{BODY}"),
    ],
)
def test_the_blocks_follow_the_tool_at_the_cursor(into, after):
    assert paste(ONE, into)[0] == after


@pytest.mark.parametrize(
    "text",
    [f"\ufeff{ONE}\r\n", f"{ONE[1:-1]},", ONE.replace("}}}", ", // ours\n},}}"), ONE.replace("url", "serverUrl")],
)
def test_it_is_read_as_people_copy_it(text):
    assert paste(text)[0] == BLOCK


@pytest.mark.parametrize(
    "text", ['say "mcpServers"', '["mcpServers"]', '{"mcpServers": {"a": 1}}', '{"mcpServers": {}}']
)
def test_other_text_is_left_to_the_editor(text):
    assert paste(text) is None


def test_so_is_what_goes_into_a_script():
    assert paste(ONE, "#!/usr/bin/env python3\nsettings = |\nprint(settings)") is None


@pytest.mark.parametrize(
    ("server", "secrets"),
    [
        (
            {"command": "x", "env": {"API_TOKEN": "short", "OTHER": KEY, "LEVEL": "debug"}},
            {"API_TOKEN": "short", "OTHER": KEY},
        ),
        ({"command": "x", "env": {"TAKEN_SECRET": "a"}}, {"TAKEN_SECRET_2": "a"}),
        ({"command": "x", "args": ["--api-key", "a", "--token=b", "--port", "80"]}, {"S_API_KEY": "a", "S_TOKEN": "b"}),
        ({"command": "x", "args": ["-e", "DB_PASSWORD=a", UUID]}, {"S_DB_PASSWORD": "a", "S_KEY": UUID}),
        ({"command": "x", "env": {"MYSQL_PASS": "a"}, "args": ["--pass", "b"]}, {"MYSQL_PASS": "a", "S_PASS": "b"}),
        ({"command": "x", "env": {"DB": "Server=db;Password=a b;Port=1"}}, {"S_PASSWORD": "a b"}),
        ({"command": "x", "args": ["jdbc:mysql://db/shop?password=a&ssl=true"]}, {"S_PASSWORD": "a"}),
        ({"command": "x", "args": ["me:a@tcp(db)/shop", "-p", "b", "-p", "80:80"]}, {"S_PASSWORD": "a", "S_P": "b"}),
        ({"command": "x --header Authorization: Bearer a"}, {"S_TOKEN": "a"}),
        ({"command": "x", "args": ["--header", "Authorization: Bearer a"]}, {"S_AUTHORIZATION": "a"}),
        ({"command": "x", "args": ["postgresql://me:p@ss@localhost/db"]}, {"S_PASSWORD": "p@ss"}),
        ({"command": "x", "args": ["-y", "@modelcontextprotocol/server-x", "/MyVeryOwnFolderName", "C:\\Data"]}, {}),
        ({"url": f"https://example.com/s/{KEY}/mcp?api_key=a&b=1"}, {"S_KEY": KEY, "S_API_KEY": "a"}),
        (
            {"url": "https://example.com", "headers": {"Authorization": "Bearer a", "X-API-Key": "b", "Accept": "c"}},
            {"S_AUTHORIZATION": "a", "S_X_API_KEY": "b"},
        ),
    ],
)
def test_each_secret_becomes_a_variable_that_gives_the_same_settings(server, secrets):
    text, made = paste(json.dumps({"mcpServers": {"s": server}}), taken=["TAKEN_SECRET"])
    settings, original = (read_server(parse(each).tools[0].body) for each in (text, f"#!mcp\n{json.dumps(server)}"))
    assert (made.secrets, set(settings.variables)) == (secrets, set(secrets))
    assert settings.expanded(secrets) == original


def test_placeholders_others_variables_and_others_keys():
    env = {"A_TOKEN": "<YOUR_TOKEN>", "B_TOKEN": "${env:MINE}", "PORT": 80}
    text, made = paste(json.dumps({"mcpServers": {"s": {"command": "x", "env": env, "oauth": {"clientSecret": KEY}}}}))
    assert dict(read_server(parse(text).tools[0].body).env) == {
        "A_TOKEN": "${A_TOKEN}",
        "B_TOKEN": "${MINE}",
        "PORT": "80",
    }
    assert (made.secrets, made.left_out, KEY in text) == ({"A_TOKEN": ""}, ["oauth"], False)


def test_the_servers_of_vs_code_are_pasted_with_the_keys_that_limit_them():
    server = {"type": "stdio", "command": "x", "cwd": "sub", "disabledTools": ["wipe"], "timeout": 5}
    text, made = paste(f"/* ours */ {json.dumps({'servers': {'a': server}})}")
    settings = read_server(parse(text).tools[0].body)
    assert (settings.folder, settings.tools.disabled, settings.timeout, made.left_out) == ("sub", {"wipe"}, 5, [])


def test_servers_of_another_kind_are_pasted_as_they_are():
    assert paste('{"servers": {"db": {"host": "a"}}}') is None
