import sys

from keyring.backend import KeyringBackend


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password

    def delete_password(self, service, username):
        del self.entries[service, username]


def files_holding(secret, folder):
    """A temporary file is nameless on Unix. On Windows it has a name, but cannot be opened."""
    files = (path for path in folder.rglob("*") if path.is_file() and not _is_open_temporary(path))
    return [path for path in files if secret.encode() in path.read_bytes()]


def _is_open_temporary(path):
    try:
        path.open("rb").close()
    except PermissionError:
        return sys.platform == "win32" and path.name.startswith("tmp")
    return False
