"""A run takes .gpt files from the editor, but its programs read their scripts from the disk."""

from pathlib import Path

from gptstudio.formats.encoding import EncodingError
from gptstudio.formats.problems import cause_of
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, TESTS_SUFFIX, is_folder, is_gone, is_tool_file
from gptstudio.ui.app.app import App
from gptstudio.ui.app.buffer import Buffer


def save_scripts(app: App, path: Path) -> None:
    """Save the changed scripts that the tools of a file or a folder may use, and say so."""
    changed = {buffer.path: buffer for buffer in app.documents.files if buffer.is_modified and _is_script(buffer)}
    if not changed or not path.is_absolute():
        return
    places = {path} if is_folder(path) else app.registries.links().places_read_by(path)
    wanted = [file for file in changed if not places.isdisjoint([file, *file.parents])]
    causes = {file: _save(changed[file]) for file in wanted}
    if saved := [file for file, cause in causes.items() if not cause]:
        for file in saved:
            app.documents.note_save(changed[file], file)
        app.window.say(f"Saved {', '.join(file.name for file in saved)} for this run.")
    if failures := [f"{file.name} was not saved: {cause}." for file, cause in causes.items() if cause]:
        app.window.warn(" ".join([*failures, "The run uses what is on disk, without your changes."]))


def _is_script(buffer: Buffer) -> bool:
    name = buffer.path.name
    is_read_from_editor = is_tool_file(buffer.path) or name == INDEX_NAME or name.endswith(TESTS_SUFFIX)
    return buffer.is_on_disk and not is_read_from_editor and buffer.document.is_gpt


def _save(buffer: Buffer) -> str:
    """The result is why the buffer could not be saved, or is empty."""
    if is_example(buffer.path):
        return "it is an example, so save it yourself to make a copy"
    if is_gone(buffer.path):
        return "it has been deleted, so save it yourself to bring it back"
    if buffer.has_changed_on_disk():
        return "another program has changed it too"
    try:
        buffer.save(buffer.path)
    except (OSError, EncodingError) as error:
        return cause_of(error) if isinstance(error, OSError) else str(error)
    return ""
