"""The cards of the Models page: one for each service, and one for each configured provider."""

import asyncio
import os
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from gptstudio.config.models import PRESETS, Api, ModelProtocol, ModelServices, join_model
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.run import Run
from gptstudio.storage.vault import NOT_KEPT
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.inputs import LineInput, SecretInput, SteadyBox
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, counted, icon_button, label, row, styled
from gptstudio.ui.widgets.notices import Banner

_PROTOCOLS = {
    "Automatic protocol": None,
    "Chat completions": ModelProtocol.CHAT,
    "Responses": ModelProtocol.RESPONSES,
    "Anthropic's messages": ModelProtocol.MESSAGES,
}


class Card(QFrame):
    """A source of models, whose connection can be tested."""

    default_wanted = Signal()
    """The user wants to choose the default model."""

    def __init__(self, models: ModelServices, source: str, title: str) -> None:
        super().__init__()
        self.source = source
        self._models = models
        self._tasks = Tasks(self)
        self._title = ElidedLabel("name")
        self._title.setText(title)
        self._test_button = button("Test connection", lambda: self._tasks.start(self._test(), replacing="test"))
        self._banner = Banner()
        styled(self, "card").setAccessibleName(title)

    def _lay_out(self, *parts: QWidget | QLayout) -> None:
        self.setLayout(column(*parts, self._banner, margins=12, spacing=8))

    async def _list_models(self) -> list[str]:
        """Ask the service for its models. Any failure raises `CallError`."""
        raise NotImplementedError

    async def _test(self) -> None:
        self._banner.say("Connecting…")
        try:
            names = await self._list_models()
        except CallError as error:
            self._banner.say(str(error), is_error=True)
            return
        self._models.store_list(self.source, names)
        offered = f"It offers {counted(len(names), 'model')}: {', '.join(names[:6])}"
        said = f"Connected. {offered if names else 'It lists no models.'}"
        said += f" and {len(names) - 6:,} more" if len(names) > 6 else ""
        lacks_default = names and not self._models.has_working_default(os.environ)
        if lacks_default and len(names) == 1:
            self._models.set_default(join_model(names[0], self.source))
            self._banner.say(f"{said}, which is now the default.")
        else:
            self._banner.say(said, actions={"Choose the default": self.default_wanted.emit} if lacks_default else {})


class ProviderCard(Card):
    def __init__(self, models: ModelServices, source: str, title: str, start_listing: Callable[[], Run]) -> None:
        super().__init__(models, source, title)
        self._start_listing = start_listing
        about = label("A provider of an open registry. Its settings are in its Provider pane.", "muted", wraps=True)
        self._lay_out(row(self._title, self._test_button), about)

    async def _list_models(self) -> list[str]:
        if not (outcome := await asyncio.shield(self._start_listing().finished)).is_success:
            raise CallError(outcome)
        return self._models.lists().get(self.source, [])


class ServiceCard(Card):
    removal_wanted = Signal()

    def __init__(self, models: ModelServices, name: str) -> None:
        super().__init__(models, name, name)
        self._api = Api(name) if name in list(Api) else None
        self.address = Field("Address", LineInput())
        self.key = Field("Key", SecretInput())
        self.address.changed.connect(self._store_address)
        self.key.changed.connect(lambda: self._tasks.start(self._store_key(self.key.input.value().strip())))
        self._protocol = SteadyBox()
        self._protocol.setAccessibleName("Protocol")
        self._protocol.addItems([text for text, each in _PROTOCOLS.items() if not self._api or each != "messages"])
        self._protocol.currentTextChanged.connect(lambda text: models.store_protocol(name, _PROTOCOLS[text]))
        if self._api is Api.ANTHROPIC:
            self._protocol.hide()
        remove = icon_button("trash", f"Remove {name}, and forget its key", self.removal_wanted.emit)
        fields = row(self.address, self.key, spacing=12)
        fields.setStretch(0, 3)
        fields.setStretch(1, 2)
        heading = row(self._title, self._protocol, self._test_button, remove)
        self._lay_out(heading, fields, label(self._about(), "muted", wraps=True))

    def load(self) -> None:
        """Show what is stored. That may unlock the keyring."""
        self._tasks.start(self._load(), replacing="load")

    def _about(self) -> str:
        if self._api is Api.ANTHROPIC:
            return "Prompts go here if their model's name starts with “claude-”."
        if self._api:
            return "Prompts go here if their Model line names no service, and no “claude-” model."
        advice = next((each.advice for each in PRESETS if self.source.startswith(each.name)), "")
        return f"A prompt uses it with the line “Model: NAME from {self.source}”. {advice}".strip()

    async def _load(self) -> None:
        service = await self._models.stored(self.source)
        self.key.input.show_value(service.key)
        self.address.input.show_value(service.address)
        with QSignalBlocker(self._protocol):
            self._protocol.setCurrentIndex(list(_PROTOCOLS.values()).index(service.protocol))
        self._show_what_stands_in()
        if self._api and os.environ.get(variable := self._api.address_variable):
            self._banner.say(f"{variable} is set in the environment, and is used instead of these.")

    def _store_address(self) -> None:
        self._models.store_address(self.source, self.address.input.value().strip())
        self._show_what_stands_in()

    def _show_what_stands_in(self) -> None:
        if api := self._api:
            is_used = os.environ.get(api.key_variable) and not self.address.input.value().strip()
            self.key.input.set_placeholder(f"Taken from {api.key_variable}" if is_used else "")
            self.address.input.set_placeholder(api.home)

    async def _store_key(self, key: str) -> None:
        self._banner.say("")
        if not await self._models.store_key(self.source, key):
            self._banner.say(NOT_KEPT)

    async def _list_models(self) -> list[str]:
        from gptstudio.agent.backend import check_service

        if not (service := await self._models.find(self.source, os.environ)).is_set_up:
            raise CallError("give it a key or an address first." if self._api else "give it an address first.")
        return await check_service(service)
