"""The panes that a launch does not show. Each is imported, built and wired when it is first needed."""

from functools import partial
from typing import TYPE_CHECKING

from gptstudio.history.requests import PastRequest

if TYPE_CHECKING:
    from gptstudio.ui.console.services import ServicesPane
    from gptstudio.ui.guidance.graph_pane import GraphPane
    from gptstudio.ui.history.pane import HistoryPane
    from gptstudio.ui.provider.metadata_pane import MetadataPane
    from gptstudio.ui.provider.pane import ProviderPane
    from gptstudio.ui.settings.dialog import SettingsDialog
    from gptstudio.ui.testing.pane import TestsPane
    from gptstudio.ui.window import MainWindow


def services(window: "MainWindow") -> "ServicesPane":
    from gptstudio.ui.console.services import ServicesPane

    pane = ServicesPane()
    pane.changed.connect(lambda: window.bottom.count_in(window.services, pane.alive))
    pane.restart_requested.connect(window.running.restart)
    return pane


def tests(window: "MainWindow") -> "TestsPane":
    from gptstudio.ui.testing.pane import TestsPane
    from gptstudio.ui.testing.tallies import tallies

    pane = TestsPane(window.engine, window.commands, window.editors.texts, window.navigation.go)
    for changed in (pane.changed, window.shelf.changed):
        changed.connect(lambda: window.tree.badges.show_tallies(tallies(pane.verdicts, window.shelf.outlines())))
    pane.changed.connect(window.commands.refresh)
    return pane


def past_runs(window: "MainWindow") -> "HistoryPane":
    from gptstudio.ui.history.pane import HistoryPane

    pane = HistoryPane(window.history)
    pane.run_requested.connect(window.running.run_again)
    pane.edit_requested.connect(partial(_edit_request, window))
    return pane


def provider(window: "MainWindow") -> "ProviderPane":
    from gptstudio.ui.provider.pane import ProviderPane
    from gptstudio.ui.provider.writer import FormWriter

    pane = ProviderPane(window.engine, FormWriter(window.editors), window.running.perform)
    pane.line_requested.connect(window.navigation.go_to_line)
    pane.configure.status_changed.connect(window.provider_badges.refresh)
    return pane


def metadata(window: "MainWindow") -> "MetadataPane":
    from gptstudio.ui.provider.metadata_pane import MetadataPane
    from gptstudio.ui.provider.writer import FormWriter

    pane = MetadataPane(FormWriter(window.editors))
    if current := window.navigation.tool:
        pane.show_tool(current)
    return pane


def graph(window: "MainWindow") -> "GraphPane":
    from gptstudio.ui.guidance.graph_pane import GraphPane

    pane = GraphPane(window.guide.links, window.guide.open)
    if current := window.navigation.tool:
        pane.show_tool(current)
    return pane


def settings(window: "MainWindow") -> "SettingsDialog":
    from gptstudio.ui.settings.dialog import SettingsDialog

    dialog = SettingsDialog(window, window.engine, window.history, window.appearance)
    window.console.changed.connect(dialog.credentials.refresh)
    dialog.general.remote_icons.toggled.connect(lambda: window.provider.pane.logo.reload())
    dialog.general.for_gptscript.toggled.connect(window.checking.check_all)
    dialog.finished.connect(window.provider_badges.refresh)
    return dialog


def _edit_request(window: "MainWindow", past: PastRequest) -> None:
    request = past.request
    if window.navigation.go_to_tool(request.source, request.folder, request.tool):
        window.run_pane.fill(request)
        window.tool_tabs.show_form()
    else:
        window.say(f"“{request.title}” is no longer there, or is not a file on this machine.")
