"""`gptstudio run [OPTIONS] FILE [INPUT…]`"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from gptstudio.cli.messages import refuse, say
from gptstudio.cli.run_options import add_pairs, add_run_options, request_for
from gptstudio.cli.terminal import run_to_the_end
from gptstudio.formats.encoding import EncodingError, decode_characters
from gptstudio.formats.problems import FileError, Problem, cause_of, limit_in_words
from gptstudio.library.files import SIZE_LIMIT
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.output.collector import RESULT_LIMIT
from gptstudio.runtime.spool import Stream

_PIPED = "(standard input)"
"""The name of the unsaved file, in the working folder, that stands for a tool read from standard input."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a .gpt file, a folder, a remote reference, a built-in, or - for standard input")
    add("text", metavar="INPUT", nargs="*", help="the input, usually a JSON object; several words are joined")
    add("--sub-tool", metavar="NAME", help="the tool to run, if not the file's first")
    add_pairs(parser, "--arg", "one argument")
    add("--input", metavar="FILE", help="read the input from a file, or with - from standard input")
    add_run_options(parser)
    add("--refresh", action="store_true", help="fetch remote references again")


def main(options: Namespace) -> int:
    if options.input and options.text:
        return refuse("give INPUT or --input, not both")
    arguments = dict(options.arg)
    if twice := [name for name, value in options.arg if arguments[name] != value]:
        return refuse(f"--arg {twice[0]} is given twice; write a list as JSON, as in {twice[0]}='[1, 2]'")
    if options.file == options.input == "-":
        return refuse("standard input can hold the tool or its input, not both")
    request = request_for(ToolRef(_PIPED if options.file == "-" else options.file, options.sub_tool), options)
    try:
        text = _read(options.input, request.folder, RESULT_LIMIT) if options.input else " ".join(options.text)
        if options.file == "-":
            tool_text = _read("-", request.folder, SIZE_LIMIT).replace("\r\n", "\n")
            request = request._replace(unsaved={request.folder / _PIPED: tool_text})
    except FileError as error:
        return refuse(error)
    request = request._replace(input=text, arguments=arguments, refresh=options.refresh, keeps_files=True)
    outcome = run_to_the_end(request, (Stream.STDERR, Stream.NOTE))
    if outcome.message:
        say(outcome.message)
    return outcome.exit_code


def _read(name: str, folder: Path, limit: int) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else (folder / name).open("rb") as file:
            if len(data := file.read(limit + 1)) > limit:
                raise OSError(f"the input is larger than the limit of {limit_in_words(limit)}")
        return decode_characters(data)[0]
    except OSError as error:
        raise FileError(Problem(name, cause_of(error))) from None
    except EncodingError as error:
        raise FileError(Problem(name, str(error), error.line)) from None
