"""New tools and registries, and the entries that list them."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from gptstudio.formats.edits import EditError, apply_edits
from gptstudio.language.metadata import rename_tool
from gptstudio.language.parser import parse
from gptstudio.library.files import INDEX_NAME, file_for, is_file, is_folder
from gptstudio.library.index import TOOLS
from gptstudio.library.local_copies import checkout_of
from gptstudio.storage.folders import resource

TOOL_FILE = "tool.gpt"


class ToolTemplate(NamedTuple):
    source: str
    """The name of a file or a folder among the installed templates."""
    about: str

    def key(self, name: str) -> str:
        return key_for(name)

    def files(self, registry: Path, name: str) -> dict[Path, bytes]:
        """The files of a new tool's folder. The first tool takes the name."""
        source = resource("templates", self.source)
        texts = texts_in(source) if is_folder(source) else {TOOL_FILE: source.read_text("utf-8")}
        texts[TOOL_FILE] = apply_edits(texts[TOOL_FILE], rename_tool(parse(texts[TOOL_FILE]), 0, name))
        return {registry / self.key(name) / file: text.encode() for file, text in texts.items()}


TEMPLATES = {
    "Python project": ToolTemplate("python-project", "A tool with its own main.py, requirements.txt and a test."),
    "Agent with a tool": ToolTemplate("agent", "A prompt, a tool for it to call, and a test. It needs a model."),
    "MCP server": ToolTemplate("mcp-server", "A server on the official SDK: a tool, a resource, a prompt and tests."),
    "Python": ToolTemplate("python.gpt", "A short Python script, inside its .gpt file."),
    "Shell": ToolTemplate("shell.gpt", "A short shell script, inside its .gpt file."),
    "Context": ToolTemplate("context.gpt", "Text that is added to the prompt of each tool that references it."),
    "Prompt": ToolTemplate("prompt.gpt", "Instructions for a model, which it needs."),
    "Credential": ToolTemplate("credential.gpt", "It asks once for a key, and gives it to the tools that need it."),
}


def registry_files(registry: Path, *, with_workflow: bool) -> dict[Path, bytes]:
    """The files of a new registry. A `.gitignore` that the folder has already is its owner's business."""
    files = {registry / INDEX_NAME: f"{TOOLS}:\n".encode()}
    if not is_file(ignored := registry / ".gitignore"):
        files[ignored] = resource("templates", "registry", "gitignore").read_bytes()
    if with_workflow:
        top = checkout_of(registry) or registry  # GitHub looks for workflows only there.
        folder = json.dumps(registry.relative_to(top).as_posix(), ensure_ascii=False)
        text = resource("templates", "registry", "workflow.yaml").read_text("utf-8")
        files[top / ".github" / "workflows" / "tools.yaml"] = text.replace('"REGISTRY"', folder).encode()
    return files


def template_text(template: str) -> str:
    """The text of a template that is one file."""
    return resource("templates", TEMPLATES[template].source).read_text("utf-8")


def texts_in(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text("utf-8") for file in filter(is_file, folder.iterdir())}


def key_for(name: str) -> str:
    """A name's form for a folder and an index entry."""
    if not (words := re.findall(r"[^\W_]+", name.lower())):
        raise EditError("a name needs a letter or a digit")
    return "-".join(words)


def reference_to(file: Path, registry: Path) -> str:
    """The reference to a file from its registry: through its folder, if that stands for it."""
    target = file.parent if file_for(file.parent) == file and file.parent != registry else file
    return f"./{target.relative_to(registry).as_posix()}"
