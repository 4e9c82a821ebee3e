"""The licences of all that the standalone build holds, as one text."""

import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from trimming import Entry

NAME = "LICENCES.txt"
_TEXTS = Path(__file__).with_name("licences")
_LICENCE_WORDS = ("licen", "copying", "notice")


def text_for(entries: Iterable[Entry]) -> str:
    sources = {Path(source).resolve() for _, source, _ in entries if source}
    sections = {"Qt": [_TEXTS / name for name in ("Qt.txt", "LGPL-3.0.txt", "GPL-3.0.txt")]}
    sections[f"Python {platform.python_version()}"] = [python_licence()]
    sections |= {_title(package): _licences_of(package) for package in _packages_among(sources)}
    sections |= {f"{name}, from the system": [Path("/usr/share/doc", name, "copyright")] for name in _debs(sources)}
    return "".join(
        f"{'=' * 79}\n{title}\n{'=' * 79}\n\n" + "".join(f"{file.read_text('utf-8', 'replace')}\n" for file in files)
        for title, files in sections.items()
    )


def python_licence() -> Path:
    """conda-forge's Python for Windows has its own name for the file."""
    folders = (Path(platform.__file__).parent, Path(sys.base_prefix))
    places = [folder / name for folder in folders for name in ("LICENSE.txt", "LICENSE_PYTHON.txt")]
    if found := next(filter(Path.exists, places), None):
        return found
    sys.exit(f"The app must carry Python's licence, and this Python has none. Put it at {places[0]}.")


def _packages_among(sources: set[Path]) -> list[Distribution]:
    """PyInstaller's own code starts the program, so it is among them."""
    found = (package for package in distributions() if not sources.isdisjoint(_files_of(package)))
    return sorted((package for package in found if package.name != "gptstudio"), key=lambda each: each.name.lower())


def _files_of(package: Distribution) -> Iterator[Path]:
    return (Path(file.locate()).resolve() for file in package.files or ())


def _licences_of(package: Distribution) -> list[Path]:
    described = (file for file in _files_of(package) if any(part.endswith(".dist-info") for part in file.parts))
    return [file for file in described if any(word in file.name.lower() for word in _LICENCE_WORDS)]


def _title(package: Distribution) -> str:
    about = package.metadata
    classifiers = (each.rpartition(":: ")[2] for each in about.get_all("Classifier", ()) if each.startswith("License"))
    terms = about.get_all("License-Expression") or list(classifiers)
    return f"{package.name} {package.version}" + (f" ({', '.join(terms)})" if terms else "")


def _debs(sources: set[Path]) -> list[str]:
    """The Debian packages that libraries were taken from. One may be listed under /lib and lie in /usr/lib."""
    patterns = [f"*/{source.name}" for source in sources if source.is_relative_to("/usr/lib") and ".so" in source.name]
    if not (patterns and shutil.which("dpkg-query")):
        return []
    listed = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    return sorted({line.partition(":")[0] for line in listed.splitlines() if not line.startswith("diversion")})
