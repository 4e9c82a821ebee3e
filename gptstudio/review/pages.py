"""Markdown pages about a registry's entries, for the people who use them.

None of the user's settings, variables or credentials is read for them.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from gptstudio.config.config import Config
from gptstudio.config.settings import Settings
from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.problems import FileError, Problem
from gptstudio.formats.shapes import Shape
from gptstudio.language.directives import Directive
from gptstudio.language.schema import input_schema
from gptstudio.library.files import is_folder
from gptstudio.library.local_copies import NO_SETTINGS
from gptstudio.library.program import LoadedTool, reached
from gptstudio.library.tool_ref import ToolRef, file_title
from gptstudio.needs.survey import Survey
from gptstudio.review import markdown
from gptstudio.review.examples import example
from gptstudio.review.interface import Interface, role_of
from gptstudio.review.variables import Use, variables_of
from gptstudio.runtime.needs import Need, NeedKind
from gptstudio.runtime.request import RunRequest
from gptstudio.saved_runs.finding import find_tests
from gptstudio.saved_runs.model import Test
from gptstudio.secrets.masking import with_found_masked
from gptstudio.secrets.policy import is_secret
from gptstudio.storage.vault import Vault

_DEEPEST_MEMBER = 3


class Page(NamedTuple):
    section: str
    title: str
    summary: str
    """One line of Markdown."""
    text: str


class _EmptyVault(Vault):
    async def get(self, name: str) -> Any:
        return None


class Publisher:
    def __init__(self, root: Path) -> None:
        self._interface = Interface(root, NO_SETTINGS)
        self._folder = root if is_folder(root) else root.parent
        self._needs: dict[Path, dict[tuple[str, str], list[Need]]] = {}
        self._tests: dict[Path, list[Test]] = {}
        self.problems = list(self._interface.faults.values())
        self.problems += [entry.problem for entry in self._interface.entries.values() if entry.problem]

    async def pages(self) -> list[Page]:
        """One for each entry, or with no index, for each file."""
        interface = self._interface
        with TemporaryDirectory(prefix="gptstudio-docs-") as empty:
            vault = _EmptyVault()
            survey = Survey(Config(Settings(print, Path(empty, "settings.json")), vault), vault, inherited=dict)
            if not interface.is_registry:
                files = [tools for tools in interface.files.values() if tools]
                return [await self._page(survey, "", file_title(tools[0].file.path), tools) for tools in files]
            pages = []
            for (_, section, key), entry in interface.entries.items():
                if tools := interface.files.get(interface.relative(entry.file), []) if entry.file else []:
                    pages.append(await self._page(survey, section, key, tools))
                elif not (entry.file or entry.problem):
                    about = f"Its tools are at {self._text(entry.reference)}."
                    pages.append(Page(section, key, about, f"# {self._text(key)}\n\n{about}"))
            return pages

    async def _page(self, survey: Survey, section: str, title: str, own: list[LoadedTool]) -> Page:
        def shared(tool: LoadedTool) -> list[LoadedTool]:
            edges = self._interface.graph.edges(tool, lambda each: each.directive is Directive.SHARE_TOOLS)
            return [
                each
                for edge in edges
                for each in edge.onward
                if each.file.path.is_absolute() and not each.file.is_remote
            ]

        parts = [f"# {self._text(title)}", f"From {self._text(self._path(own[0]))}"]
        for tool in reached(own, shared):
            parts += self._tool(tool, await self._needs_of(survey, tool))
        return Page(section, title, self._text(own[0].tool.description), "\n\n".join(filter(None, parts)))

    async def _needs_of(self, survey: Survey, tool: LoadedTool) -> list[Need]:
        if (path := tool.file.path) not in self._needs:
            self._needs[path] = {}
            with suppress(FileError):  # It is among the problems.
                reports = await survey.of_file(RunRequest(ToolRef(str(path)), self._folder))
                self._needs[path] = {report.tool.key: report.needs for report in reports}
        return self._needs[path].get(tool.ref.key, [])

    def _tool(self, loaded: LoadedTool, needs: list[Need]) -> Iterator[str]:
        tool, role, served = loaded.tool, role_of(loaded), self._interface.served_name(loaded)
        yield f"## {self._text(loaded.title)}{f' ({role})' * (role != 'tool')}"
        yield self._text(tool.description)
        yield self._text(tool.route)
        if rows := list(self._parameters(Shape(input_schema(tool)), "")):
            yield markdown.table(("Parameter", "Type", "Required", "Description"), rows)
        variables = {name: each for name, each in variables_of(loaded).items() if each.use is not Use.NEEDED}
        if rows := [
            [self._text(name), "yes" * each.is_required, self._text(each.description)]
            for name, each in variables.items()
        ]:
            yield markdown.table(("Variable", "Required", "Description"), rows)
        shares = [each.alias or each.target for each in tool.references(Directive.SHARE_TOOLS)]
        facts = {
            "Shares": shares if loaded.file.document.is_gpt else [],
            "Needs": list(dict.fromkeys(_named(need, loaded) for need in needs)),
            "Served over MCP as": [served] if served else [],
        }
        yield "\n".join(f"- {label}: {self._text(', '.join(each))}" for label, each in facts.items() if each)
        for _, cases in groupby(self._tests_of(loaded), lambda test: test.row.test_title if test.row else test.title):
            first, *others = cases
            yield from example(first.run, loaded, self._path(loaded), self._public)
            yield f"Its table has {len(others):,} more." * bool(others)

    def _parameters(self, parent: Shape, within: str) -> Iterator[list[str]]:
        for name in parent.properties:
            shape = parent.member(name)
            notes = [shape.get("description", "")]
            if shape.choices:
                notes.append(f"One of: {', '.join(as_text(choice.value) for choice in shape.choices)}.")
            if "default" in shape.keywords and not is_secret(name, shape):
                notes.append(f"Default: {dumps(shape.keywords['default'])}.")
            kind = shape.type or " or ".join(dict.fromkeys(each.type for each in shape.variants if each.type))
            about = "<br>".join(self._text(note) for note in notes if note)
            yield [self._text(within + name), kind or "any", "yes" * (name in parent.required), about]
            inner, suffix = (shape.item, "[].") if shape.type == "array" else (shape, ".")
            if within.count(".") + 1 < _DEEPEST_MEMBER:
                yield from self._parameters(inner, within + name + suffix)

    def _tests_of(self, tool: LoadedTool) -> list[Test]:
        if (path := tool.file.path) not in self._tests:
            self._tests[path] = tests = find_tests([path])
            self.problems += [Problem(test.file, test.fault, test.line) for test in tests if test.fault]
        document = tool.file.document
        names = {tool.tool.name.lower(), *([""] if tool.tool is document.tools[0] else [])}
        return [test for test in self._tests[path] if not test.fault and test.run.tool.lower() in names]

    def _path(self, tool: LoadedTool) -> str:
        return Path(os.path.relpath(tool.file.path, self._folder)).as_posix()

    def _public(self, text: str) -> str:
        """The text with no secret, and none of this machine's folders."""
        for folder, short in ((self._folder, "."), (Path.home(), "~")):
            if len(folder.parts) > 2:
                text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w-])", short, text)
        return with_found_masked(text)

    def _text(self, text: str) -> str:
        return markdown.text(self._public(text))


def _named(need: Need, tool: LoadedTool) -> str:
    is_default_model = need.kind is NeedKind.MODEL and need.name not in tool.file.document.text
    return "a model" if is_default_model else f"{need.name} ({need.kind})"


def with_contents(pages: list[Page]) -> dict[str, str]:
    """The pages by the names of their files, after a list of them."""
    files, lines, section = {"index.md": ""}, ["# Tools", ""], ""
    for page in pages:
        stem = "-".join(re.findall(r"[^\W_]+", page.title.lower()))[:100] or "tool"
        names = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in range(1, len(pages) + 2))
        files[name := next(each for each in names if each not in files)] = page.text
        if page.section != section:
            lines += ["", f"## {markdown.text(section := page.section)}", ""][len(lines) == 2 :]
        lines.append(f"- [{markdown.text(page.title)}]({name}){': ' * bool(page.summary)}{page.summary}")
    return files | {"index.md": "\n".join(lines)}
