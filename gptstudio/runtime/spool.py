"""A call's output, in the order of its arrival, in nameless temporary files."""

from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Container, Iterator
from enum import IntEnum
from tempfile import SpooledTemporaryFile
from typing import IO

LIMIT = 512 * 2**20
TURN_LIMIT = 2**20
_SEGMENTS = 8
_IN_MEMORY = 64 * 2**10
_MEMORY_WEIGHT = 16
_MOST_FILES = 64


class Stream(IntEnum):
    STDOUT = 0
    STDERR = 1
    NOTE = 2
    """What GPT Studio itself has to say, and the progress of what it installs."""
    MESSAGE = 3
    """What the user has written in a chat."""
    REASONING = 4
    """What a model has thought before its reply."""


class Spool:
    """Offsets count from the first byte ever written. Past either limit, the oldest eighth goes.

    A turn is a stretch of one stream. Each takes memory, which alternating output would use up before the disk.
    """

    def __init__(self, limit: int = LIMIT, turn_limit: int = TURN_LIMIT) -> None:
        self.start = 0
        self.end = 0
        self._segment_size = limit // _SEGMENTS
        self._segments: list[IO[bytes]] = []
        self._base = 0
        """The offset of the first segment."""
        self._turn_limit = turn_limit
        self._turn_starts = array("Q")
        self._turn_streams = bytearray()

    @property
    def size(self) -> int:
        """How much it holds."""
        return self.end - self._base

    def append(self, stream: Stream, data: bytes) -> None:
        if not self._turn_streams or self._turn_streams[-1] != stream:
            self._turn_starts.append(self.end)
            self._turn_streams.append(stream)
            if len(self._turn_starts) > self._turn_limit:
                self._drop_until(self._turn_starts[self._turn_limit // _SEGMENTS])
        while data:
            if self.size == len(self._segments) * self._segment_size:
                self._add_segment()
            offset = self.size % self._segment_size
            self._segments[-1].seek(offset)
            written = self._segments[-1].write(data[: self._segment_size - offset])
            self.end += written
            data = data[written:]

    def read(self, start: int, end: int, streams: Container[Stream] = tuple(Stream)) -> Iterator[tuple[Stream, bytes]]:
        """What is still kept between two offsets, in pieces that each come from one stream."""
        at, end = max(start, self.start), min(end, self.end)
        while at < end:
            turn = bisect_right(self._turn_starts, at)
            index, offset = divmod(at - self._base, self._segment_size)
            turn_end = self._turn_starts[turn] if turn < len(self._turn_starts) else end
            size = min(end - at, turn_end - at, self._segment_size - offset, 2**20)
            if (stream := Stream(self._turn_streams[turn - 1])) in streams:
                self._segments[index].seek(offset)
                yield stream, self._segments[index].read(size)
            at = max(at + size, self.start)

    def has(self, stream: Stream) -> bool:
        return stream in self._turn_streams

    def text(self, start: int, end: int, streams: Container[Stream] = tuple(Stream)) -> str:
        return b"".join(data for _, data in self.read(start, end, streams)).decode(errors="replace")

    def tail(self, size: int, streams: Container[Stream] = tuple(Stream)) -> str:
        return self.text(self.end - size, self.end, streams).strip()

    def close(self) -> None:
        while self._segments:
            self._segments.pop().close()
        self.start = self._base = self.end
        del self._turn_starts[:], self._turn_streams[:]

    def _add_segment(self) -> None:
        self._segments.append(SpooledTemporaryFile(_IN_MEMORY, buffering=0))  # noqa: SIM115
        if len(self._segments) > _SEGMENTS:
            self._drop_until(max(self._base + self._segment_size, self.start))

    def _drop_until(self, offset: int) -> None:
        self.start = offset
        while self._base + self._segment_size <= offset:
            self._segments.pop(0).close()
            self._base += self._segment_size
        gone = bisect_right(self._turn_starts, offset) - 1
        del self._turn_starts[:gone], self._turn_streams[:gone]


class FinishedSpools:
    """The spools of a run's finished calls. Together they may hold as much as one; then the oldest are closed."""

    def __init__(self) -> None:
        self._spools: deque[tuple[Spool, int]] = deque()
        self._weight = 0

    def add(self, spool: Spool) -> None:
        # Memory is dearer than the disk, and an open file dearer than its size.
        weight = spool.size * _MEMORY_WEIGHT if spool.size <= _IN_MEMORY else max(spool.size, LIMIT // _MOST_FILES)
        self._spools.append((spool, weight))
        self._weight += weight
        while self._weight > LIMIT:
            oldest, weight = self._spools.popleft()
            oldest.close()
            self._weight -= weight
