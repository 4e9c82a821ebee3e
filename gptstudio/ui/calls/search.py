"""Finding text in a transcript of any length, a page at a time."""

import asyncio
import re
from collections.abc import Iterator

from gptstudio.ui.calls.transcript import Position, Transcript
from gptstudio.ui.calls.typesetter import Line

Match = tuple[Position, Position]


async def find(transcript: Transcript, pattern: re.Pattern[str], start: Position, *, backwards: bool) -> Match | None:
    """The nearest match from `start` on, or before it, going round at the end."""
    before, after = (transcript.first, start.line + 1), (start.line, transcript.end)
    for lap, lines in enumerate((before, after) if backwards else (after, before)):
        for first, batch in transcript.batches(*lines, backwards=backwards):
            matches = _matches(transcript, pattern, first, batch)
            found = [match for match in matches if lap or (match[0] < start) == backwards]
            if found:
                return found[-1 if backwards else 0]
            await asyncio.sleep(0)
    return None


def _matches(transcript: Transcript, pattern: re.Pattern[str], first: int, lines: list[Line]) -> Iterator[Match]:
    for number, line in enumerate(lines, first):
        length = len(line.text)
        text = line.text + transcript.line(number + 1).text if line.is_broken else line.text
        for match in pattern.finditer(text):
            if match.start() < length:
                end = (
                    Position(number, match.end())
                    if match.end() <= length
                    else Position(number + 1, match.end() - length)
                )
                yield Position(number, match.start()), end
