"""All that follows references is held to one answer, on the examples and on registries that are generated from it."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from gptstudio.checks.runner import check_path
from gptstudio.formats.problems import FileError
from gptstudio.guidance.graph import graph_rows, members_of
from gptstudio.guidance.links import Links
from gptstudio.guidance.moving import plan_move
from gptstudio.guidance.rename import plan_rename
from gptstudio.kinds import SOURCES
from gptstudio.library.collection import scan
from gptstudio.library.examples import EXAMPLES
from gptstudio.library.linker import link
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.library.program import reached
from gptstudio.library.program_json import reached_tools
from gptstudio.library.resolver import Resolver
from gptstudio.mcp_server.scope import Scope
from gptstudio.mcp_server.selection import Selection
from gptstudio.needs.survey import Survey
from gptstudio.runtime.credentials.by_hand import aliased_reference
from gptstudio.runtime.request import RunRequest
from gptstudio.storage.moving import move_path
from tests.support.runs import gpt

REPOSITORY = "github.com/acme/kit"
FILES, TOOLS_IN_A_FILE = 6, 3
SEEDS = range(8)


class Arrow(NamedTuple):
    user: str
    label: str
    target: str
    is_needed: bool = True
    is_inherited: bool = False


def file_of(name):
    return f"d{name[1]}/tool.gpt"


def generate(seed, write):
    """Write a checkout whose tools name later ones in each way that there is, and give what leads where."""
    chance, arrows = random.Random(seed), set()
    names = [f"t{file}{number}" for file in range(FILES) for number in range(TOOLS_IN_A_FILE)]

    def refer(user, label, among, **marks):
        target = chance.choice(among)
        arrows.add(Arrow(user, label, target, **marks))
        folder = Path(file_of(target)).parent
        ways = [f"../{folder}", f"../{file_of(target)}", f"{REPOSITORY}/{folder}", f"{REPOSITORY}/{file_of(target)}"]
        spellings = [f"{target} from {way}" for way in ways] + ways * target.endswith("0")
        return chance.choice([target] if file_of(user) == file_of(target) else spellings)

    def block(name):
        later, lines = names[names.index(name) + 1 :], [f"Name: {name}"]
        elsewhere = [each for each in later if file_of(each) != file_of(name)]
        if not later:
            return f"Name: {name}\n#!sys.echo"
        for label in chance.sample(["Share Tools", "Context", "Credential", "Share Credential", "Agents"], 2):
            lines.append(f"{label}: {refer(name, label, later)}" + f" as key-{name}" * (label == "Credential"))
        for label, start in (("Global Tools", ""), ("Global Model", "m from ")):
            if elsewhere and name.endswith("0") and chance.random() < 0.4:
                lines.append(f"{label}: {start}{refer(name, label, elsewhere, is_needed=not start)}")
        inherited = [each for each in arrows if each.user == f"{name[:2]}0" != name and "Global" in each.label]
        body = chance.choice(["Model", "prompt", "declared", "#!sys.echo", ""])
        for each in (each for each in inherited if each.is_needed or body == "prompt"):
            arrows.add(each._replace(user=name, is_inherited=True))
        if body == "Model":
            body = f"Model: m from {refer(name, 'Model', later, is_needed=False)}\nHi"
        elif body == "declared":
            helper, validation = (refer(name, each, later, is_needed=False) for each in ("Tools", "validationTool"))
            form = json.dumps({"promptInfo": {"fields": [{"env": "KEY"}]}, "validationTool": validation})
            body = f"Tools: {helper} as helper\n#!sys.call helper\n" + form.replace("/", chance.choice(["/", "\\/"]))
        return "\n".join([*lines, body])

    for first in names[::TOOLS_IN_A_FILE]:
        write(file_of(first), gpt(*(block(name) for name in names if file_of(name) == file_of(first))))
    write("index.yaml", "tools:\n  d0: {reference: ./d0}\n")
    write(".git/config", f'[remote "origin"]\n\turl = https://{REPOSITORY}.git\n')
    return arrows


def tools_in(links, root):
    return [tool for path in sorted(root.rglob("*.gpt")) for tool in links.resolver.load(path)]


def arrows_in(root, name=lambda tool: tool.title):
    links = Links({})
    edges = [edge for tool in reached(tools_in(links, root), links.targets) for edge in links.edges(tool)]
    assert [edge.error for edge in edges if edge.error] == []
    return {
        Arrow(name(user), dependency.label, name(target), dependency.is_needed, dependency.is_inherited)
        for user, dependency, targets, _ in edges
        for target in targets
    }


def closure(start, arrows):
    found = {start}
    while more := {each.target for each in arrows if each.user in found} - found:
        found |= more
    return found


def run_loads(tool):
    resolver = Resolver(SOURCES)
    link(resolver, root := resolver.find(tool.ref, tool.folder))
    return reached_tools(root)


def assert_all_agree(root, arrows, name=lambda tool: tool.title):
    links = Links({}, [root])
    for tool in tools_in(links, root):
        used = {(name(edge.user), edge.dependency.label) for edge in links.usages(tool)}
        assert used == {each[:2] for each in arrows if each.target == name(tool) and not each.is_inherited}
        assert {name(row.tool) for row in graph_rows(links, tool) if row.tool} == closure(name(tool), arrows)
        assert set(map(name, run_loads(tool))) == closure(name(tool), [each for each in arrows if each.is_needed])


def apply(changes):
    for change in changes:
        change.path.write_bytes(change.new_text.encode())


@pytest.fixture(params=SEEDS)
def arrows(request, write):
    return generate(request.param, write)


def test_running_usages_and_the_graph_pane_agree_on_the_examples():
    arrows = arrows_in(EXAMPLES, lambda tool: tool.identity)
    assert len(arrows) > 5
    assert_all_agree(EXAMPLES, arrows, lambda tool: tool.identity)


def test_running_usages_and_the_graph_pane_agree_with_what_is_written(arrows, work):
    assert arrows_in(work) == arrows
    assert_all_agree(work, arrows)


def test_checks_runs_needs_and_serving_miss_the_same_tool(arrows, work, bench):
    def survey(tool):
        config = bench.engine.config
        return bench.wait(Survey(config, config.vault).of_tool(RunRequest(tool.ref, work))).problems

    gone = file_of(f"t{FILES - 1}")
    (work / gone).unlink()
    broken = {each for each in arrows if file_of(each.target) == gone != file_of(each.user)}
    tools = tools_in(Links({}), work)
    findings = [each for each in check_path(work) if each.code == "unknown-reference"]
    at = {(each.file.path, each.file.document.index_at(each.line)): each.title for each in tools}
    documents = {each.file.path: each.file.document for each in tools}
    assert {at[each.path, documents[each.path].index_at(each.line)] for each in findings} == {
        each.user for each in broken if not each.is_inherited
    }
    places = {f"{each.path.parent.name}/tool.gpt:{each.line}" for each in findings}
    warned = Selection(Scope(list(documents)), NO_SETTINGS).problems
    assert {":".join(each.replace("\\", "/").split(":")[:2]).rsplit("work/")[-1] for each in warned} == places
    for tool in tools:
        loaded = closure(tool.title, [each for each in arrows if each.is_needed])
        if any(file_of(each) == gone for each in loaded):
            with pytest.raises(FileError) as failure:
                run_loads(tool)
            assert failure.value.problem in survey(tool)
        else:
            assert {each.title for each in run_loads(tool)} == loaded
            assert {(each.path, each.line) for each in survey(tool)} <= {(each.path, each.line) for each in findings}


def test_renaming_every_tool_keeps_every_reference(arrows, work):
    for number in range(FILES * TOOLS_IN_A_FILE):
        tool = tools_in(links := Links({}, [work]), work)[number]
        apply(plan_rename(links, tool, f'New {tool.title} é"').changes)
    assert arrows_in(work, lambda tool: tool.title.split()[1]) == arrows


def test_moving_every_file_keeps_every_reference(arrows, work):
    for number in range(FILES):
        source, target = [(f"d{number}", f"deep/er/{number}"), (file_of(f"t{number}"), f"{number}.gpt")][number % 2]
        moves, changes, _ = plan_move(work / source, work / target, Links({}, [work]))
        apply(changes)
        move_path(*moves.popitem())
    assert arrows_in(work) == arrows


def test_the_trees_helpers_are_the_files_that_an_entry_leads_to(write, work):
    form = json.dumps({"promptInfo": {"fields": [{"env": "KEY"}]}, "validationTool": "./validate.gpt"})
    write("a/tool.gpt", gpt("Global Model: m from p from ./provider.gpt\nHi", f"Name: form\n#!sys.call x\n{form}"))
    helpers = write("a/validate.gpt", "Name: v"), write("a/provider.gpt", "Name: p")
    write("index.yaml", "tools:\n  a: {reference: ./a}\n")
    assert scan(SOURCES, work).helpers == {work / "a/tool.gpt": helpers}


def test_a_bundles_page_has_what_a_model_gets(arrows, work, write):
    for tool in tools_in(Links({}), work):
        if not tool.tool.body.text:
            links, user = Links({}), write("user.gpt", f"Tools: {tool.title} from ./{file_of(tool.title)}\nHi")
            prompt = run_loads(links.resolver.load(user)[0])[0]
            members = members_of(links, links.resolver.find(tool.ref, work))
            assert [each.tool.title for each in members] == [each.target.title for each in prompt.callable_tools()]


def test_a_credential_that_runs_alone_has_the_alias_of_its_one_user(arrows, work):
    for tool in tools_in(Links({}), work):
        users = {each.user for each in arrows if (each.label, each.target) == ("Credential", tool.title)}
        users = {each for each in users if file_of(each) == file_of(tool.title)} or users
        reference = aliased_reference(Resolver(SOURCES), tool)
        assert (reference and reference.alias) == (f"key-{users.pop()}" if len(users) == 1 else None)
