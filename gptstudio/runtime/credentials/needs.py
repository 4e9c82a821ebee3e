"""Whether a declared credential would have to be asked for. Finding that out runs nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from gptstudio.config.credential import Credential
from gptstudio.formats.json_text import JsonError
from gptstudio.language.declared_credential import read_declaration
from gptstudio.library.program import Link
from gptstudio.runtime.credential_store import name_of
from gptstudio.runtime.credentials.declared import is_left_to_obot


class CredentialNeed(NamedTuple):
    name: str
    variables: tuple[str, ...]
    is_met: bool


def credential_need(link: Link, kept: Credential | None, variables: Mapping[str, str]) -> CredentialNeed:
    """The need of a link to a declared credential. Any other credential tool finds its own values when it runs."""
    name = name_of(link.reference)
    try:
        declaration = read_declaration(link.target.tool.body)
    except JsonError:
        return CredentialNeed(name, (), is_met=False)
    is_kept = kept and (kept.refresh_token or not kept.has_expired)
    is_met = is_kept or declaration.values_in(variables) or is_left_to_obot(declaration, variables)
    return CredentialNeed(name, tuple(declaration.required), bool(is_met))
