"""Every route of the server, by its path."""

from typing import Any

from gptstudio.sdk_server.nested.options import nested_context
from gptstudio.sdk_server.request import Handler, SdkRequest
from gptstudio.sdk_server.routes import credentials, datasets, runs, workspaces


async def _version(_request: SdkRequest) -> str:
    return "gptscript version v0.9.8+gptstudio"


async def _health(_request: SdkRequest) -> str:
    return "ok"


async def _list_models(request: SdkRequest) -> list[dict[str, Any]]:
    """The models of the providers that are named, or else of the services that are set up."""
    # Every first request would wait for these, and few are for models.
    from gptstudio.agent.backend import model_names
    from gptstudio.runtime.routing import service_at, service_variables

    context = nested_context(request)
    if providers := request.body.texts("providers"):
        services = [await service_at(context, provider) for provider in providers]
    else:
        known = context.run.services.config.models
        found = [await known.find(name, service_variables(context)) for name in known.names()]
        services = [service for service in found if service.is_set_up]
    # The Python SDK wants every key.
    blank = {"object": "model", "created": 0, "permission": [], "root": "", "parent": "", "metadata": {}}
    return [{"id": name, "owned_by": each.name, **blank} for each in services for name in await model_names(each)]


GETS: dict[str, Handler] = {"/version": _version, "/healthz": _health, "/list-models": _list_models}
"""The routes that need no body. They take a POST too."""

POSTS: dict[str, Handler] = {
    "/": runs.ask_user,
    "/run": runs.start,
    "/evaluate": runs.start,
    "/abort/{id}": runs.abort,
    "/confirm/{id}": runs.accept,
    "/prompt-response/{id}": runs.accept,
    "/parse": runs.parse_text,
    "/fmt": runs.format_nodes,
    "/load": runs.load_program,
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
