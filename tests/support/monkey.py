"""Uses the real program at random: `python -m tests.support.monkey SEED STEPS PATH…`.

It prints each step before it takes it, since background work makes a seed take other turns each time.
`MONKEY_PORTS` names the ports on loopback that it may connect to.
"""

import gc
import os
import random
import signal
import sys
from functools import partial
from pathlib import Path

import keyring
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QKeySequence, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QTabBar,
    QTreeView,
    QWidget,
)

from tests.support import inside
from tests.support.browser import browser_for
from tests.support.inside import log_whole_tracebacks
from tests.support.keyrings import MemoryKeyring
from tests.support.program import run_program
from tests.support.widgets import LEFT, as_caption, named, names_of, open_paths, value_of

# Whatever is made of these is harmless as a shell's command and as a file's name.
TEXTS = (
    *("", " ", "a", "x", "tool", "who", "other.gpt", "7", "-1", "1.50", "true", "é😀", "<b>&", "{", "[1, 2]", '"'),
    *('{"x": 1}', "\n", "\n---\nName: b\n", "\nParam: n: a number\n", "\nTools: day\n", "\nContext: day\n", "w" * 300),
)
KEYS = (
    *("Tab", "Tab", "Shift+Tab", "Up", "Down", "Down", "Left", "Right", "Return", "Return", "Space", "Escape"),
    *("Backspace", "Delete", "Home", "End", "PgDown", "Shift+Down", "A", "1"),
)
_LEAVING = ("Tab", "Shift+Tab", "Return", "Escape")
FAVOURITES = (
    *("Run", "Continue", "Continue", "Step to the Next Call", "Stop", "Save as Test…", "Run Tests", "Undo"),
    *("Maximise the Pane", "Split the Editor", "Fold or Unfold All"),
)
# The examples install packages, a preset is the address of a real service, and a server takes a fixed port.
AVOIDED = {"Quit", "Open the Examples", "Try an Example", "Add service", "Name of the new service", "Serve over HTTP…"}
AVOIDED |= {"Connect to MCP Server…"}  # It would start whatever has been typed, as a program.


class Monkey:
    def __init__(self, window, seed, steps):
        self._window = window
        self._random = random.Random(seed)
        self._steps = steps
        self._taken = 0
        self._plan = []
        """The next steps in the window. Chance alone would seldom get as far as a run's result."""
        self._work = Path.cwd()
        self._originals = {path: path.read_bytes() for path in sorted(self._work.rglob("*")) if path.is_file()}
        self._timer = QTimer(window, singleShot=True, interval=5, timeout=self._step)
        self._timer.start()

    def _step(self):
        if self._taken % 100 == 0 and (unsafe := [*inside.unwatched_wrappers(), *inside.doubly_owned()]):
            print(f"Python and Qt may both free these: {unsafe}", file=sys.stderr)
        if self._taken == self._steps:
            while popup := QApplication.activePopupWidget():
                popup.close()
            print("done", flush=True)
            signal.raise_signal(signal.SIGTERM)
            return
        self._taken += 1
        # A copied command or path must not be pasted into a script, which may then be run.
        QApplication.clipboard().setText(self._any(TEXTS))
        self._timer.start()  # First, since a button's menu has an event loop of its own.
        dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each.isVisible())
        front = QApplication.activePopupWidget() or QApplication.activeModalWidget() or next(dialogs, self._window)
        if not (front.isActiveWindow() or QApplication.activePopupWidget()):
            front.activateWindow()
        self._act_in(front)

    def _act_in(self, front):
        if isinstance(front, QMenu):
            self._pick_from(front)
        elif isinstance(front, QFileDialog):
            self._choose_path(front)
        elif front is not self._window and (QApplication.activePopupWidget() or self._random.random() < 0.08):
            self._say("close", front)
            front.close()
        elif front is self._window and self._plan:
            self._plan.pop(0)()
        else:
            weights = self._weights_anywhere()
            if front is self._window:
                weights |= {self._command: 10, self._favourite: 6, self._click_tab: 4, self._ask_for_menu: 2}
                weights |= {self._open: 1, self._disturb: 1, self._plan_a_run: 4, self._plan_a_visit: 5}
            self._random.choices(list(weights), list(weights.values()))[0](front)

    def _weights_anywhere(self):
        return {self._click: 10, self._click_row: 8, self._press: 6, self._enter: 5, self._choose: 2}

    def _plan_a_run(self, window):
        path = self._any(each for each in self._originals if each.suffix == ".gpt" or each.name == "pets.yaml")

        def repair():
            if (editor := named(window, "Editor", QPlainTextEdit)) and not editor.isReadOnly():
                self._say("repair and go to line", line := self._random.randrange(editor.blockCount()))
                if value_of(editor) != (text := self._originals[path].decode()):
                    editor.selectAll()
                    editor.insertPlainText(text)
                editor.setTextCursor(QTextCursor(editor.document().findBlockByNumber(line % editor.blockCount())))

        titles = [*["Toggle Breakpoint"] * (self._random.random() < 0.3), "Form", "Run"]
        self._plan = [partial(self._open, window, path), repair, *(partial(self._command, window, it) for it in titles)]

    def _plan_a_visit(self, window):
        """Stay a while in the panes of one area."""
        if bar := named(window, self._any(["Panes about runs and problems", "Panes about the tool"]), QTabBar):
            weights = self._weights_anywhere() | {self._ask_for_menu: 2, self._click_tab: 3}
            acts = self._random.choices(list(weights), list(weights.values()), k=10)
            self._plan = [partial(act, bar.parentWidget()) for act in acts]

    def _command(self, window, title=None):
        actions = [each for menu in window.menuBar().actions() for each in menu.menu().actions()]
        actions += [
            each for item in actions if item.menu() and item.text() != "Open Recent" for each in item.menu().actions()
        ]
        if action := self._any(each for each in _usable(actions) if title in (None, each.text())):
            self._say("command", action.text())
            action.trigger()

    def _favourite(self, window):
        self._command(window, self._any(FAVOURITES))

    def _pick_from(self, menu):
        action = self._any(_usable(menu.actions()))
        self._say("pick", action and action.text())
        menu.close()
        if action:
            action.trigger()

    def _choose_path(self, dialog):
        path = self._any([*self._originals, self._work, self._work / "new.gpt"])
        self._say("path", path)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        is_folder_wanted = dialog.fileMode() is QFileDialog.FileMode.Directory
        can_take = path.is_dir() == is_folder_wanted and (path.exists() or dialog.acceptMode().name == "AcceptSave")
        dialog.accept() if can_take else dialog.reject()

    def _click(self, front):
        if button := self._control(front, QAbstractButton):
            self._say("click", button)
            QTest.mouseClick(button, LEFT)

    def _click_tab(self, front):
        if bar := self._control(front, QTabBar):
            index = self._any(filter(bar.isTabVisible, range(bar.count()))) or 0
            self._say("tab", bar.tabText(index))
            QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())

    def _click_row(self, front):
        if view := self._control(front, QAbstractScrollArea):
            point = self._point_in(view)
            self._say("click in", view, point.toTuple())
            if isinstance(view, QTreeView) and self._random.random() < 0.5:
                view.expand(view.indexAt(point))
            held = self._any([Qt.KeyboardModifier.NoModifier] * 5 + [Qt.KeyboardModifier.ControlModifier])
            self._any([QTest.mouseClick] * 4 + [QTest.mouseDClick])(view.viewport(), LEFT, held, point)

    def _ask_for_menu(self, front):
        if control := self._control(front, QAbstractScrollArea | QTabBar):
            widget, point = control if isinstance(control, QTabBar) else control.viewport(), self._point_in(control)
            self._say("menu of", control, point.toTuple())
            event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
            QApplication.sendEvent(widget, event)

    def _press(self, front):
        key, widget = self._any(KEYS), front.focusWidget() or front
        is_safe = AVOIDED.isdisjoint(names_of(widget)) and (key in _LEAVING or not _holds_path(widget))
        if is_safe and widget.isVisible():  # A window that is not active leaves its focus on what it hides.
            self._say("press", key, widget)
            combination = QKeySequence(key)[0]
            QTest.keyClick(widget, combination.key(), combination.keyboardModifiers())

    def _enter(self, front):
        if field := self._control(front, QLineEdit | QPlainTextEdit):
            self._say("enter", repr(QApplication.clipboard().text())[:30], field)
            field.setFocus()
            if _holds_path(field) or (isinstance(field, QLineEdit) and self._random.random() < 0.7):
                field.selectAll()
            field.paste()

    def _choose(self, front):
        if (box := self._control(front, QComboBox)) and box.count():
            self._say("choose", index := self._random.randrange(box.count()), box)
            box.setCurrentIndex(index)
            box.activated.emit(index)

    def _open(self, window, path=None):
        self._say("open", path := path or self._any([*self._originals, self._work]))
        self._restore(path)
        open_paths(window, path)

    def _disturb(self, window):
        """What else goes on while the user works."""
        path, what = self._any(self._originals), self._any(["resize", "collect", "change", "delete", "restore"])
        self._say(what, path)
        if what == "resize":
            window.resize(self._random.randint(900, 1600), self._random.randint(600, 1000))
        elif what == "collect":
            gc.collect()
        elif what == "restore":
            for each in self._originals:
                self._restore(each)
        elif path.is_file():
            path.unlink() if what == "delete" else path.write_bytes(path.read_bytes() + b"\n")

    def _restore(self, path):
        if path in self._originals and not path.is_dir() and not path.parent.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._originals[path])

    def _control(self, front, kind):
        found = front.findChildren(kind if isinstance(kind, type) else QWidget)
        usable = (each for each in found if isinstance(each, kind) and each.isVisible() and each.isEnabled())
        return self._any(each for each in usable if AVOIDED.isdisjoint(names_of(each)))

    def _point_in(self, widget):
        """Rows gather at the top."""
        height = widget.height() * self._random.random() ** (2 if isinstance(widget, QAbstractItemView) else 1)
        return QPoint(self._random.randrange(max(widget.width(), 1)), int(height))

    def _any(self, choices):
        return self._random.choice(choices) if (choices := list(choices)) else None

    def _say(self, *words):
        names = (min(names_of(each) or [type(each).__name__]) if isinstance(each, QWidget) else each for each in words)
        print(self._taken, *names, flush=True)


def _holds_path(widget):
    """Part of a path or an address would lead to somewhere else."""
    is_field = isinstance(widget, QLineEdit | QPlainTextEdit) and widget.accessibleName() != "Editor"
    return is_field and "/" in value_of(widget)


def _usable(actions):
    enabled = (each for each in actions if each.isEnabled() and each.isVisible() and each.text())
    return (each for each in enabled if as_caption(each.text()) not in AVOIDED)


class Fence:
    """An audit hook, in case a random edit makes an address or a path that is not the test's own."""

    def __init__(self):
        self._ports = set(os.environ["MONKEY_PORTS"].split())
        self._folder = str(Path.cwd().parent)

    def __call__(self, event, arguments):
        match event, arguments:
            case "subprocess.Popen", (*_, {"PORT": port}):  # A daemon.
                self._ports.add(port)
            case ("socket.connect", (_, (host, port, *_))) | ("socket.getaddrinfo", (host, port, *_)):
                if host not in ("127.0.0.1", b"127.0.0.1") or str(port) not in self._ports:
                    raise ConnectionRefusedError
            case ("os.mkdir", (str(path), *_)) | ("os.rename", (_, str(path), *_)):
                if path.startswith("/") and not (path.startswith(self._folder) or os.path.lexists(path)):
                    raise PermissionError


def main(seed, steps, *paths):
    sys.addaudithook(Fence())
    keyring.set_keyring(MemoryKeyring())
    log_whole_tracebacks()
    sys.argv[1:], monkeys = paths, []
    with browser_for("http", "https", "file", "mailto"):
        run_program(lambda window: monkeys.append(Monkey(window, int(seed), int(steps))))


if __name__ == "__main__":
    main(*sys.argv[1:])
