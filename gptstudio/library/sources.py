"""How the library reads the tools that are not plain .gpt: each kind of tool has a `Source` for that."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gptstudio.formats.edits import line_end
from gptstudio.formats.encoding import SavedText
from gptstudio.formats.problems import FileError
from gptstudio.formats.shapes import Schema, Shape
from gptstudio.formats.spans import Span, trimmed
from gptstudio.language.body import Body
from gptstudio.language.directives import Directive
from gptstudio.language.document import Diagnostic, Document, Parameter, Tool
from gptstudio.language.parser import parse
from gptstudio.library.files import API_LINE_LIMIT, API_SIZE_LIMIT, TooLargeError, is_tool_file, read_text
from gptstudio.storage.scan_cache import Stamp

_LONGEST_PLACE = 200


class SourceDocument(Document):
    """The tools of a file that is not in the .gpt format."""

    is_gpt = False
    parts: Mapping[str, Stamp | None] = {}
    """The other files that it has read so far, each as it was then."""

    def rest_of_line(self, offset: int) -> Span:
        """In JSON that is written on one line, that would be the whole text, so it is cut short."""
        return trimmed(self.text, offset, min(line_end(self.text, offset), offset + _LONGEST_PLACE))


def typed_tool(name: str, description: str, schema: Schema, body: Body) -> Tool:
    """A tool that no .gpt text declares, with a parameter for each property of its schema. It stands at its body."""
    shape = Shape(schema)
    parameters = tuple(Parameter(key, shape.member(key).get("description", "")) for key in shape.names)
    values = {Directive.NAME: name, Directive.DESCRIPTION: description}
    return Tool(body.span, body.span.start, values=values, parameters=parameters, body=body, schema=lambda: schema)


class Source:
    """The half of a kind that only reads. It never runs or fetches anything."""

    patterns: tuple[str, ...] = ()
    """The names of its own files, such as `*.factors`. A folder lists these as it does .gpt files."""
    suffixes: tuple[str, ...] = ()
    """The suffixes of files that may be its own, as their text will tell. These count only where they are named."""
    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """The codes of what its checks find."""

    def claims(self, path: Path, text: str) -> bool:
        """Whether a file is of this kind, by a quick look."""
        return any(map(path.match, self.patterns))

    def read(self, path: Path, text: str) -> Document | None:
        """The tools of a file that it claims, or None if the quick look was wrong."""
        return None

    def parts(self, address: str, text: str, folder: Path) -> dict[str, Path]:
        """The other files that a fetched one needs, by address, each with the place for its copy."""
        return {}

    def named(self, name: str) -> Tool | None:
        """A tool that is in no file."""
        return None

    def names(self) -> Collection[str]:
        return ()

    def check_file(self, document: Document) -> Iterable[Diagnostic]:
        """What is wrong with a file of this kind, beyond its own diagnostics."""
        return ()

    def check_body(self, tool: Tool) -> Iterable[Diagnostic]:
        """What is wrong with a body of this kind in a .gpt file."""
        return ()


class Sources:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.all = sources

    def claimant(self, path: Path, text: str) -> Source | None:
        return next((source for source in self.all if source.claims(path, text)), None)

    def read_text(self, path: Path) -> SavedText:
        """The text of a file that may hold tools. One that a source claims may be larger than a .gpt file."""
        try:
            return read_text(path)
        except TooLargeError:
            if is_tool_file(path):
                raise
            if not self.claimant(path, (saved := read_text(path, API_SIZE_LIMIT, API_LINE_LIMIT)).text):
                raise
            return saved

    def read(self, path: Path, text: str, otherwise: Callable[[str], Document] = parse) -> Document:
        source = self.claimant(path, text)
        return (source and source.read(path, text)) or otherwise(text)

    def is_listed(self, path: Path) -> bool:
        """Whether a folder shows this file among its tools. Only the name tells."""
        return is_tool_file(path) or any(path.match(each) for source in self.all for each in source.patterns)

    def may_hold_tools(self, path: Path) -> bool:
        """Whether the name is one that a source's file could have."""
        return any(path.suffix.lower() in each.suffixes or any(map(path.match, each.patterns)) for each in self.all)

    def holds_tools(self, path: Path) -> bool:
        """This is quick, and may be wrong about a file that only quotes a document."""
        with suppress(FileError):
            return self.is_listed(path) or bool(
                self.may_hold_tools(path) and self.claimant(path, self.read_text(path).text)
            )
        return False

    def named(self, name: str) -> Tool | None:
        return next(filter(None, (source.named(name) for source in self.all)), None)

    def names(self) -> list[str]:
        return [name for source in self.all for name in source.names()]

    def errors_in(self, tool: Tool) -> list[Diagnostic]:
        """What keeps a body in a .gpt file from running."""
        return [each for source in self.all for each in source.check_body(tool) if each.fault in source.errors]
