"""Preparing what a tool's interpreter needs: Python packages, Node packages or a Go build."""

import re
from collections.abc import Mapping

from gptstudio.library.program import LoadedTool
from gptstudio.runtime.calls import OpenCall
from gptstudio.runtime.dependencies.go import GO_PROGRAM, prepare_go
from gptstudio.runtime.dependencies.job import Job, Prepared
from gptstudio.runtime.dependencies.node import prepare_node
from gptstudio.runtime.dependencies.python import prepare_python
from gptstudio.runtime.scope import Scope


async def prepare(tool: LoadedTool, variables: Mapping[str, str], call: OpenCall, scope: Scope) -> Prepared:
    job = Job(tool, variables, call, scope)
    interpreter = tool.tool.body.interpreter
    if re.fullmatch(r"python(3(\.\d+)?)?", interpreter):
        return await prepare_python(job)
    if interpreter in ("node", "npm", "npx"):
        return await prepare_node(job)
    if interpreter == GO_PROGRAM:
        return await prepare_go(job)
    return Prepared()
