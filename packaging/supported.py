"""Says why the pinned packages cannot be installed here, before pip fails. An old Python must be able to run it."""

import platform
import sys
import sysconfig

# These limits are those of PySide6's wheels. pin.sh checks that every other pin has a wheel within them.
PYTHONS = ((3, 11), (3, 15))
OLDEST = {
    ("glibc", "x86_64"): "2.34",
    ("glibc", "aarch64"): "2.39",
    ("macOS", "x86_64"): "14",
    ("macOS", "arm64"): "14",
    ("Windows", "win-amd64"): "10",
}


def obstacle(python, system, release, machine):
    """What stands in the way, or None. `system` is macOS, Windows, or the C library of a Linux."""
    if not PYTHONS[0] <= python[:2] <= PYTHONS[1]:
        oldest, newest = (".".join(map(str, version)) for version in PYTHONS)
        how = "the variable PYTHON" if system == "Windows" else f"make PYTHON=python{oldest} run"
        return f"GPT Studio needs Python {oldest} to {newest}. Name yours with: {how}"
    oldest = OLDEST.get((system, machine))
    if oldest is None:
        return "PySide6 has no build for this system. Use macOS, Python for x86-64 on Windows, or a Linux with glibc."
    if _numbers(release) < _numbers(oldest):
        return (
            f"On {machine}, PySide6 needs {system} {oldest} or newer, and this is {release}. Upgrade the system first."
        )
    return None


def _numbers(release):
    return [int(part) for part in release.split(".")]


if __name__ == "__main__":
    if sys.platform == "win32":
        sys.exit(obstacle(sys.version_info, "Windows", platform.version(), sysconfig.get_platform()))
    system, release = ("macOS", platform.mac_ver()[0]) if sys.platform == "darwin" else platform.libc_ver()
    sys.exit(obstacle(sys.version_info, system, release, platform.machine()))
