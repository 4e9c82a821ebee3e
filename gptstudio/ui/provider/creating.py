"""Asking for a new provider's name, then making and registering it."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from gptstudio.language.edits import EditError
from gptstudio.library.examples import is_example
from gptstudio.library.files import INDEX_NAME, absolute, is_file
from gptstudio.library.index_edits import register
from gptstudio.providers.skeletons import Skeleton
from gptstudio.storage.folders import documents_folder
from gptstudio.ui.editor.file_edits import FileEdits
from gptstudio.ui.form.dialog import FormDialog
from gptstudio.ui.navigation import Navigation


async def create_provider(skeleton: Skeleton, parent: QWidget, navigation: Navigation, files: FileEdits) -> None:
    own = (root for root in navigation.registries if is_file(root / INDEX_NAME) and not is_example(root))
    fields = {
        "Name": {"description": "As its users will see it, such as Acme"},
        "Registry folder": {"description": f"It gets an {INDEX_NAME} if it has none"},
    }
    dialog = FormDialog(parent, f"New {skeleton.noun}", "Makes a working skeleton, and registers it.", fields)
    dialog.form.fields["Registry folder"].set_value(str(next(own, documents_folder() / "My tools")))

    def create(answers: dict[str, str]) -> None:
        name, registry = answers["Name"].strip(), absolute(Path.home() / answers["Registry folder"].removeprefix("~/"))
        if is_example(registry):
            raise EditError("the installed examples stay as they are; choose another folder")
        index, key = registry / INDEX_NAME, skeleton.key(name)
        edits = register(files.text(index), index, skeleton.section, key, f"./{key}")
        file = skeleton.create(registry, name)
        files.apply(index, edits)
        navigation.open([registry, file])

    await dialog.until_done(create)
