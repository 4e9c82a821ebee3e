"""How much the server takes on at once. Calls and connections both hold files, which the system limits."""

import sys

_MOST_CALLS = 256
_MOST_REQUESTS = 2000
_FILES_A_CALL = 16
_FILES_WANTED = 8192


def calls_at_once() -> int:
    return min(max(_file_limit() // _FILES_A_CALL, 1), _MOST_CALLS)


def requests_at_once() -> int:
    return min(_file_limit() // 4, _MOST_REQUESTS)


if sys.platform == "win32":

    def _file_limit() -> int:
        return _FILES_WANTED

    def raise_file_limit() -> None:
        """Windows has no such limit."""

else:
    import resource

    def _file_limit(*, hard: bool = False) -> int:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[hard]
        return _FILES_WANTED if limit == resource.RLIM_INFINITY else min(limit, _FILES_WANTED)

    def raise_file_limit() -> None:
        """The usual 1,024 would not hold a team's connections."""
        if _file_limit() < (most := _file_limit(hard=True)):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
