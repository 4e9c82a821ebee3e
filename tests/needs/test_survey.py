import json
import sys

import pytest

from gptstudio.config.credential import Credential
from gptstudio.config.providers import ProviderId
from gptstudio.config.registries import Variable
from gptstudio.language.parser import parse
from gptstudio.library.tool_ref import ToolRef
from gptstudio.needs.survey import Survey, fixing
from gptstudio.runtime.request import RunRequest
from gptstudio.storage.folders import cache_folder
from gptstudio.storage.vault import NoPromptVault, Vault
from tests.support.runs import gpt

FORM = {"promptInfo": {"fields": [{"name": "Key", "env": "SITE_KEY"}]}, "validationTool": "./judge.gpt"}
DECLARED = gpt(
    "Name: site credential\nType: credential\nShare Credential: form as site",
    f"Name: form\nTools: github.com/acme/helper\n#!sys.call github.com/acme/helper\n{json.dumps(FORM)}",
)
PROVIDER = gpt(
    "Name: p\nModel Provider: true\nCredential: old\n#!sys.daemon /bin/sh",
    "Name: old\n#!never-run",
    '!metadata:p:providerMeta\n{"envVars": [{"name": "P_KEY"}], "optionalEnvVars": [{"name": "P_MORE"}]}',
)


@pytest.fixture
def survey(bench, write, work):
    def survey(*blocks, vault=None, source="tool.gpt", **request):
        if blocks:
            write(source, gpt(*blocks))
        config = bench.engine.config
        return bench.wait(Survey(config, vault or config.vault).of_tool(RunRequest(ToolRef(source), work, **request)))

    return survey


def lacks(report):
    assert report.problems == []
    return [f"{need.kind} {need.name}" for need in report.missing]


@pytest.mark.parametrize(
    ("body", "missing"),
    [
        ("#!/usr/bin/env A=b gone --flag", ["program gone"]),
        ("#!sys.daemon (path=/up) gone", ["program gone"]),
        ("#!${GPTSCRIPT_TOOL_DIR}/tool.gpt", ["program WORK/tool.gpt"]),
        ("#!${UNSET_BIN} ${UNSET_OPTION}", ["variable UNSET_BIN"]),
        ("Param: program: x\n#!${PROGRAM}", []),
        ("#!$(which gone)", []),
        ("#!https://${UNSET_HOST}/find?q=${UNSET_QUERY}", ["variable UNSET_HOST"]),
        ("#!/usr/bin/env python3.99\n1", ["program python3.99"]),
        ("Model: claude-x\nHello", ["model claude-x"]),
        ("Model: x from http://127.0.0.1:9\nHello", []),
        ("Model: x from github.com/acme/provider\nHello", ["remote github.com/acme/provider"]),
        ("Model: x from ./provider.gpt\nHello", ["variable P_KEY"]),
        ("Credential: sys.model.provider.credential\n#!/bin/sh", ["model MODEL"]),
        (
            "Tools: github.com/a/b/c, github.com/a/b/d, http://a.invalid",
            ["remote github.com/a/b", "remote http://a.invalid"],
        ),
    ],
)
def test_what_each_kind_of_body_needs(survey, bench, write, work, body, missing):
    write("provider.gpt", PROVIDER)
    model = bench.engine.config.models.default_model()
    expected = [each.replace("WORK", str(work)).replace("MODEL", model) for each in missing]
    assert lacks(survey(f"Name: a\n{body}")) == expected
    assert not cache_folder().exists()


def test_the_model_that_is_chosen_for_a_run_is_the_one_needed(survey):
    assert lacks(survey("Model: claude-x\nHello", model="x from http://127.0.0.1:9")) == []


def test_needs_are_found_through_rings_and_past_faults_and_each_is_told_once(survey, write):
    write("far.gpt", gpt("Share Tools: ./tool.gpt, near, ./lost.gpt", "Name: near\n#!gone"))
    report = survey("Name: a\nShare Tools: ./far.gpt, b", "Name: b\n#!gone")
    assert [need.name for need in report.missing] == ["gone"]
    assert [str(problem) for problem in report.problems] == ["far.gpt:1: there is no tool or file named './lost.gpt'"]
    assert "before itself" in survey("Name: a\nContext: a\n#!/bin/sh").problems[0].cause


def test_packages_need_their_toolchain_until_they_are_installed(survey, write):
    write("kit/package.json", "{}")
    write("kit/go.mod", "module kit")
    write("kit/requirements.txt", "git+https://example.invalid/sample")
    blocks = "Tools: n, g, p", "Name: n\n#!node", "Name: g\n#!${GPTSCRIPT_TOOL_DIR}/bin/gptscript-go-tool"
    report = survey(*blocks, "Name: p\n#!python3", source="kit/tool.gpt", variables={"PATH": ""})
    assert lacks(report) == [
        *(f"program {name}" for name in ("node", "npm", "go", "python3", "git")),
        *(f"packages {name} of kit" for name in ("Node packages", "Go program", "Python packages")),
    ]


def test_fixing_installs_the_packages_of_a_referenced_tool_and_runs_no_tool(survey, bench, write, work):
    write("kit/requirements.txt", "--no-index")
    write("kit/tool.gpt", "#!python3\nopen('ran', 'w')")
    [need] = survey("Context: kit\n#!/bin/sh\ntouch ran").missing
    bench.result(action=fixing(need))
    assert survey().is_ready
    assert not (work / "ran").exists()


def test_fixing_fetches_a_remote_and_what_it_needs_comes_to_light(survey, bench, write, server):
    server.pages["/judge.gpt"] = "#!gone"
    write("credential.gpt", DECLARED.replace("./judge.gpt", f"{server.url}/judge.gpt"))
    need = survey("Credential: ./credential.gpt\n#!/bin/sh").missing[0]
    assert server.received == []
    bench.result(action=fixing(need))
    assert lacks(survey()) == ["program gone", "credential site"]


@pytest.mark.parametrize("source", ["tool.gpt", "credential.gpt", "form from credential.gpt"])
def test_a_declared_credential_needs_its_judge_until_it_is_stored_and_never_its_helper(survey, bench, write, source):
    write("credential.gpt", DECLARED)
    write("tool.gpt", "Credential: ./credential.gpt\n#!/bin/sh")
    write("judge.gpt", "#!gone")
    assert lacks(survey(source=source)) == ["program gone", "credential site"]
    assert lacks(survey(source=source, variables={"SITE_KEY": "given"})) == ["program gone"]
    write("judge.gpt", "#!/bin/sh\ntrue")
    bench.user.answers = [{"Key": "typed-key"}]
    bench.result(source=source, action=fixing(survey(source=source).missing[0]))
    write("judge.gpt", "#!gone")
    assert survey(source=source).is_ready


def test_stored_settings_meet_needs(survey, bench, write, work):
    config, document = bench.engine.config, parse(PROVIDER)
    provider = ProviderId.of(write("copy/tool.gpt", PROVIDER), document, document.tools[0])
    blocks = "Tools: github.com/acme/provider, b\nHello", "Name: b\n#!${SAVED_BIN}"
    assert len(lacks(survey(*blocks))) == 3
    config.registry(work).set_repositories({"github.com/acme/provider": work / "copy"})
    saved = [Variable("SAVED_BIN", sys.executable), Variable("OPENAI_API_KEY", "saved-key", is_secret=True)]
    bench.wait(config.registry(work).set_variables(saved))
    assert lacks(survey()) == ["variable P_KEY"]
    bench.wait(config.providers.update(provider, {"P_KEY": "stored"}))
    assert lacks(survey()) == []


def test_a_survey_that_may_not_prompt_leaves_a_keyring_alone_until_it_has_answered(
    survey, bench, write, secrets_store, monkeypatch
):
    bench.wait(bench.engine.services.credentials.put("site", Credential({"SITE_KEY": "stored"})))
    write("credential.gpt", DECLARED)
    write("judge.gpt", "#!/bin/sh")
    reads, read, vault = [], secrets_store.get_password, Vault()
    monkeypatch.setattr(secrets_store, "get_password", lambda *entry: reads.append(entry) or read(*entry))
    report = survey("Credential: ./credential.gpt\n#!/bin/sh", vault=NoPromptVault(vault))
    assert (lacks(report), report.is_unsure, reads) == (["credential site"], True, [])
    bench.wait(vault.get("another"))
    assert survey(vault=NoPromptVault(vault)).is_ready


def test_an_ordinary_credential_is_a_need_until_it_is_stored_for_this_registry(survey, bench):
    blocks = "Credential: login as shop\n#!/bin/sh", """Name: login\n#!/bin/sh\necho '{"env": {"KEY": "a"}}'"""
    [need] = survey(*blocks).missing
    assert (need.name, "a run will ask" in need.advice) == ("shop", True)
    assert survey(credential_overrides={"shop": {"KEY": "b"}}).is_ready
    bench.result(action=fixing(need))
    assert (lacks(survey()), lacks(survey(*blocks, source="other/tool.gpt"))) == ([], ["credential shop"])
