"""The files in which people keep their keys."""

import re
from pathlib import Path

_NAMES = (
    r"\.env(rc)?([._-].*)?|.*\.env|\.(flaskenv|renviron)|\.dev\.vars|[._]netrc|\.(npmrc|yarnrc(\.yml)?|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto)"
    r"|\.(git-credentials|vault-token|dockercfg)|\.\w*history|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|kubeconfig"
    r"|\.terraformrc|rclone\.conf|wp-config\.php|(\.?mcp|auth|local\.settings|claude_desktop_config)\.json"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars(\.json)?|secrets?)"
    r"|(.*[._-])?(secrets?|credentials?|(?<!design.)tokens?|passwords?|api[_-]?keys?|client[_-]?secret[\w.-]*"
    r"|service[_-]?account([_-]?key)?)(\.(json|ya?ml|toml|ini|txt|xml|csv))?"
)
_SAMPLES = r".*[._-](example|sample|template|dist|defaults?)(\.\w+)?|.*\.(pub|d\.ts)"
_BACKUP = r"(~|\.(bak|backup|old|orig|save))$"
_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store"}
_PLACES = (".git/config", ".docker/config.json", "gh/hosts.yml", ".m2/settings.xml", ".config/gcloud", "share/keyrings")


def is_secret_file(path: Path) -> bool:
    """Only the path tells. A repository's config is among them, since the address of a remote may hold a token."""
    name = re.sub(_BACKUP, "", path.name.lower())
    if re.fullmatch(_SAMPLES, name):
        return False
    is_at_a_place = any(f"/{place}/" in f"/{path.as_posix()}/" for place in _PLACES)
    return bool(re.fullmatch(_NAMES, name)) or is_at_a_place or not _FOLDERS.isdisjoint(path.parts)
