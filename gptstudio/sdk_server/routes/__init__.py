"""Every route of the server, by its path."""

from gptstudio.sdk_server.request import Handler, SdkRequest
from gptstudio.sdk_server.routes import credentials, datasets, files, models, runs, workspaces


async def _version(_request: SdkRequest) -> str:
    return "gptscript version v0.9.8+gptstudio"


async def _health(_request: SdkRequest) -> str:
    return "ok"


GETS: dict[str, Handler] = {"/version": _version, "/healthz": _health, "/list-models": models.list_models}
"""The routes that need no body. They take a POST too."""

POSTS: dict[str, Handler] = {
    "/": runs.ask_user,
    "/run": runs.start,
    "/evaluate": runs.start,
    "/abort/{id}": runs.abort,
    "/confirm/{id}": runs.accept,
    "/prompt-response/{id}": runs.accept,
    "/parse": files.parse_text,
    "/fmt": files.format_nodes,
    "/load": files.load_program,
    "/credentials": credentials.list_all,
    "/credentials/create": credentials.create,
    "/credentials/reveal": credentials.reveal,
    "/credentials/delete": credentials.delete,
    "/credentials/recreate-all": credentials.recreate_all,
    "/datasets": datasets.list_all,
    "/datasets/add-elements": datasets.add_elements,
    "/datasets/list-elements": datasets.list_elements,
    "/datasets/get-element": datasets.get_element,
    "/workspaces/create": workspaces.create,
    "/workspaces/delete": workspaces.delete,
    "/workspaces/list": workspaces.list_files,
    "/workspaces/remove-all-with-prefix": workspaces.remove_all,
    "/workspaces/write-file": workspaces.write_file,
    "/workspaces/read-file": workspaces.read_file,
    "/workspaces/read-file-with-revision": workspaces.read_file_with_revision,
    "/workspaces/stat-file": workspaces.stat_file,
    "/workspaces/delete-file": workspaces.delete_file,
    "/workspaces/list-revisions": workspaces.list_revisions,
    "/workspaces/get-revision": workspaces.get_revision,
    "/workspaces/delete-revision": workspaces.delete_revision,
}
