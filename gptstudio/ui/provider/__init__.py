"""The Provider pane with its Describe and Configure sides, and providers' badges."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gptstudio.config.general import REMOTE_ICONS
from gptstudio.ui.app.app import App
from gptstudio.ui.shell.commands import Command, Intent, Menu
from gptstudio.ui.shell.panes import Area

if TYPE_CHECKING:
    from gptstudio.ui.provider.badges import ProviderBadges
    from gptstudio.ui.provider.pane import ProviderPane


def contribute(app: App) -> None:
    shown_file: Path | None = None

    @cache
    def badges() -> "ProviderBadges":
        from gptstudio.ui.provider.badges import ProviderBadges

        return ProviderBadges(app.backend.config, app.registries, app.tree_rows)

    def build() -> "ProviderPane":
        from gptstudio.ui.provider.pane import ProviderPane

        # A verdict is on the provider's own settings, which an environment would lie over.
        start = partial(app.runs.perform, in_environment=False)
        provider = ProviderPane(app.backend.config, app.logos, app.documents, start)
        provider.line_requested.connect(app.navigation.go_to_line)
        provider.configure.status_changed.connect(badges().refresh)
        return provider

    def show_tool() -> None:
        nonlocal shown_file
        provider = current if (current := app.selection.tool) and current.is_provider else None
        pane.offer(bool(provider))
        if provider:
            pane.content().show_tool(provider)
            if provider.path != shown_file:
                pane.suggest()
        shown_file = provider.path if provider else None

    def configure() -> None:
        pane.reveal()
        pane.content().sides.setCurrentWidget(pane.content().configure)
        pane.content().focus_first_field()

    def is_on_provider() -> bool:
        return bool(app.selection.tool and app.selection.tool.is_provider)

    pane = app.window.add_pane(Area.RIGHT, "Provider", build, is_offered=False)
    pane.wanted_width = 560
    app.started.connect(lambda: badges())
    app.selection.tool_changed.connect(show_tool)
    app.commands.add(
        Command(
            "Provider Settings", configure, (Menu.SETTINGS, 140), when=is_on_provider, intent=Intent.CONFIGURE_PROVIDER
        )
    )
    app.commands.take_over(Intent.FOCUS_FORM, lambda: pane.content().focus_first_field(), when=lambda: pane.is_in_front)
    app.settings_pages.add_switch(40, REMOTE_ICONS, "Load icons from the web")
