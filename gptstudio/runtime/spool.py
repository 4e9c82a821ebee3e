"""A call's output, in the order of its arrival, in nameless temporary files."""

from array import array
from bisect import bisect_right
from collections.abc import Container, Iterator
from enum import IntEnum
from tempfile import SpooledTemporaryFile
from typing import IO

LIMIT = 512 * 2**20
_SEGMENTS = 8
_IN_MEMORY = 64 * 2**10


class Stream(IntEnum):
    STDOUT = 0
    STDERR = 1
    NOTE = 2
    """What GPT Studio itself has to say, and the progress of what it installs."""
    MESSAGE = 3
    """What the user has written in a chat."""


class Spool:
    """Offsets count from the first byte ever written. Past the limit, the oldest bytes go."""

    def __init__(self, limit: int = LIMIT) -> None:
        self.start = 0
        self.end = 0
        self._segment_size = limit // _SEGMENTS
        self._segments: list[IO[bytes]] = []
        self._turn_starts = array("Q")
        self._turn_streams = bytearray()

    def append(self, stream: Stream, data: bytes) -> None:
        if not self._turn_streams or self._turn_streams[-1] != stream:
            self._turn_starts.append(self.end)
            self._turn_streams.append(stream)
        while data:
            if self.end - self.start == len(self._segments) * self._segment_size:
                self._add_segment()
            offset = self.end % self._segment_size
            self._segments[-1].seek(offset)
            written = self._segments[-1].write(data[: self._segment_size - offset])
            self.end += written
            data = data[written:]

    def read(self, start: int, end: int, streams: Container[Stream] = tuple(Stream)) -> Iterator[tuple[Stream, bytes]]:
        """What is still kept between two offsets, in pieces that each come from one stream."""
        at, end = max(start, self.start), min(end, self.end)
        while at < end:
            turn = bisect_right(self._turn_starts, at)
            index, offset = divmod(at - self.start, self._segment_size)
            turn_end = self._turn_starts[turn] if turn < len(self._turn_starts) else end
            size = min(end - at, turn_end - at, self._segment_size - offset, 2**20)
            if (stream := Stream(self._turn_streams[turn - 1])) in streams:
                self._segments[index].seek(offset)
                yield stream, self._segments[index].read(size)
            at = max(at + size, self.start)

    def tail(self, size: int, streams: Container[Stream] = tuple(Stream)) -> str:
        pieces = self.read(self.end - size, self.end, streams)
        return b"".join(data for _, data in pieces).decode(errors="replace").strip()

    def close(self) -> None:
        while self._segments:
            self._segments.pop().close()
        self.start = self.end = -(-self.end // self._segment_size) * self._segment_size

    def _add_segment(self) -> None:
        self._segments.append(SpooledTemporaryFile(_IN_MEMORY, buffering=0))  # noqa: SIM115
        if len(self._segments) > _SEGMENTS:
            self._segments.pop(0).close()
            self.start += self._segment_size
            gone = bisect_right(self._turn_starts, self.start) - 1
            del self._turn_starts[:gone], self._turn_streams[:gone]
