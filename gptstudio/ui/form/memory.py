"""What the user has typed in each tool's form, followed through edits of the file."""

from dataclasses import dataclass, field
from pathlib import Path

from gptstudio.language.document import Document, Tool
from gptstudio.language.schema import names_a_secret
from gptstudio.ui.form.options import Options


@dataclass(eq=False)
class Typed:
    values: dict[str, str] = field(default_factory=dict)
    """Also those of parameters that are gone for the moment, as when a line is half typed."""
    free_input: str = ""
    options: Options = field(default_factory=Options)
    parameters: list[str] = field(default_factory=list)

    def follow(self, tool: Tool) -> None:
        """A new name in an old one's place takes its value, unless that would unmask a secret."""
        before, self.parameters = self.parameters, [parameter.name for parameter in tool.parameters]
        for old, new in zip(before, self.parameters, strict=True) if len(before) == len(self.parameters) else ():
            is_renamed = old not in self.parameters and new not in before
            if is_renamed and old in self.values and names_a_secret(new) >= names_a_secret(old):
                self.values[new] = self.values[old]


@dataclass
class _File:
    names: list[str] = field(default_factory=list)
    by_place: dict[int, Typed] = field(default_factory=dict)
    absent: dict[str, Typed] = field(default_factory=dict)

    def follow(self, names: list[str]) -> None:
        """Tools keep their places through a renaming, and their names through anything else."""
        if len(names) != len(self.names) or (names != self.names and sorted(names) == sorted(self.names)):
            self.absent |= {self.names[place]: typed for place, typed in self.by_place.items()}
            self.by_place = {place: self.absent.pop(name) for place, name in enumerate(names) if name in self.absent}
        self.names = names


class FormMemory:
    def __init__(self) -> None:
        self._files: dict[Path, _File] = {}

    def of(self, path: Path, document: Document, number: int) -> Typed:
        file = self._files.setdefault(path, _File())
        file.follow([tool.name.lower() for tool in document.tools])
        typed = file.by_place.setdefault(number, Typed())
        typed.follow(document.tools[number])
        return typed

    def move(self, before: Path, after: Path) -> None:
        if before in self._files:
            self._files[after] = self._files.pop(before)
