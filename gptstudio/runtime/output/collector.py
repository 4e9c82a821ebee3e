"""The one way to keep a result in memory."""

import codecs

from gptstudio.formats.problems import limit_in_words
from gptstudio.runtime.events import Event, OutputGrew
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.spool import Stream
from gptstudio.secrets.masking import Masker, Secrets

RESULT_LIMIT = 64 * 2**20


class Collector:
    """A collector keeps the start of a result, and the end of what the calls say beside it.

    `add` is a run's sink and `hear` its listener. A result past `limit` fails the call. All sizes are in bytes.
    """

    def __init__(self, *, keeps: int = RESULT_LIMIT, limit: int | None = RESULT_LIMIT, log_size: int = 0) -> None:
        self.keeps = keeps
        self.size = 0
        """The size of the whole result, kept or not."""
        self._limit = limit
        self._log_size = log_size
        self._result = bytearray()
        self._log = bytearray()

    def add(self, data: bytes) -> None:
        if self._limit is not None and self.size + len(data) > self._limit:
            raise too_large("its result", self._limit)
        self._result += data[: self.keeps - len(self._result)]
        self.size += len(data)

    def hear(self, event: Event) -> None:
        if isinstance(event, OutputGrew):
            for _, data in event.call.spool.read(event.start, event.end, (Stream.STDERR, Stream.NOTE)):
                self._log += data
                del self._log[: max(len(self._log) - 2 * self._log_size, 0)]

    @property
    def is_whole(self) -> bool:
        return self.size <= self.keeps

    @property
    def data(self) -> bytes:
        return bytes(self._result)

    @property
    def text(self) -> str:
        """What is kept of the result, with its secrets."""
        return self._result.decode(errors="replace")

    def masked_bytes(self, secrets: Secrets) -> bytes:
        """What is kept of the result, masked. A secret or a character that the cut falls inside is left out."""
        if self.is_whole:
            return secrets.mask_bytes(self.data)
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")  # It holds back half a character.
        return decoder.decode(Masker(secrets).feed(self.data)).encode(errors="surrogateescape")

    def log(self, secrets: Secrets) -> str:
        """The end of standard error and of GPT Studio's own notes.

        It is masked once more, since a run may learn of a secret after it has shown it. More than `log_size` is held
        until then, so that the cut cannot leave the end of such a secret in the clear.
        """
        masked = Masker(secrets).feed(bytes(self._log), final=True)
        return masked[max(len(masked) - self._log_size, 0) :].decode(errors="replace")


def too_large(what: str, limit: int = RESULT_LIMIT) -> CallError:
    return CallError(f"{what} is larger than the limit of {limit_in_words(limit)}")
