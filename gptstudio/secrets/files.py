"""The files in which people keep their keys."""

import re
from pathlib import Path

_NAMES = (
    r"\.env(rc)?([._-].*)?|.*\.env|\.dev\.vars|[._]netrc|\.(npmrc|yarnrc(\.yml)?|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto)"
    r"|\.(git-credentials|vault-token|dockercfg)|\.\w*history|id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|kubeconfig"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars|secrets?)"
    r"|(.*[._-])?(secrets?|credentials?|tokens?|service[_-]?account|client[_-]?secret[\w.-]*)(\.(json|ya?ml|toml|ini|txt))?"
)
_SAMPLES = r".*[._-](example|sample|template|dist|defaults?)(\.\w+)?|.*\.pub"
_FOLDERS = {".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", "gcloud", "keyrings"}


def is_secret_file(path: Path) -> bool:
    """Only the path tells. A repository's config is among them, since the address of a remote may hold a token."""
    name = path.name.lower()
    if re.fullmatch(_SAMPLES, name):
        return False
    return (
        bool(re.fullmatch(_NAMES, name)) or path.parts[-2:] == (".git", "config") or not _FOLDERS.isdisjoint(path.parts)
    )
