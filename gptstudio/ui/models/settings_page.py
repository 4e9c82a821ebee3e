"""The Models page: the default model, the services, and the providers that count as services."""

import os
from functools import partial
from itertools import count

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gptstudio.config.models import DEFAULT_MODEL, FALLBACK_MODEL, PRESETS
from gptstudio.library.tool_ref import ToolRef
from gptstudio.providers.status import configured_model_providers
from gptstudio.providers.trials import list_models
from gptstudio.runtime.request import RunRequest
from gptstudio.ui.app.app import App
from gptstudio.ui.background import Tasks
from gptstudio.ui.forms.inputs import SteadyBox
from gptstudio.ui.forms.model_input import ModelInput
from gptstudio.ui.forms.schema_form import Field
from gptstudio.ui.models.cards import Card, ProviderCard, ServiceCard
from gptstudio.ui.widgets.basic import STRETCH, button, column, discard, label, line_edit, row, scrolling, show_text

_NONE = "No service is set up yet. Pick one below and add it, then test its connection."


class ModelsPage(QWidget):
    def __init__(self, app: App) -> None:
        super().__init__()
        self._app = app
        self._models = models = app.backend.config.models
        self._tasks = Tasks(self)
        self._cards: dict[str, Card] = {}
        self._default = ModelInput("Default model", models.listed)
        self._default.set_placeholder(FALLBACK_MODEL)
        self._default.changed.connect(lambda: models.set_default(self._default.value()))
        app.settings.watch(DEFAULT_MODEL, self._show_default)
        self._none = label(_NONE, "muted", wraps=True)
        self._services, self._providers = column(spacing=10), column(spacing=10)
        self._preset = SteadyBox()
        self._preset.setAccessibleName("Kind of service")
        self._preset.addItems([preset.name for preset in PRESETS])
        self._preset.setMaxVisibleItems(len(PRESETS))
        self._preset.currentIndexChanged.connect(self._suggest_name)
        self._name = line_edit("Name of the new service")
        self._name.returnPressed.connect(self._add)
        self._fault = label(role="error", wraps=True)
        self._fault.hide()
        adder = column(
            row(self._preset, label("named", "muted"), self._name, button("Add service", self._add)),
            self._fault,
            spacing=4,
        )
        services = column(label("Services", "name"), self._none, self._services, self._providers, adder, spacing=10)
        default = Field(
            "Default model", self._default, "For prompts with no Model line. Testing a connection fills the list."
        )
        self._area = scrolling(column(label("Models", "title"), default, services, STRETCH, margins=18, spacing=14))
        self.setLayout(column(self._area))

    def showEvent(self, event: QShowEvent) -> None:
        self._show_default()
        self._show_services()
        for card in self._cards.values():
            if isinstance(card, ServiceCard):
                card.load()
        self._tasks.start(self._show_providers(), replacing="providers")

    def _show_default(self) -> None:
        self._default.show_value(self._models.settings.get(DEFAULT_MODEL))

    def _show_services(self) -> None:
        names = self._models.added(os.environ)
        self._keep_only(ServiceCard, names)
        for name in names:
            if name not in self._cards:
                self._services.addWidget(self._adopt(card := ServiceCard(self._models, name)))
                card.removal_wanted.connect(lambda name=name: self._tasks.start(self._remove(name)))
        self._suggest_name()

    async def _show_providers(self) -> None:
        providers = await configured_model_providers(self._app.backend.config, self._app.registries.outlines())
        self._keep_only(ProviderCard, [provider.source for provider in providers])
        for provider, title in providers.items():
            if provider.source not in self._cards:
                request = RunRequest(ToolRef(str(provider.path), provider.name or None), provider.path.parent)
                start = partial(self._app.runs.start, request, list_models)
                self._providers.addWidget(self._adopt(ProviderCard(self._models, provider.source, title, start)))

    def _keep_only(self, kind: type[Card], sources: list[str]) -> None:
        for card in [card for card in self._cards.values() if isinstance(card, kind) and card.source not in sources]:
            discard(self._cards.pop(card.source))
        self._none.setVisible(not self._cards)

    def _adopt(self, card: Card) -> Card:
        self._cards[card.source] = card
        self._none.hide()
        card.default_wanted.connect(self._choose_default)
        return card

    def _choose_default(self) -> None:
        self._area.ensureWidgetVisible(self._default)
        self._default.setFocus()
        self._default.box.showPopup()

    def _suggest_name(self) -> None:
        kind = self._preset.currentText()
        names = (kind if number == 1 else f"{kind} {number}" for number in count(1))
        self._name.setText(next(name for name in names if not self._models.fault_of_name(name, os.environ)))
        self._fault.hide()

    def _add(self) -> None:
        name, preset = " ".join(self._name.text().split()), PRESETS[self._preset.currentIndex()]
        show_text(self._fault, fault := self._models.fault_of_name(name, os.environ))
        if not fault:
            self._models.add(name, preset.address, preset.protocol)
            self._show_services()
            if isinstance(card := self._cards[name], ServiceCard):
                card.load()
                (card.key if preset.address.startswith("https:") else card.address).setFocus()
                QTimer.singleShot(0, card, partial(self._area.ensureWidgetVisible, card))

    async def _remove(self, name: str) -> None:
        await self._models.remove(name)
        self._show_services()
        if isinstance(card := self._cards.get(name), ServiceCard):  # The environment still sets it up.
            card.load()
