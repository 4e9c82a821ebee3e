"""The HTTP view: what a call has sent, beside what came back."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt

from gptstudio.runtime.events import CONFORMANCE
from gptstudio.runtime.spool import Spool, Stream
from gptstudio.secrets.masking import MASK
from gptstudio.ui.calls.call_item import CallItem, duration_text
from gptstudio.ui.calls.call_views import CallPage
from gptstudio.ui.style.icons import icon
from gptstudio.ui.widgets.basic import ElidedLabel, button, column, counted, framed, label, row, sentence, splitter
from gptstudio.ui.widgets.plain_text import Piece, TintedText

_SHOWN = 2**14
_HEADING_MARGINS = (8, 3, 6, 0)

Exchange = dict[str, Any]


class HttpPage(CallPage):
    def __init__(self) -> None:
        super().__init__()
        self._curl = ""
        self._variables: list[str] = []
        self._request, self._reply = TintedText("Request", "code"), TintedText("Reply", "code")
        self._summary = ElidedLabel()
        self._copy = button("Copy as curl", self._copy_curl, icon("copy"), "quiet")
        self._summary.setFixedHeight(self._copy.sizeHint().height())
        request = row(label("Request", "name"), ElidedLabel(), self._copy, margins=_HEADING_MARGINS)
        reply = row(label("Reply", "name"), self._summary, margins=_HEADING_MARGINS, spacing=10)
        sides = [framed(column(request, self._request, spacing=0)), framed(column(reply, self._reply, spacing=0))]
        both = splitter(Qt.Orientation.Horizontal, dict.fromkeys(sides, 1000), sides[1])
        both.setStretchFactor(0, 1)
        self.setLayout(column(self.banner, both, spacing=0))

    def show_call(self, item: CallItem) -> None:
        details = item.call.details["http"]
        exchanges, self._curl = details.get("exchanges", []), details.get("curl", "")
        self._variables = details.get("variables", [])
        self._copy.setEnabled(bool(self._curl))
        self._copy.setToolTip("" if self._curl else "The request is too long for a command")
        conformance = item.call.details.get(CONFORMANCE, {})
        self._summary.setText(" · ".join([_summary(exchanges, has_ended=bool(item.outcome)), *_verdict(conformance)]))
        self._request.show_pieces([piece for each in exchanges for piece in _request(each)])
        answered = [each for each in exchanges if "status" in each]
        replies = [piece for each in answered for piece in _reply(each, conformance if each is exchanges[-1] else {})]
        self._reply.show_pieces([*replies, *_body(_start_of(item.call.spool), "The Output tab has all of it.")])

    def let_go(self) -> None:
        self.banner.say("")

    def _copy_curl(self) -> None:
        self.copy_text([self._curl])
        steps = [f"set {', '.join(self._variables)}"] if self._variables else []
        steps += [f"fill in each {MASK}"] if MASK in self._curl else []
        if steps:
            self.banner.say(f"Copied without its secrets. To run it, {' and '.join(steps)}.")


def _summary(exchanges: list[Exchange], *, has_ended: bool) -> str:
    if not exchanges or "status" not in (last := exchanges[-1]):
        return "None came" if has_ended else "Waiting…"
    parts = [duration_text(sum(each["seconds"] for each in exchanges))]
    parts += [counted(last["size"], "byte")] if "size" in last else []
    parts += [counted(len(exchanges) - 1, "redirect")] if exchanges[1:] else []
    return " · ".join(parts)


def _verdict(conformance: dict[str, Any]) -> Iterator[str]:
    if differences := conformance.get("differences"):
        yield f"{counted(len(differences), 'difference')} from the document"
    elif conformance:
        yield f"not checked: {conformance['unchecked']}" if conformance["unchecked"] else "as the document says"


def _request(exchange: Exchange) -> Iterator[Piece]:
    yield from ((exchange["method"], "accent"), (f" {exchange['url']}\n", "text"))
    yield from _headers(exchange["requestHeaders"])
    yield from _body(exchange["requestBody"], "The Input tab has all of it.")


def _reply(exchange: Exchange, conformance: dict[str, Any]) -> Iterator[Piece]:
    tint = "green" if (status := exchange["status"]) < 300 else "amber" if status < 400 else "error"
    yield from ((f"{status} {exchange['reason']}", tint), (f"  {exchange['version']}\n", "faint"))
    # They stand above the headers, which would push them out of sight. Each names its place.
    yield from ((f"≠ {sentence(words)}\n", "amber") for words in conformance.get("differences", ()))
    yield from _headers(exchange["replyHeaders"])


def _headers(headers: list[list[str]]) -> Iterator[Piece]:
    for name, value in headers:
        yield from ((f"{name}: ", "muted"), (f"{value}\n", "text"))
    yield "\n", "text"


def _body(text: str, remark: str) -> Iterator[Piece]:
    if text:
        yield text[:_SHOWN].replace("\r\n", "\n") + "\n\n", "text"
    if len(text) > _SHOWN:
        yield f"The body goes on. {remark}\n\n", "muted"


def _start_of(spool: Spool) -> str:
    start = spool.end - spool.size
    return spool.text(start, min(start + 5 * _SHOWN, spool.end), (Stream.STDOUT,))
