# The standalone app, for PyInstaller. `make app` builds it.

import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from ruff import find_ruff_bin
from uv import find_uv_bin

from gptstudio import __version__
from gptstudio.desktop.launcher import FILE_KIND, LAUNCHER
from gptstudio.desktop.linux import MIME_TYPE
from gptstudio.storage.folders import resource

HERE = Path(CONF["specpath"])
sys.path.insert(0, str(HERE))

import icons
import notices
import trimming

notices.python_licence()  # If it is missing, say so before the long analysis.
analysis = Analysis(
    [str(HERE / "start.py")],
    pathex=[str(HERE.parent)],
    # The packages uv and ruff look for their programs in a `bin` beside themselves.
    binaries=[(find_uv_bin(), "bin"), (find_ruff_bin(), "bin")],
    # The metadata holds the entry points by which keyring finds its back ends.
    datas=[
        (str(resource()), "gptstudio/resources"),
        (str(HERE.parent / "docs"), "gptstudio/docs"),
        *copy_metadata("gptstudio", recursive=True),
    ],
    # Commands are imported by name, and so is httpx2, on a thread.
    hiddenimports=[*collect_submodules("gptstudio", on_error="raise"), "httpx2", "socksio"],
    excludes=[*trimming.DEVELOPMENT_MODULES, "PySide6.QtNetwork"],
)
analysis.exclude_system_libraries(trimming.SYSTEM_LIBRARIES)
binaries, datas = trimming.trimmed(analysis.binaries, analysis.datas)
# That hook would load Qt for every command, and overwrite the user's QT_PLUGIN_PATH for every tool.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]
modules = PYZ(analysis.pure)
licences = Path(CONF["workpath"], notices.NAME)
licences.write_text(notices.text_for([*analysis.pure, *scripts, *binaries, *datas]), "utf-8")
datas.append((notices.NAME, str(licences), "DATA"))


def program(name, *, has_console):
    icon = str(resource("icons", "gptstudio.ico")) if sys.platform == "win32" else None
    return EXE(modules, scripts, name=name, console=has_console, icon=icon, exclude_binaries=True)


# Windows and macOS mark a program as having a console or none. On Linux a second name is enough.
launchers = [] if sys.platform == "linux" else [program(LAUNCHER, has_console=False)]
folder = COLLECT(program("gptstudio", has_console=True), *launchers, binaries, datas, name="gptstudio")
if not launchers:
    Path(folder.name, LAUNCHER).symlink_to("gptstudio")

if sys.platform == "darwin":
    icons.write_icon(icon := Path(CONF["workpath"], "gptstudio.icns"))
    BUNDLE(
        folder,
        name="GPT Studio.app",
        icon=str(icon),
        version=__version__,
        bundle_identifier="org.gptstudio.GPTStudio",
        info_plist={
            "CFBundleExecutable": LAUNCHER,
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": FILE_KIND,
                    "CFBundleTypeRole": "Editor",
                    "CFBundleTypeIconFile": icon.name,
                    "LSHandlerRank": "Default",
                    "LSItemContentTypes": ["ai.gptscript.gpt"],
                }
            ],
            "UTImportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": "ai.gptscript.gpt",
                    "UTTypeDescription": FILE_KIND,
                    "UTTypeConformsTo": ["public.plain-text"],
                    "UTTypeTagSpecification": {"public.filename-extension": ["gpt"], "public.mime-type": MIME_TYPE},
                }
            ],
        },
    )
