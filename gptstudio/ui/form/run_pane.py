"""The current tool's form, and the buttons that run it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from gptstudio.language.document import Document, Spoils, Tool
from gptstudio.language.schema import Schema, input_schema, names_a_secret
from gptstudio.library.files import Problem
from gptstudio.library.outline import ToolKind, kind_of, title_of
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.form.inputs import TextInput
from gptstudio.ui.form.options import Options, OptionsFoldout
from gptstudio.ui.form.schema_form import Field, SchemaForm
from gptstudio.ui.icons import icon, kind_icon
from gptstudio.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    framed,
    label,
    row,
    scrolling,
    show_text,
)
from gptstudio.ui.widgets.notices import Banner, Hint, Picture


class CurrentTool(NamedTuple):
    path: Path
    document: Document
    number: int

    @property
    def tool(self) -> Tool:
        return self.document.tools[self.number]

    @property
    def is_builtin(self) -> bool:
        return not self.path.is_absolute()

    @property
    def key(self) -> tuple[Path, str]:
        return self.path, self.tool.name.lower()

    def is_same_as(self, other: "CurrentTool | None") -> bool:
        """Cheaper than `==`, which would compare the documents."""
        return bool(
            other and other.document is self.document and (other.path, other.number) == (self.path, self.number)
        )

    @property
    def schema(self) -> Schema:
        if not self.is_builtin:
            return input_schema(self.tool)
        from gptstudio.runtime.builtins import registry

        return next(definition.input_schema for definition in registry() if definition.name == self.tool.name)


@dataclass
class _Typed:
    """What the user has put in one tool's form, also for parameters that are gone for the moment."""

    values: dict[str, str] = field(default_factory=dict)
    free_input: str = ""
    options: Options = field(default_factory=Options)


class RunPane(QStackedWidget):
    run_requested = Signal()
    copy_requested = Signal()
    line_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.current: CurrentTool | None = None
        self._typed: dict[tuple[Path, str], _Typed] = {}
        self._picture = Picture(size=18)
        self.title = label(role="title", wraps=True)
        self.description = label(role="muted", wraps=True)
        self.banner = Banner()
        self.options = OptionsFoldout()
        self.form = SchemaForm(self.options.working_folder)
        self.free_input = Field(
            "Input", TextInput(least_lines=3), "This tool has no parameters. It gets this text as its input."
        )
        self.free_input.input.set_placeholder("Optional")
        self.run_button = button("Run", self.run_requested.emit, icon("run", "on_button"), "primary")
        self.copy_button = button("Copy as command", self.copy_requested.emit, icon("copy"))
        title = row(self._picture, self.title, spacing=8)
        title.setStretch(1, 1)
        fields = column(
            column(title, self.description),
            self.banner,
            self.form,
            self.free_input,
            self.options,
            STRETCH,
            margins=14,
            spacing=14,
        )
        footer = framed(row(self.copy_button, STRETCH, self.run_button, margins=(14, 8, 14, 8)), "footer")
        self._hint = Hint("run", "")
        self._page = framed(column(scrolling(fields), footer, spacing=0))
        self.addWidget(self._hint)
        self.addWidget(self._page)
        self.setMinimumWidth(290)
        self.show_tool(None)

    def show_tool(self, current: CurrentTool | None, *, is_file_open: bool = False) -> None:
        previous, self.current = self.current, current
        if current and current.is_same_as(previous):
            return
        if previous:
            self._remember(previous, current)
        self.setCurrentWidget(self._page if current else self._hint)
        if current:
            self._show(current, is_another=not previous or previous.key != current.key)
        elif is_file_open:
            self._hint.label.setText("There is no tool in this file. A tool starts with a line such as “Name: greet”.")
        else:
            self._hint.label.setText("Pick a tool in the tree, and its form appears here.")

    def focus_first_field(self) -> None:
        if self.current:
            next(iter(self.form.fields.values()), self.free_input).setFocus()

    def request(self) -> RunRequest | None:
        """What the form asks for. None, with the reason shown, if it cannot be run as it is."""
        if not self.current:
            return None
        self._show_problem(self.current)
        try:
            timeout = self.options.timeout()
            if self.options.variables.fault:
                raise ValueError(self.options.variables.fault)
        except ValueError as error:
            self.options.heading.setChecked(True)
            self.banner.say(str(error), is_error=True)
            return None
        variables = self.options.options.variables
        return RunRequest(
            str(self.current.path),
            self.options.working_folder(),
            None if self.current.is_builtin else self.current.tool.name or None,
            "{}"
            if self.form.fields and not self.form.values()
            else ""
            if self.form.fields
            else self.free_input.input.value(),
            self.form.values(),
            {name: value for name, value, _ in variables},
            frozenset(self.form.secrets() | {value for _, value, is_secret in variables if is_secret and value}),
            timeout=timeout,
        )

    def _remember(self, previous: CurrentTool, current: CurrentTool | None) -> None:
        typed = self._typed.setdefault(previous.key, _Typed())
        kept = {name: value for name, value in typed.values.items() if name not in self.form.fields}
        typed.values = kept | self.form.values()
        typed.free_input, typed.options = self.free_input.input.value(), self.options.options
        if current and _is_same_tool(previous, current):
            self._typed[current.key] = typed
            _follow_renaming(typed.values, list(self.form.fields), list(current.schema["properties"]))

    def _show(self, current: CurrentTool, *, is_another: bool) -> None:
        tool, typed = current.tool, self._typed.get(current.key, _Typed())
        self._picture.show_icon(kind_icon(ToolKind.BUILTIN if current.is_builtin else kind_of(tool)))
        self.title.setText(title_of(tool, current.path))
        show_text(self.description, " ".join(tool.description.split()))
        self._show_problem(current)
        self.form.show_schema(current.schema, typed.values)
        self.form.setVisible(bool(tool.parameters))
        self.free_input.setVisible(not tool.parameters)
        if is_another:
            self.free_input.input.set_value(typed.free_input)
            self.options.show_options(typed.options)
            default = (
                (Path.home(), "Your home folder")
                if current.is_builtin
                else (current.path.parent, "The file's own folder")
            )
            self.options.set_default_folder(*default)

    def _show_problem(self, current: CurrentTool) -> None:
        faults = current.document.diagnostics
        own = (fault for fault in faults if current.tool.span.start <= fault.span.start < current.tool.span.end)
        fault = next(own, None) or next((fault for fault in faults if fault.spoils is not Spoils.TOOL), None)
        if not fault:
            self.banner.say("")
            return
        problem = Problem.of(current.path.name, current.document, fault)
        self.banner.say(str(problem), is_error=True, actions={"Show": lambda: self.line_requested.emit(problem.line)})


def _is_same_tool(previous: CurrentTool, current: CurrentTool) -> bool:
    """Whether it has only been edited, perhaps to another name, or been saved elsewhere."""
    if previous.path != current.path:
        return previous.document.text == current.document.text and previous.number == current.number
    is_renamed = current.document.index_named(previous.tool.name) is None and previous.number == current.number
    return previous.key == current.key or (is_renamed and len(previous.document.tools) == len(current.document.tools))


def _follow_renaming(values: dict[str, str], before: list[str], after: list[str]) -> None:
    """A new name in an old one's place takes its value, unless that would unmask a secret."""
    for old, new in zip(before, after, strict=False) if len(before) == len(after) else ():
        if old in values and old not in after and new not in before and names_a_secret(new) >= names_a_secret(old):
            values[new] = values[old]
