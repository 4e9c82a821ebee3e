"""`/credentials/…`. A tool sees what its own call was given and what it has created. Nothing reaches the keyring."""

from typing import Any

from gptstudio.config.credential import Credential
from gptstudio.sdk_server.members import Members, bad_request, unknown
from gptstudio.sdk_server.request import SdkRequest


async def list_all(request: SdkRequest) -> list[dict[str, Any]]:
    return [
        _described(name, each._replace(env=dict.fromkeys(each.env, ""), refresh_token=""))
        for name, each in _visible(request).items()
    ]


async def reveal(request: SdkRequest) -> dict[str, Any]:
    return _described(*_named(request))


async def create(request: SdkRequest) -> str:
    given = Members.parse(request.body.required("content"), "'content'")
    try:
        keys = ("env", "expiresAt", "refreshToken", "checkParam")
        credential = Credential.from_json({key: given.get(key) for key in keys})
    except ValueError as error:
        raise bad_request(f"'content' is no credential: {error}") from None
    request.created.credentials[given.required("toolName")] = credential
    request.caller.secrets.add(credential.secrets)
    if context := request.caller.context:
        context.secrets.add(credential.secrets)
    return "Created the credential"


async def delete(request: SdkRequest) -> str:
    name, _ = _named(request)
    request.created.credentials[name] = None
    return "Deleted the credential"


async def recreate_all(_request: SdkRequest) -> str:
    """gptscript writes its store afresh, to encrypt it anew. What a tool sees here is in no store."""
    return "The credentials are up to date"


def _visible(request: SdkRequest) -> dict[str, Credential]:
    known = {**request.caller.variables.credentials, **request.created.credentials}
    return {name: credential for name, credential in known.items() if credential is not None}


def _named(request: SdkRequest) -> tuple[str, Credential]:
    if (credential := _visible(request).get(name := request.body.required("name"))) is None:
        raise unknown(f"credential '{name}' not found")
    return name, credential


def _described(name: str, credential: Credential) -> dict[str, Any]:
    known = credential.to_json()
    members = {key: known.get(key) for key in ("env", "expiresAt", "refreshToken", "checkParam")}
    return {"context": "default", "toolName": name, "type": "tool", **members}
