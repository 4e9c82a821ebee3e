"""The area under the editor. It is only its tabs until one of its panes has something to show."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget, QWidget

from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import framed, icon_button, row, splitter, styled

_GROWN_SHARE = 0.7
_LEAST_HEIGHT = 150
_LEAST_WIDTH = 400
_UNLIMITED = 2**24 - 1


class Drawer(QTabWidget):
    folding = Signal()
    main_area_toggled = Signal()

    def __init__(self, above: QWidget) -> None:
        super().__init__()
        self.share = 0.5
        """How much of the height it takes when it is unfolded. The user sets that by dragging."""
        self.is_folded = True
        self._may_grow = True
        (self._pages,) = self.findChildren(QStackedWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        self.main_area_button = icon_button(
            "maximise", "Take the editor's place, or give it back", self.main_area_toggled.emit, checkable=True
        )
        self._fold_button = icon_button("up", "Fold or unfold these panes", self._toggle)
        for each in (self.main_area_button, self._fold_button):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCornerWidget(framed(row(self.main_area_button, self._fold_button, margins=(0, 0, 6, 3), spacing=2)))
        self.tabBarClicked.connect(self._open_tab)
        self.splitter: QSplitter = splitter(Qt.Orientation.Vertical, {above: 1, self: 1})
        self.splitter.splitterMoved.connect(self._note_drag)
        self._fit()

    def unfold(self) -> None:
        if self.is_folded:
            self.is_folded = False
            self._fit()

    def grow(self) -> None:
        """Take most of the height, unless the user has just chosen another."""
        above, own = self.splitter.sizes()
        if self._may_grow and above and not self.is_folded and own < _GROWN_SHARE * (above + own):
            self._take(_GROWN_SHARE)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.LayoutRequest and self.is_folded:  # The tabs' height follows their style.
            self.setFixedHeight(self.tabBar().sizeHint().height())
        return super().event(event)

    def _open_tab(self, index: int) -> None:
        if index >= 0:
            self.setCurrentIndex(index)
            self.unfold()

    def _toggle(self) -> None:
        if not self.is_folded:
            self.folding.emit()
        self.is_folded = not self.is_folded
        self._fit()

    def _fit(self) -> None:
        self._pages.setVisible(not self.is_folded)
        self._fold_button.setIcon(icon("up" if self.is_folded else "down"))
        styled(self.tabBar(), "folded" if self.is_folded else "")
        self.setMinimumWidth(1 if self.is_folded else _LEAST_WIDTH)  # Or its widest pane would widen the window.
        if self.is_folded:
            self.setFixedHeight(self.tabBar().sizeHint().height())
        else:
            self.setMinimumHeight(_LEAST_HEIGHT)
            self.setMaximumHeight(_UNLIMITED)
        self._take(self.share)

    def _take(self, share: float) -> None:
        height = self.splitter.height() - self.splitter.handleWidth()
        self.splitter.setSizes([height - round(height * share), round(height * share)])

    def _note_drag(self) -> None:
        if not self.is_folded:
            above, own = self.splitter.sizes()
            self.share, self._may_grow = own / (above + own), False
