"""`gptstudio schema FILE`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gptstudio.agent.offers import file_offers, offers_json
from gptstudio.cli.connect_option import Connector, add_connect_option, is_remote
from gptstudio.cli.messages import refuse, say
from gptstudio.config.models import Api
from gptstudio.formats.problems import FileError
from gptstudio.kinds import SOURCES
from gptstudio.library.resolver import NotFetchedError, Resolver, UnresolvedError
from gptstudio.library.server_tools import is_block


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .gpt file, an OpenAPI document, a folder or a built-in")
    parser.add_argument("--format", choices=["anthropic", "openai"], default="anthropic", help="default: %(default)s")
    add_connect_option(parser)


def main(options: Namespace) -> int:
    connector = Connector(options)
    if options.connect and is_remote(options.file) and not connector.fetched(options.file):
        return 2
    try:
        found = Resolver(SOURCES).open(options.file, Path.cwd())
    except NotFetchedError as error:
        return refuse(f"{error}; --connect fetches it")
    except (FileError, UnresolvedError) as error:
        return refuse(error)
    tools = [each.tool for each in found]
    if options.connect:
        tools = connector.with_server_tools(options.file, tools)
    else:
        for block in (each for each in found if is_block(each.tool)):
            say(block.problem(f"'{block.title}' is an MCP server, and is left out; --connect adds its tools"))
    path, document, address = found[0].file
    for fault in () if document.is_gpt else filter(None, map(document.fault_in, document.tools)):
        say(document.problem(address or path, fault))
    print(offers_json(file_offers(tools, found[0].file.path), Api[options.format.upper()]))
    return 1 if connector.has_failed else 0
