"""One run, from its start to its outcome, with all that its calls share."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptstudio.config.credential import Credential
from gptstudio.config.registries import RegistrySettings
from gptstudio.config.sandbox import Policy, SandboxSettings
from gptstudio.formats.problems import FileError
from gptstudio.language.document import Tool
from gptstudio.language.schema import is_typed
from gptstudio.library.environments import NO_ENVIRONMENT
from gptstudio.library.files import absolute, file_for, registry_of
from gptstudio.library.program import LoadedTool
from gptstudio.library.remotes import Remote
from gptstudio.library.server_tools import BlockKey, Listing
from gptstudio.runtime.credential_store import CredentialStore
from gptstudio.runtime.events import Call, CallFinished, CallStarted, Event, Listener, Role
from gptstudio.runtime.input_secrets import request_secrets, secrets_by_schema, with_marked_secrets, with_secrets_hidden
from gptstudio.runtime.logs import masking_logger, secrets_in_use
from gptstudio.runtime.outcome import STOPPED, SUCCESS, CallError, Ending, Outcome, outcome_of
from gptstudio.runtime.output.call_output import CallOutput, Sink
from gptstudio.runtime.questions.messages import Message
from gptstudio.runtime.questions.permissions import Permissions
from gptstudio.runtime.questions.user import Nobody, TimedUser, User
from gptstudio.runtime.request import RunRequest
from gptstudio.runtime.sandbox import outside
from gptstudio.runtime.services import Services
from gptstudio.runtime.spool import FinishedSpools, Spool, Stream
from gptstudio.runtime.time_limit import TimeLimit
from gptstudio.runtime.variables import Variables
from gptstudio.secrets.masking import Secrets
from gptstudio.secrets.policy import SHORTEST

if TYPE_CHECKING:
    from gptstudio.runtime.models import Asked, ModelClient

_CREDENTIAL_SIZE = 2**16

_log = masking_logger(__name__)


class Scope:
    """What a run that a tool starts has of its own. It shares all else with the run that it is nested in."""

    def __init__(self, request: RunRequest, user: User, variables: Variables, listener: Listener) -> None:
        self.request = request
        self.user = user
        self.variables = variables
        """The variables that every call starts from, before any credential."""
        self.listener = listener


class Run:
    """A run's spools stay readable after it has finished, until `discard`."""

    def __init__(
        self,
        request: RunRequest,
        user: User,
        model_client: "ModelClient",
        services: Services,
        listener: Listener,
        sink: Sink,
        work: Callable[["Run"], Awaitable[None]],
    ) -> None:
        self.scope = Scope(request, user, Variables({}), self._tell)
        self.model_client = model_client
        self.services = services
        self.secrets = Secrets(request_secrets(request))
        self.title = request.tool.title
        """A run starts under the name that it was asked for, and takes its tool's once that is found."""
        self.environment = NO_ENVIRONMENT
        """The environment that the request names, once that is read."""
        self.calls: dict[Call, CallFinished | None] = {}
        """The calls in the order of their starts, each with its ending once it has one."""
        self.tools: dict[Call, LoadedTool] = {}
        """The tool of each call that is to one."""
        self.saved_files: dict[Path, Call] = {}
        """The files in which calls have saved what came from outside."""
        self.calls_made = 0
        """The number of calls since the run began, or since the user last wrote in its chat."""
        self.requests: dict[Call, Asked] = {}
        """The requests to models, by their calls."""
        self.messages: list[str | None] = []
        """What the user has answered each time that a chat has waited. None has ended the chat."""
        self.editable: dict[int, Message] = {}
        """The messages that the waiting chat can go back to, by their places in the output."""
        self.chat_turns: list[asyncio.Task[Any]] = []
        """The replies that chats are making. Stop ends them one by one before it ends the run."""
        self.file_turn = asyncio.Lock()
        """The lock that is held while a built-in reads a file and writes it back."""
        self.fetched: set[Remote] = set()
        self.listings: dict[BlockKey, Listing] = {}
        self.built: set[Path] = set()
        """The folders whose Go program this run has built."""
        self._loop = asyncio.get_running_loop()
        self.finished: asyncio.Future[Outcome] = self._loop.create_future()
        self._listener = listener
        self._finished_spools = FinishedSpools()
        self._why_stopped: Outcome | None = None
        self.call = Call(self.title, Role.RUN, self.shown_input(_whole_input(request)), Spool(), None)
        if not isinstance(user, Nobody):
            self.scope.user = TimedUser(user, self.call)
        self.output = CallOutput(self.call, self.secrets, self._tell, sink)
        self._task = self._loop.create_task(self._perform(work))
        self._task.add_done_callback(self._finish)
        self.time_limit = TimeLimit(request.timeout or None, self._time_out)

    @property
    def request(self) -> RunRequest:
        return self.scope.request

    @cached_property
    def file(self) -> Path | None:
        """The file of the run's tool, unless that is a built-in or a remote one."""
        path = absolute(self.request.folder / self.request.tool.source)
        return path if path in self.request.unsaved else file_for(path)

    @cached_property
    def sandbox_policy(self) -> Policy | None:
        if not (self.file and self.registry):
            return self.request.sandbox
        return SandboxSettings(self.services.config.settings, self.file, self.registry.root).policy_for(
            self.request.sandbox
        )

    def choose_sandbox(self, action: str) -> None:
        """Turn the sandbox on for the tool's later runs, with leave to do there what this one has asked about."""
        if self.file and self.registry:
            SandboxSettings(self.services.config.settings, self.file, self.registry.root).switch(is_on=True)
            self.registry.set_permitted([*self.registry.permitted, action])

    @cached_property
    def registry(self) -> RegistrySettings | None:
        """The settings of the registry that the run's tool lies in. A built-in or a remote tool has none."""
        return self.services.config.registry(registry_of(self.file)) if self.file else None

    @property
    def credentials(self) -> CredentialStore:
        return self.services.credentials.within(self.environment)

    @cached_property
    def permissions(self) -> Permissions:
        return Permissions(self.scope.user, self.registry, self.request.grants, is_sandboxed=bool(self.sandbox_policy))

    def shown_input(self, input_: str, callee: LoadedTool | None = None) -> str:
        marked = secrets_by_schema(callee.tool, input_) if callee and is_typed(callee.tool) else set()
        return self.secrets.mask(with_secrets_hidden(input_, self.secrets.suspected, marked))

    def type_input(self, tool: Tool) -> None:
        """Learn which of the request's arguments are secret, by the schema of the tool."""
        self.scope.request = with_marked_secrets(self.request, tool)
        self.secrets.add(self.request.secret_values)
        self.call.input = self.shown_input(_whole_input(self.request))
        _log.debug("call %d has the input %s", self.call.id, self.call.input)

    def stop(self, why: Outcome = STOPPED) -> None:
        if not self._why_stopped:
            self._why_stopped = why
            self._task.cancel()

    def interrupt(self, why: Outcome = STOPPED) -> None:
        """End the reply that a chat is making, so that the chat can go on. With none under way, stop."""
        if self.chat_turns:
            self.chat_turns[-1].cancel()
        else:
            self.stop(why)

    def discard(self) -> None:
        for call in self.calls:
            call.spool.close()

    def unfit_to_store(self, tail: int = _CREDENTIAL_SIZE) -> Secrets:
        """The run's secrets, and all that looks like one in a call's input or in the `tail` of its output."""
        self.secrets.suspect(*self.texts_to_search(tail))
        return self.secrets.with_suspects()

    def texts_to_search(self, tail: int) -> list[str]:
        """Where secrets may be that the run does not know. A credential that it has printed is suspected at once."""
        with suppress(ValueError):
            printed = Credential.from_output(self.call.spool.tail(_CREDENTIAL_SIZE, (Stream.STDOUT,)))
            self.secrets.suspected.update(value for value in printed.secrets if len(value) >= SHORTEST)
        texts = [self.request.tool.source]
        for call, ending in self.calls.items():
            texts += [call.input, call.spool.tail(tail), ending.outcome.message if ending else ""]
        return texts

    async def _perform(self, work: Callable[["Run"], Awaitable[None]]) -> None:
        secrets_in_use.set(self.secrets)
        await work(self)

    def _time_out(self) -> None:
        self.stop(Outcome(Ending.TIMED_OUT, message=f"stopped at the time limit of {self.request.timeout:g} s"))

    def _tell(self, event: Event) -> None:
        call = event.call
        if isinstance(event, CallStarted):
            self.calls[call] = None
            within = f" in call {call.parent.id}" if call.parent else ""
            input_ = call.input if call.parent else ""  # The run's own may hold secrets that are not known yet.
            _log.debug("call %d starts%s: %s '%s' %s", call.id, within, call.role.value, call.name, input_)
        elif isinstance(event, CallFinished):
            self.calls[call] = event
            _log.debug("call %d ends after %.3f s: %s", call.id, event.seconds, event.outcome)
            if call.parent:
                self._finished_spools.add(call.spool)
        outside(self._listener, event)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self.time_limit.cancel()
        if task.cancelled():
            outcome = self._why_stopped or STOPPED
        elif error := task.exception():
            outcome = outcome_of(error)
            if not isinstance(error, CallError | FileError | OSError):
                self._loop.call_exception_handler({"message": "A run failed unexpectedly", "exception": error})
        else:
            outcome = SUCCESS
        self.finished.set_result(self.output.finish(outcome))


def _whole_input(request: RunRequest) -> str:
    try:
        return request.whole_input()
    except CallError:
        return request.input
