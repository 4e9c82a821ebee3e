"""The Graph pane draws what the current tool uses and shares. Each tool is a button that opens it."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from gptstudio.guidance.graph import GraphRow, graph_rows
from gptstudio.guidance.hover import summary
from gptstudio.guidance.links import Links
from gptstudio.library.outline import kind_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.resolver import listed
from gptstudio.ui.app.selection import CurrentTool, Selection
from gptstudio.ui.background import Tasks
from gptstudio.ui.place import Place
from gptstudio.ui.style.icons import icon, kind_icon
from gptstudio.ui.style.theme import colour
from gptstudio.ui.widgets.basic import button, caption, column, label, tooltip

_MARGIN = 14
_INDENT = 34
_STEM = 14
_LANE = 10
_MOST_LANES = 12
_LANE_TINTS = ("blue", "amber", "teal", "purple", "green")


class _Canvas(QWidget):
    def __init__(self, rows: list[GraphRow], open_tool: Callable[[LoadedTool], None]) -> None:
        super().__init__()
        self.rows = rows
        self.nodes = [_node(each, open_tool) for each in rows]
        y = _MARGIN
        for each, node in zip(rows, self.nodes, strict=True):
            node.setParent(self)
            node.adjustSize()
            node.move(_MARGIN + each.depth * _INDENT, y)
            y += node.height() + self.fontMetrics().height() + 10
        self._boxes = {each: node.geometry() for each, node in zip(rows, self.nodes, strict=True)}
        self._shared = [each for each in rows if each.other_users][:_MOST_LANES]
        captions = (
            box.left() + self.fontMetrics().horizontalAdvance(_caption(each)) for each, box in self._boxes.items()
        )
        self._first_lane = max(*captions, *(box.right() for box in self._boxes.values())) + 2 * _LANE
        self.setMinimumSize(self._first_lane + len(self._shared) * _LANE, y)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for each in self.rows:
                for below in each.below:
                    self._draw_branch(painter, each, below)
            for lane, each in enumerate(self._shared):
                self._draw_lane(painter, each, lane)

    def _draw_branch(self, painter: QPainter, user: GraphRow, used: GraphRow) -> None:
        above, box = self._boxes[user], self._boxes[used]
        x, y = above.left() + _STEM + 0.5, box.center().y() + 0.5
        edge = QPainterPath(QPointF(x, above.bottom()))
        edge.lineTo(x, y - 8)
        edge.quadTo(x, y, x + 8, y)
        edge.lineTo(box.left(), y)
        painter.setPen(colour("faint"))
        painter.drawPath(edge)
        painter.setPen(colour("muted"))
        painter.drawText(box.left() + 2, box.top() - 4, _caption(used))

    def _draw_lane(self, painter: QPainter, used: GraphRow, lane: int) -> None:
        """A shared tool's other users are joined to one line at the right, which ends in an arrow at that tool."""
        x, tint = self._first_lane + lane * _LANE + 0.5, colour(_LANE_TINTS[lane % len(_LANE_TINTS)])
        boxes = [self._boxes[each] for each in (used, *used.other_users)]
        tip, *starts = (QPointF(box.right() + 1, box.center().y() + 0.5 + (lane % 5 - 2) * 4) for box in boxes)
        heights = [point.y() for point in (tip, *starts)]
        painter.setBrush(tint)
        painter.setPen(tint)
        painter.drawLine(QPointF(x, min(heights)), QPointF(x, max(heights)))
        painter.drawLine(tip, QPointF(x, tip.y()))
        painter.drawPolygon([tip, tip + QPointF(6, -3), tip + QPointF(6, 3)])
        for start in starts:
            painter.drawEllipse(QPointF(x, start.y()), 2, 2)
        tint.setAlphaF(0.35)
        painter.setPen(tint)
        for start in starts:
            painter.drawLine(start, QPointF(x, start.y()))


class GraphPane(QWidget):
    def __init__(self, selection: Selection, links: Callable[[], Links], go: Callable[[Place], None]) -> None:
        super().__init__()
        self._selection = selection
        self._links = links
        self._go = go
        self._tasks = Tasks(self)
        self.canvas: _Canvas | None = None
        self._hint = label(
            "This tool references no other. Add a Tools or Context line to see it here.", "muted", wraps=True
        )
        self._hint.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, 0)
        self._area = QScrollArea()
        self._area.setWidgetResizable(True)
        self._area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self._hint, self._area, spacing=0))
        selection.tool_changed.connect(self._follow_tool)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_tool()

    def _follow_tool(self) -> None:
        if self.isVisible() and (current := self._selection.tool):
            self._tasks.start(self._draw(current), replacing="draw")

    async def _draw(self, current: CurrentTool) -> None:
        links = self._links()
        rows = await asyncio.to_thread(graph_rows, links, links.tools(current.path, current.document)[current.number])
        self.canvas = _Canvas(rows, lambda tool: self._go(Place(tool.file.path, line=tool.line)))
        self._area.setWidget(self.canvas)
        self._hint.setVisible(len(rows) == 1)


def _caption(row: GraphRow) -> str:
    return f"{row.edge} · used by {len(row.users)}" if row.other_users else row.edge


def _node(row: GraphRow, open_tool: Callable[[LoadedTool], None]) -> QPushButton:
    if tool := row.tool:
        node = button(caption(row.title), partial(open_tool, tool), kind_icon(kind_of(tool.tool)))
    else:
        node = button(caption(row.title), lambda: None, icon("warning"))
        node.setEnabled(False)
    users = f"\n\nUsed by {listed([each.title for each in row.users])}" if row.other_users else ""
    node.setToolTip(tooltip((summary(tool) if tool else "Missing, or not fetched yet") + users))
    node.setAccessibleDescription(_caption(row))
    return node
