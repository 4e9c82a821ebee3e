"""`gptstudio install-desktop [--remove]`"""

import sys
from argparse import ArgumentParser, Namespace

from gptstudio.cli.messages import refuse, say
from gptstudio.desktop.launcher import LAUNCHER, find_launcher
from gptstudio.formats.problems import cause_of

if sys.platform == "win32":
    from gptstudio.desktop.windows import install, remove
else:
    from gptstudio.desktop.linux import install, remove


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="take them away again")


def main(options: Namespace) -> int:
    if sys.platform == "darwin":
        return refuse("macOS learns of an app from its bundle. Build one with 'make app' and move it to Applications.")
    try:
        if options.remove:
            notes = remove()
        elif launcher := find_launcher():
            notes = install(launcher)
        else:
            return refuse(f"this copy has no '{LAUNCHER}' program. Install it with pip first.")
    except OSError as error:
        say(f"{error.filename or 'the launcher'}: {cause_of(error)}")
        return 1
    for note in notes:
        say(note)
    print(f"GPT Studio is {'not ' if options.remove else ''}in your menu of applications now.")
    return 0
