"""Built-ins for commands, variables, the clock and the user."""

from datetime import datetime
from typing import Any

from gptstudio.config.credential import rfc3339
from gptstudio.kinds.builtins.definition import Arguments, Field, builtin
from gptstudio.language.variables import is_variable_name
from gptstudio.library.files import is_file, read_text
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import AbortError, NotStartedError, check_exit
from gptstudio.runtime.processes.process import SHELL, Launch, run_process
from gptstudio.runtime.questions.user import ask, read_question
from gptstudio.runtime.spool import Stream


class Exec(Arguments):
    command: str = Field(description="A line for the shell")
    directory: str = Field("", description="The folder to run it in; the working folder if left out")


def _workspace_variables(context: CallContext) -> dict[str, str]:
    """The `NAME=value` lines of the workspace's gptscript.env, by which an agent keeps variables between commands."""
    path = context.variables.workspace / "gptscript.env"
    lines = read_text(path).text.split("\n") if is_file(path) else []
    pairs = (line.strip().partition("=") for line in lines)
    return {name: value for name, equals, value in pairs if equals and is_variable_name(name)}


def _command_to_approve(given: Exec, context: CallContext) -> str:
    variables = "".join(f"{name}={value}\n" for name, value in _workspace_variables(context).items())
    added = f"With these variables from the workspace's gptscript.env:\n{variables}\n" if variables else ""
    return f"{added}In {context.folder / given.directory}:\n\n{given.command}"


@builtin(
    "sys.exec",
    Exec,
    "Runs a shell command, and gives all that it prints",
    review=_command_to_approve,
    uses_files=True,
)
async def execute(given: Exec, context: CallContext) -> str:
    variables = context.variables.all() | _workspace_variables(context)
    launch = Launch([*SHELL, given.command], context.folder / given.directory, variables)
    terminal = context.user.terminal
    check_exit(await run_process(launch, lambda _, data: context.output.write(Stream.STDOUT, data), terminal=terminal))
    return ""


class GetEnv(Arguments):
    name: str = Field(description="The variable's name")


@builtin(
    "sys.getenv",
    GetEnv,
    "Gives the value of an environment variable",
    review=lambda given, _: f"Read the variable {given.name}",
)
async def getenv(given: GetEnv, context: CallContext) -> str:
    return context.variables.all().get(given.name) or f"{given.name} is not set, or is empty"


class Prompt(Arguments):
    message: str = Field("", description="What to ask")
    fields: Any = Field("", description="The names of the answers, with commas between them")
    sensitive: bool = Field(False, description="Whether the answers are secret")
    metadata: Any = Field("", description="Details for a hosting platform; not used here")


@builtin("sys.prompt", Prompt, "Asks the user, and gives the answers as a JSON object")
async def prompt(given: Prompt, context: CallContext) -> str:
    caller = context.output.call.parent or context.output.call
    asker = caller.name if caller.parent else context.run.title
    try:
        question = read_question(asker, vars(given))
    except ValueError as error:
        raise NotStartedError(f"sys.prompt: {error}") from None
    return await ask(context.user, question, context.secrets)


class Abort(Arguments):
    message: str = Field("", description="Why the run cannot go on")


@builtin("sys.abort", Abort, "Fails the run with a message")
async def abort(given: Abort, _context: CallContext) -> str:
    raise AbortError(f"aborted: {given.message}" if given.message else "aborted")


@builtin("sys.time.now", Arguments, "Gives the local date and time, as in RFC 3339")
async def now(_given: Arguments, _context: CallContext) -> str:
    return rfc3339(datetime.now().astimezone())
