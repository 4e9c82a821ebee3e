"""`/workspaces/…`. Each value is a string, so any JSON in it is encoded twice."""

import codecs
import json
import mimetypes
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gptstudio.sdk_server.members import Members, bad_request, timestamp
from gptstudio.sdk_server.request import Handler, SdkRequest, with_workspaces
from gptstudio.storage.workspaces import Workspace, read_whole

_SNIFFED = 4096


def _in_workspace(work: Callable[[Workspace, Members], str]) -> Handler:
    async def handle(request: SdkRequest) -> str:
        workspace = request.workspace(request.body.required("id"))
        return await with_workspaces(lambda: work(workspace, request.body))

    return handle


async def create(request: SdkRequest) -> str:
    if (provider := request.body.text("providerType")) not in ("", "directory"):
        raise bad_request(f"there is no provider of workspaces named '{provider}', only 'directory'")
    # The second name is the Python SDK's.
    ids = request.body.texts("fromWorkspaceIDs") + request.body.texts("fromWorkspaces")
    sources = [request.workspace(id_) for id_ in ids]
    new = Workspace(request.creations.new_workspace(request.caller))
    if sandbox := request.caller.sandbox:
        sandbox.show_workspace(new.root)

    def copy() -> None:
        for source in sources:
            for name in source.names():
                new.write(name, source.read(name))

    await with_workspaces(copy)
    return new.id


@_in_workspace
def delete(workspace: Workspace, _body: Members) -> str:
    workspace.delete_below("")
    with suppress(FileNotFoundError):
        if any(workspace.root.iterdir()):
            return f"Deleted all of {workspace.id} but its .git"
        workspace.root.rmdir()
    return f"Deleted {workspace.id}"


@_in_workspace
def list_files(workspace: Workspace, body: Members) -> str:
    return json.dumps(workspace.names(body.path("prefix")))


@_in_workspace
def remove_all(workspace: Workspace, body: Members) -> str:
    workspace.delete_below(body.path("prefix"))
    return "Removed the files"


@_in_workspace
def write_file(workspace: Workspace, body: Members) -> str:
    name, keeps_revision = _file_path(body), body.flag("createRevision", default=True)
    workspace.write(name, body.binary("contents"), keeps_revision=keeps_revision, latest=body.text("latestRevisionID"))
    return f"Wrote {name}"


@_in_workspace
def read_file(workspace: Workspace, body: Members) -> str:
    return b64encode(workspace.read(_file_path(body))).decode()


@_in_workspace
def read_file_with_revision(workspace: Workspace, body: Members) -> str:
    name = _file_path(body)
    content = b64encode(workspace.read(name)).decode()
    return json.dumps({"content": content, "revisionID": workspace.revisions(name).current})


@_in_workspace
def stat_file(workspace: Workspace, body: Members) -> str:
    name = _file_path(body)
    revision = workspace.revisions(name).current if body.flag("withLatestRevisionID") else ""
    return json.dumps(_status(workspace, name, workspace.file(name), revision))


@_in_workspace
def delete_file(workspace: Workspace, body: Members) -> str:
    workspace.delete(name := _file_path(body))
    return f"Deleted {name}"


@_in_workspace
def list_revisions(workspace: Workspace, body: Members) -> str:
    kept = workspace.revisions(name := _file_path(body)).kept()
    return json.dumps([_status(workspace, name, path, number) for number, path in kept.items()])


@_in_workspace
def get_revision(workspace: Workspace, body: Members) -> str:
    return b64encode(read_whole(workspace.revision(_file_path(body), body.required("revisionID")))).decode()


@_in_workspace
def delete_revision(workspace: Workspace, body: Members) -> str:
    if path := workspace.revisions(_file_path(body)).kept().get(body.required("revisionID")):
        path.unlink()
    return "Deleted the revision"


def _file_path(body: Members) -> str:
    return body.path("filePath", is_required=True)


def _status(workspace: Workspace, name: str, path: Path, revision: str) -> dict[str, object]:
    status, base = path.stat(), PurePosixPath(name).name
    return {
        "workspaceID": workspace.id,
        "name": base,
        "size": status.st_size,
        "modTime": timestamp(status.st_mtime),
        "mimeType": mimetypes.guess_type(f"/{base}")[0] or _sniffed_type(path),
        "revisionID": revision,
    }


def _sniffed_type(path: Path) -> str:
    with path.open("rb") as file, suppress(UnicodeDecodeError):
        if "\0" not in codecs.getincrementaldecoder("utf-8")().decode(file.read(_SNIFFED)):
            return "text/plain"
    return "application/octet-stream"
