import json

import psutil
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support import inside
from tests.support.fonts import skip_without_monospace
from tests.support.processes import is_alive
from tests.support.tools import CALLS_DAEMON, DAEMON
from tests.support.widgets import LEFT, rows_of


def in_view(app):
    return [line.text for line in inside.lines_in_view(app.output_view)]


def copied(app):
    QApplication.clipboard().setText("")
    app.press("Ctrl+C")
    return app.until(QApplication.clipboard().text)


def test_the_streams_are_told_apart_on_the_screen(app):
    app.open_text("#!/bin/sh\necho out; until [ -e go ]; do sleep 0.02; done; echo err >&2; exit 3")
    app.start()
    app.expect(lambda: app.output, "out\n")
    app.path.with_name("go").touch()
    assert (app.finish(), app.status[:6]) == ("out\nerr\n", "exit 3")
    lines, image = inside.lines_in_view(app.output_view), app.output_view.viewport().grab().toImage()
    assert [line.stream for line in lines] == ["stdout", "stderr"]
    bars = [image.pixelColor(4, line.top + 4).name() for line in lines]
    assert bars == [inside.colours()["surface"], inside.colours()["error"]]


def test_the_streams_never_share_a_line(app, write):
    app.open_text("#!/bin/sh\nprintf out; until [ -e go ]; do sleep 0.02; done; printf err >&2")
    app.start()
    app.expect(lambda: app.output, "out")
    write("go")
    assert app.finish() == "out\nerr"


def test_a_daemons_log_is_red_only_once_it_has_failed(app):
    app.open_text(CALLS_DAEMON, DAEMON.replace("\nimport json", "\nimport sys; sys.stdout = sys.stderr\nimport json"))
    pid = json.loads(app.run())["pid"]
    app.pane("Services")
    app.until(lambda: "serving /do" in app.output)

    def bar():
        line = next(line for line in inside.lines_in_view(app.output_view) if "serving" in line.text)
        return app.output_view.viewport().grab().toImage().pixelColor(4, line.top + 4).name()

    assert bar() == inside.colours()["border"]
    psutil.Process(pid).kill()
    app.expect(bar, inside.colours()["error"])


def test_a_long_name_wraps_instead_of_being_cut_off(app):
    app.open_text("Name: short\n#!sys.echo\nhi", f"Name: {'long ' * 15}name\n#!sys.echo\nhi")
    app.run()
    app.go_to(5)
    app.run()
    long, short = (row.treeWidget().visualItemRect(row).height() for row in app.runs)
    assert long > short


def test_a_name_does_not_wrap_in_the_middle_of_a_word(app):
    app.open_text("Name: short\n#!sys.echo\nhi", f"Name: {'long' * 15}\n#!sys.echo\nhi")
    app.run()
    app.go_to(5)
    app.run()
    long, short = (row.treeWidget().visualItemRect(row).height() for row in app.runs)
    assert long == short


def test_a_million_lines_are_all_reachable_and_the_window_works_meanwhile(app, write):
    app.open_text("#!/bin/sh\nseq -f %079.0f 1000000; until [ -e go ]; do sleep 0.02; done")
    app.start()
    app.until(lambda: in_view(app))
    app.type("# typed\n")
    assert app.text.startswith("# typed\n")
    write("go")
    app.wait_for_runs()
    assert (int(in_view(app)[-1]), app.status.endswith(" · 1,000,000 lines")) == (1_000_000, True)
    bar = app.output_view.verticalScrollBar()
    for fraction in (0, 0.25, 0.5, 0.9):
        bar.setValue(round(bar.maximum() * fraction))
        first, second, *rest = inside.lines_in_view(app.output_view)
        assert [int(first.text), int(second.text)] == [first.number + 1, first.number + 2]
        assert first.number == pytest.approx(1_000_000 * fraction, abs=len(rest) + 3)
    app.press("Ctrl+3", "Ctrl+F")
    app.paste("0912345")
    assert app.says("Line 9", app.pane("Runs")) == "Line 912,345"
    assert f"{912345:079}" in in_view(app)


def test_it_follows_the_end_unless_scrolled_up(app, write):
    app.open_text(
        "#!/bin/sh\nseq 100; for n in 1 2; do until [ -e go$n ]; do sleep 0.02; done; seq ${n}01 ${n}99; done"
    )
    app.press("Ctrl+Return", "Ctrl+3")
    app.expect(lambda: in_view(app)[-1:], ["100"])
    app.press("PgUp", "Up")
    before = in_view(app)
    assert "100" not in before
    write("go1")
    app.says(" · 199 lines")
    assert in_view(app) == before
    app.press("End")
    write("go2")
    app.finish()
    assert in_view(app)[-1] == "299"


def test_one_5_mb_line_shows_to_its_end_and_copies_whole(app):
    app.open_text("#!python3\nprint('ab' * 2_500_000 + 'END')")
    app.run()
    assert (in_view(app)[-1].endswith("END"), app.status.endswith(" · 1 line")) == (True, True)
    app.press("Ctrl+3", "Home", "Down")
    top = inside.lines_in_view(view := app.output_view)[0]
    assert (top.number, top.rows_above) == (0, 1)
    app.press("Ctrl+A")
    assert copied(app) == "ab" * 2_500_000 + "END\n"
    assert view.horizontalScrollBar().maximum() == 0
    app.click("Wrap long lines")
    assert view.horizontalScrollBar().maximum() > 0


def test_wide_characters_take_two_cells_and_select_by_mouse(app):
    skip_without_monospace()
    app.open_text("#!sys.echo\nabcdef|\n日本😀|")
    app.run()
    narrow, wide = inside.lines_in_view(app.output_view)
    assert wide.width == pytest.approx(narrow.width, abs=1.5)
    cell, viewport = narrow.width / 7, app.output_view.viewport()
    QTest.mousePress(viewport, LEFT, pos=QPoint(narrow.left + round(4 * cell), narrow.top + 4))
    QTest.mouseMove(viewport, end := QPoint(wide.left + round(6 * cell), wide.top + 4))
    QTest.mouseRelease(viewport, LEFT, pos=end)
    assert copied(app) == "ef|\n日本😀"


def test_find_goes_both_ways_and_round(app):
    app.open_text("#!python3\nprint('needle\\nhay\\n' + 'x' * 2045 + 'Needle')")
    app.run()
    app.press("Ctrl+3", "Ctrl+F")
    app.type("needle")
    app.says("Line 1", console := app.pane("Runs"))
    for key, line, selection in (("Return", 3, "Needle"), ("Return", 1, "needle"), ("Shift+Return", 3, "Needle")):
        app.press(key)
        assert app.says("Line ", console) == f"Line {line}"
        app.click("Copy the selection, or all of the output")
        app.expect(QApplication.clipboard().text, selection)


def test_save_writes_what_is_shown_and_clear_forgets_it(app, work):
    app.open_text("#!/bin/sh\nprintf '1%%\\r\\033[32mdone\\033[0m\\n'")
    app.run()
    app.click("Save the output as text")
    app.choose_path(work / "log.txt")
    app.until((work / "log.txt").exists)
    assert (work / "log.txt").read_text() == "done\n"
    app.press("Ctrl+L")
    assert (app.output, app.runs) == ("", [])


def test_several_run_at_once_and_stop_ends_the_selected_one(app):
    app.open_text("#!/bin/sh\nsleep 60 & echo $!; wait")
    pids = []
    for _ in range(2):
        app.start()
        pids.append(app.until(lambda: app.output))
    app.click_row(app.runs[1])
    app.press("Ctrl+.")
    app.until(lambda: app.status.startswith("stopped"))
    assert list(map(is_alive, pids)) == [False, True]
    app.press("Ctrl+L")
    assert len(app.runs) == 1


def test_old_runs_make_room(app):
    app.open_text("#!sys.echo\nhi")
    started = []
    for _ in range(51):
        started.insert(0, app.start())
        app.wait_for_runs()
    assert app.runs == started[:50]


def test_a_run_is_a_tree_of_calls_with_their_input_and_output(app):
    app.open_text(
        "Name: main\nContext: ctx with x\nOutput Filter: loud\n#!/bin/sh\necho $GPTSCRIPT_CONTEXT",
        "Name: ctx\nParam: a: 1\n#!/bin/sh\necho got $A",
        "Name: loud\n#!/bin/sh\necho $OUTPUT | tr a-z A-Z",
    )
    assert app.run() == "GOT X\n"
    root = app.runs[0]
    assert [call.text(0) for call in rows_of(root)] == ["ctx · context", "main · body", "loud · output filter"]
    app.click_row(root.child(0))
    assert (app.output, root.child(0).text(1)[-1]) == ("got x\n", "s")
    app.click("Input")
    assert app.output == '{"a":"x"}'


def test_a_failure_shows_where_it_happened(app):
    app.open_text("Context: db\n#!/bin/true", "Name: db\n#!/bin/sh\necho no database >&2; exit 3")
    assert app.run() == "no database\n"
    assert app.says("context tool", app.pane("Runs")) == "The context tool 'db' exited with code 3"
    app.type("Tools: gone\n")
    app.run()
    assert app.says("gone", app.pane("Runs")) == "tool.gpt:1: there is no tool or file named 'gone'"


def test_binary_output_without_end_loses_its_oldest_part_and_can_be_stopped(app, work):
    app.open_text(
        "#!python3\nimport itertools, sys\nfor count in itertools.count():\n"
        "    sys.stdout.buffer.write((b'\\xff\\0' * 400 + b'\\n') * 1000)\n"
        "    if count == 700: open('flooded', 'w').close()"
    )
    app.start()
    app.until(lambda: in_view(app))
    app.pane("Problems")  # On a busy machine, painting thirty frames a second would leave no time for reading.
    app.until((work / "flooded").exists)
    app.says("oldest part of this output is gone", app.pane("Runs"))
    app.press("Ctrl+.")
    app.wait_for_runs()
    last = inside.lines_in_view(view := app.output_view)[-1]
    app.press("Ctrl+3", "Home")
    first = inside.lines_in_view(view)[0]
    assert (app.status[:7], first.number > 0) == ("stopped", True)
    assert (last.number - first.number - 1) * 801 <= 512 * 2**20
    app.click("Wrap long lines")
    assert in_view(app)[1] == "\ufffd\0" * 400
