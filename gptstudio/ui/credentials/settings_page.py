"""The credentials that are stored. Their values are never shown."""

from collections.abc import Awaitable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from gptstudio.config.credential import Credential, credential_title
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.storage.vault import NOT_KEPT, Vault
from gptstudio.ui.background import Tasks
from gptstudio.ui.credentials.add_dialog import AddCredentialDialog
from gptstudio.ui.forms.dialog import FormDialog
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import (
    STRETCH,
    button,
    caption,
    column,
    label,
    popup_menu,
    row,
    sentence,
    styled,
    tooltip,
)
from gptstudio.ui.widgets.notices import Banner, Hint
from gptstudio.ui.widgets.tree import Tree

_NAME = Qt.ItemDataRole.UserRole


class CredentialsPage(QWidget):
    def __init__(self, store: CredentialStore, vault: Vault) -> None:
        super().__init__()
        self._store = store
        self._vault = vault
        self._tasks = Tasks(self)
        self._credentials: dict[str, Credential] = {}
        self.banner = Banner()
        self.list = styled(Tree("Credentials", ["Name", "Variables", "Expiry", "Used by"], is_flat=True), "table")
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._hint = Hint("credential", "None yet. Run a tool that has a credential, or add one.")
        add_button = button("Add…", lambda: self._tasks.start(self._add()))
        self.replace_button = button("Replace…", lambda: self._tasks.start(self._replace(self._selected())))
        self.forget_button = button("Forget", lambda: self._tasks.start(self._forget(self._selected())))
        self.revoke_button = button("Revoke…", self._offer_users)
        self.list.currentItemChanged.connect(lambda: self.revoke_button.setEnabled(bool(self._users())))
        about = label(
            "Kept in the system keyring, each for the registry that stored it. Others get it only if you agree. "
            "Forget one, and its tool asks again at the next run.",
            "muted",
            wraps=True,
        )
        buttons = row(add_button, self.replace_button, self.forget_button, self.revoke_button, STRETCH)
        layout = column(
            label("Credentials", "title"), about, self.banner, self.list, self._hint, buttons, margins=18, spacing=10
        )
        layout.setStretchFactor(self._hint, 1)
        self.setLayout(layout)
        self._show({})
        store.watch(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        async def load() -> None:
            self._show(await self._store.all())
            if not await self._vault.is_lasting():
                self.banner.say(NOT_KEPT, actions={"Unlock": self._unlock} if self._vault.is_locked else {})

        if self.isVisible():
            self._tasks.start(load(), replacing="load")

    def _show(self, credentials: dict[str, Credential]) -> None:
        self._credentials, selected = credentials, self._selected()
        self.list.clear()
        for name, credential in credentials.items():
            users = credential.users or ()
            used_by = "Nobody" if credential.users == () else ", ".join(map(_short, users))
            texts = [credential_title(name, users), ", ".join(credential.env), sentence(credential.state), used_by]
            item = QTreeWidgetItem(self.list, texts)
            item.setData(0, _NAME, name)
            item.setToolTip(0, tooltip(name))
            item.setToolTip(3, tooltip("\n".join(users)))
            item.setIcon(0, icon("credential", "amber"))
            item.setToolTip(1, tooltip("\n".join(credential.env)))
            if name == selected or not self.list.currentItem():
                self.list.setCurrentItem(item)
        for widget in (self.list, self.replace_button, self.forget_button, self.revoke_button):
            widget.setVisible(bool(credentials))
        self._hint.setVisible(not credentials)

    def _selected(self) -> str:
        return str(self.list.currentIndex().siblingAtColumn(0).data(_NAME))

    def _users(self) -> tuple[str, ...]:
        return self._credentials.get(self._selected(), Credential()).users or ()

    def _offer_users(self) -> None:
        def revoke(name: str, user: str) -> None:
            self._tasks.start(self._change(self._store.revoke(name, [user])))

        actions = {caption(user): partial(revoke, self._selected(), user) for user in self._users()}
        popup_menu(self, actions).popup(self.revoke_button.mapToGlobal(self.revoke_button.rect().bottomLeft()))

    def _unlock(self) -> None:
        self._vault.ask_again()
        self.banner.say("")
        self.refresh()

    async def _add(self) -> None:
        if added := await AddCredentialDialog(self, self._credentials).credential():
            await self._change(self._store.set_values(*added))

    async def _forget(self, name: str) -> None:
        await self._change(self._store.put(name, None))

    async def _replace(self, name: str) -> None:
        fields = {variable: {"writeOnly": True} for variable in self._credentials[name].env}
        title = f"Replace “{credential_title(name, self._credentials[name].users)}”"
        answers = await FormDialog(self, title, "A field that you leave blank keeps its value.", fields).answers()
        if answers and (typed := {variable: value for variable, value in answers.items() if value}):
            await self._change(self._store.set_values(name, typed))

    async def _change(self, is_kept: Awaitable[bool]) -> None:
        if not await is_kept and await self._vault.is_lasting():
            self.banner.say("The keyring refused the change, so it lasts only until GPT Studio ends.", is_error=True)


def _short(user: str) -> str:
    """A registry by its folder's name. A remote reference or an origin stays whole."""
    return Path(user).name if Path(user).is_absolute() else user
