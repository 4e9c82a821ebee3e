"""GPT Studio's window, as its user knows it: a tree, an editor, a form, a console and other panes."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QDialog,
    QListWidget,
    QPlainTextEdit,
    QTabBar,
    QTreeWidget,
)

from tests.support import inside
from tests.support.person import Person
from tests.support.runs import gpt
from tests.support.widgets import (
    LEFT,
    as_caption,
    as_html,
    drop,
    is_reading,
    menu_item,
    named,
    open_paths,
    pixels_of,
    rows_of,
    shown,
    state_of,
    texts,
    value_of,
)

_MODIFIED = " ●"
_UNFINISHED = {"running", "paused", "waiting for you"}
_STATUS = re.compile(r".+ · .+ · [\d,]+ (lines?|tokens in, .+)")


class Driver(Person):
    def __init__(self, qtbot, wait, write, *paths):
        super().__init__(qtbot, inside.start_window(*paths))
        self._wait = wait
        self._write = write
        self._has_quit = False
        self.activate(self.window)

    def quit(self):
        """End as the program does after its window has closed. Unsaved text stays as a draft."""
        if not self._has_quit:
            self._has_quit = True
            self._wait(inside.shut_down(self.window))
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.turn()

    def rest(self):
        """Wait until nothing is left to do in the background, so as to see that something has not happened."""
        self.turn()
        self.expect(inside.passing_tasks, set())

    # Opening

    def open(self, *paths):
        open_paths(self.window, *paths)
        self.wait_for_tree()

    def open_text(self, *blocks, name="tool.gpt"):
        self.open(path := self._write(name, gpt(*blocks)))
        return path

    def drop(self, widget, *paths):
        drop(widget, *paths)
        self.wait_for_tree()

    def wait_for_tree(self):
        tree = self.tree
        self.until(lambda: not is_reading(tree))
        self.turn()

    # Panes

    def pane(self, title):
        """The pane under a tab, which is clicked unless it is already in view."""
        bar, index = self.until(lambda: self._tab(title), failure=lambda: f"there is no tab {title!r}")
        if bar.currentIndex() != index or not bar.parentWidget().currentWidget().isVisible():
            if bar.sizeHint().width() > bar.width():  # In a wide font it may be scrolled out of the bar.
                bar.parentWidget().widget(index).reveal()
            else:
                QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        return self.front_pane(title)

    def front_pane(self, title):
        """The pane under a tab, which must be in front already."""
        self.until(
            lambda: (tab := self._tab(title)) and tab[0].currentIndex() == tab[1],
            failure=lambda: f"the tab {title!r} is not in front",
        )
        return self._tab(title)[0].parentWidget().currentWidget()

    def tab_titles(self, name):
        bar = named(self.window, name, QTabBar)
        return [as_caption(bar.tabText(index)) for index in range(bar.count() if bar else 0) if bar.isTabVisible(index)]

    def pane_titles(self):
        """Without their counts, which may change at any moment."""
        bars = ("Panes about runs and problems", "Panes about the tool")
        return [title.partition(" (")[0] for bar in bars for title in self.tab_titles(bar)]

    def rows(self, name):
        """The top rows of a list. One that is not shown has none."""
        tree = named(self.window, name, QTreeWidget)
        return rows_of(tree) if tree else []

    def settings(self, page="General"):
        self.menu("File", "Settings…")
        pages = self.find("Pages", QListWidget, dialog := self.settings_window())
        (item,) = pages.findItems(page, Qt.MatchFlag.MatchExactly)
        QTest.mouseClick(pages.viewport(), LEFT, pos=pages.visualItemRect(item).center())
        self.turn()
        return dialog

    def settings_window(self):
        dialog = self.until(
            lambda: next((each for each in shown(self.window, QDialog) if each.windowTitle() == "Settings"), None)
        )
        self.activate(dialog)
        self.turn()
        return dialog

    def close_settings(self):
        self.click("Close", self.settings_window())
        self.activate(self.window)

    # The tree

    @property
    def tree(self):
        return self.find("Tools", QTreeWidget, self.window)

    def item(self, *labels):
        """A row of the tree, reached by opening the branches above it. An entry answers to its key and its name."""

        def reach():
            item = tree.invisibleRootItem()
            for label in labels:
                item.setExpanded(True)
                rows = (child for child in rows_of(item) if label in (child.text(0), inside.entry_key_of(child)))
                is_its_first_tool = item.parent() and inside.entry_key_of(item) and item.text(0) == label
                if not (item := next(rows, item if is_its_first_tool else None)):
                    break
            return item

        tree = self.tree
        return self.until(reach, failure=lambda: f"the tree has no row {labels}")

    def labels(self, *labels):
        (item := self.item(*labels)).setExpanded(True)
        return [child.text(0) for child in rows_of(item)]

    def pick(self, *labels):
        self.click_row(self.item(*labels))

    @property
    def selected(self):
        return [item.text(0) for item in self.tree.selectedItems()]

    # The editor

    @property
    def files(self):
        """The titles of the editor's tabs."""
        return self.tab_titles("Open files")

    @property
    def page(self):
        """All that is under the current file's tab: notices, the text, and the bar for finding."""
        return self._file_tabs.parentWidget().currentWidget()

    @property
    def editor(self):
        return self.find("Editor", QPlainTextEdit, self.window)

    @property
    def text(self):
        return value_of(self.editor)

    @property
    def line(self):
        return self.editor.textCursor().blockNumber() + 1

    @property
    def path(self):
        bar = self._file_tabs
        return Path(as_html(bar.tabToolTip(bar.currentIndex()))).expanduser()

    @property
    def is_modified(self):
        bar = self._file_tabs
        return bar.tabText(bar.currentIndex()).endswith(_MODIFIED)

    @property
    def has_unsaved_files(self):
        return any(title.endswith(_MODIFIED) for title in self.files)

    def go_to(self, line):
        editor = self.focus(self.editor)
        editor.setTextCursor(QTextCursor(editor.document().findBlockByNumber(line - 1)))

    def edit(self, old, new):
        """Select the first place that has the old text, and paste the new over it."""
        editor = self.focus(self.editor)
        found = editor.document().find(old)
        assert not found.isNull()
        editor.setTextCursor(found)
        self.paste(new)

    def save(self):
        self.press("Ctrl+S")
        self.until(lambda: not self.is_modified)

    @property
    def gutter(self):
        return self.find("Line numbers and Run marks", within=self.window)

    def mark_area(self, line):
        """Where the gutter has a line's mark."""
        editor, gutter = self.editor, self.gutter
        row = editor.cursorRect(QTextCursor(editor.document().findBlockByNumber(line - 1)))
        top = gutter.mapFromGlobal(editor.viewport().mapToGlobal(row.topLeft())).y()
        return QRect(QPoint(gutter.width() - 28, top), QPoint(gutter.width() - 14, top + row.height() - 1))

    def marked_lines(self):
        """The lines with a green Run mark, and those with a red or amber mark of a problem."""
        runs, problems = set(), set()
        for line in range(1, self.editor.blockCount() + 1):
            for pixel in pixels_of(self.gutter.grab(self.mark_area(line)).toImage()):
                if abs(pixel.green() - pixel.red()) > 30:
                    (runs if pixel.green() > pixel.red() else problems).add(line)
        return runs, problems

    # The form

    @property
    def form(self):
        return self.front_pane("Run")

    @property
    def title(self):
        """Of the tool that the form is for."""
        return texts(self.form)[0]

    def unfold_options(self):
        """The folder, the variables and the time limit."""
        self.click(next(each for each in shown(self.form, QAbstractButton) if each.text().startswith("Folder, var")))
        self.turn()

    def add_variable(self, name, value, button="Add Variable"):
        self.click(button)
        self.type(name)
        self.press("Tab")
        self.type(value)

    # Runs

    @property
    def runs(self):
        """Those that this window has made and still has, the newest first, even while another pane is in front."""
        return [row for row in self._run_rows if not inside.is_from_history(row)]

    @property
    def past_runs(self):
        return list(filter(inside.is_from_history, self._run_rows))

    def recall_runs(self, count=1):
        """Clear the finished runs, and wait for this many to be back from history, with the first one read."""
        self.activate(self.window)
        self.press("Ctrl+L", "Ctrl+7")
        self.until(lambda: len(self.past_runs) >= count and self.button("Run Again").isEnabled())
        return self.past_runs

    def do_with_run(self, title):
        self.click("More to do with this run")
        menu_item(popup := self.until(QApplication.activePopupWidget), title).trigger()
        popup.close()
        self._return_to(self.window)

    @property
    def _run_rows(self):
        lists = self.window.findChildren(QTreeWidget)
        return next((rows_of(each) for each in lists if each.accessibleName() == "Runs and their calls"), [])

    @property
    def output_view(self):
        """That of the pane in front (the runs or the services), even behind a table or a tree."""
        return self.until(lambda: self._output_view, failure=lambda: "no output is shown")

    @property
    def output(self):
        view = self._output_view
        return inside.whole_text(view) if view else ""

    @property
    def status(self):
        """The line above the output, such as "exit 0 · 5 ms · 2 lines"."""
        return next(filter(_STATUS.fullmatch, texts(self.output_view.parentWidget())), "")

    def start(self, action=None):
        """Start a run, by default with its key, and wait for its row."""
        before = self.runs[:1]
        action() if action else self.press("Ctrl+Return")
        return self.until(lambda: (newest := self.runs[:1]) != before and newest[0], failure=lambda: "no run began")

    def run(self, action=None):
        self.start(action)
        return self.finish()

    def wait_for_runs(self):
        self.until(lambda: (runs := self.runs) and _UNFINISHED.isdisjoint(map(state_of, runs)))
        if view := self._output_view:
            self.until(lambda: not inside.is_catching_up(view))

    def finish(self):
        self.wait_for_runs()
        return self.output

    @property
    def _output_view(self):
        views = (each for each in self.window.findChildren(QAbstractScrollArea) if each.accessibleName() == "Output")
        return next((each for each in views if each.parentWidget().isVisible()), None)

    @property
    def _file_tabs(self):
        return self.find("Open files", QTabBar, self.window)

    def _tab(self, title):
        for bar in shown(self.window, QTabBar):
            for index in filter(bar.isTabVisible, range(bar.count())):
                if re.fullmatch(rf"{re.escape(title)}( \([\d,]+\)|{_MODIFIED})?", as_caption(bar.tabText(index))):
                    return bar, index
        return None
