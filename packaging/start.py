"""Where the standalone build starts. Its two programs differ only in their names."""

import sys
from pathlib import Path

from gptstudio.cli import program
from gptstudio.desktop.launcher import BUNDLE, restore_environment

assert BUNDLE
restore_environment(BUNDLE)
if sys.argv[1:] == ["--search-patterns"]:
    from gptstudio.formats.patterns import serve

    serve()
    sys.exit()
if sys.argv[1:] == ["--analyse-python"]:
    from gptstudio.guidance.python import worker

    worker.serve()
    sys.exit()
if Path(sys.argv[0]).stem == "gptstudio-window":
    from gptstudio.cli.window import from_desktop

    sys.exit(from_desktop())
sys.exit(program())
