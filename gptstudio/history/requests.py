"""A run's request without its secrets: enough to make it again, once those are given anew."""

import json
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from gptstudio.config.sandbox import Allowance, Policy
from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.shapes import Shape
from gptstudio.library.tool_ref import ToolRef
from gptstudio.runtime.input_secrets import is_secret_argument, is_secret_variable
from gptstudio.runtime.inputs import json_object
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.request import RunRequest
from gptstudio.secrets.masking import Secrets

LONGEST_VALUE = 256 * 2**10

ARGUMENT, JSON_ARGUMENT, VARIABLE, INPUT = "argument", "argument, as JSON", "variable", "input"


class Gap(NamedTuple):
    """A value that was not kept, since it is secret or too long."""

    kind: str
    name: str = ""


class PastRequest(NamedTuple):
    request: RunRequest
    """The request, with all its arguments in its input."""
    gaps: tuple[Gap, ...] = ()

    @classmethod
    def of(cls, request: RunRequest, secrets: Secrets, room: int) -> "PastRequest":
        """`room` is the most that the request may take as JSON."""
        gaps = []

        def is_kept(gap: Gap, value: str, *, is_secret: bool = False) -> bool:
            if is_gap := bool(value) and (is_secret or len(value) > LONGEST_VALUE or secrets.mask(value) != value):
                gaps.append(gap)
            return not is_gap

        try:
            input_ = request.whole_input()
            arguments = json_object(input_)
        except CallError:
            input_, arguments = request.input, None
        if arguments is None:
            input_ = input_ if is_kept(Gap(INPUT), input_) else ""
        else:
            kept = {
                name: value
                for name, value in arguments.items()
                if is_kept(
                    Gap(ARGUMENT if type(value) is str else JSON_ARGUMENT, name),
                    as_text(value),
                    is_secret=is_secret_argument(request, name, value),
                )
            }
            input_ = dumps(kept) if gaps else input_
        variables = {
            name: value
            for name, value in request.variables.items()
            if is_kept(Gap(VARIABLE, name), value, is_secret=is_secret_variable(request, name))
        }
        tool = request.tool._replace(source=secrets.mask(request.tool.source))
        plain = RunRequest(tool, request.folder, input_, variables=variables)
        kept_options = "workspace", "timeout", "default_model", "model", "repositories", "environment", "validates"
        options = {name: getattr(request, name) for name in (*kept_options, "servers", "sandbox")}
        if request.daemon_workspace:  # Its workspace is a client's, and no place for the user to run it again.
            del options["workspace"]
        return cls(plain._replace(**options), tuple(gaps))._within(room)

    def _within(self, room: int) -> "PastRequest":
        """Many values that each are short enough may be too much together. Then the input goes, then the variables."""
        request, gaps = self
        if len(self.to_json()) <= room:
            return self
        of_input = (Gap(INPUT),) if request.input else tuple(gap for gap in gaps if gap.kind == INPUT)
        others = tuple(gap for gap in gaps if gap.kind == VARIABLE)
        if len((smaller := PastRequest(request._replace(input=""), of_input + others)).to_json()) <= room:
            return smaller
        others += tuple(Gap(VARIABLE, name) for name in request.variables)
        return PastRequest(request._replace(input="", variables={}), of_input + others)

    def for_form(self) -> RunRequest:
        """The request, with a blank secret for each variable that was not kept, so that a form can ask for it."""
        names = [gap.name for gap in self.gaps if gap.kind == VARIABLE]
        variables = {**self.request.variables, **dict.fromkeys(names, "")}
        return self.request._replace(variables=variables, secret_variables=frozenset(names))

    def completed(self, values: Mapping[Gap, str]) -> RunRequest:
        """The request with its gaps filled. A gap that is left blank is left out."""
        request = self.request
        arguments, in_json, variables = (
            {gap.name: value for gap, value in values.items() if gap.kind == kind and value}
            for kind in (ARGUMENT, JSON_ARGUMENT, VARIABLE)
        )
        read = {name: Shape({}).converted(text) for name, text in in_json.items()}
        arguments |= read
        input_ = request._replace(arguments=arguments).whole_input()
        return request._replace(
            input=values.get(Gap(INPUT), input_),
            variables={**request.variables, **variables},
            secret_variables=frozenset(variables),
            # Plain text in place of JSON is most likely the bare secret, which no schema would then point out.
            secret_values=frozenset(value for value in read.values() if isinstance(value, str)),
        )

    def to_json(self) -> str:
        request = self.request
        return json.dumps(
            {
                "source": request.tool.source,
                "folder": str(request.folder),
                "tool": request.tool.name,
                "input": request.input,
                "variables": request.variables,
                "workspace": str(request.workspace) if request.workspace else None,
                "timeout": request.timeout,
                "defaultModel": request.default_model,
                "repositories": {name: str(folder) for name, folder in request.repositories.items()},
                "model": request.model,
                "environment": request.environment,
                "servers": request.servers,
                "validates": request.validates,
                "sandbox": sorted(request.sandbox.allowances) if request.sandbox else None,
                "gaps": self.gaps,
            }
        )

    @classmethod
    def from_json(cls, text: str) -> "PastRequest":
        data = json.loads(text)
        request = RunRequest(
            ToolRef(data["source"], data["tool"]),
            Path(data["folder"]),
            data["input"],
            variables=data["variables"],
            workspace=Path(data["workspace"]) if data["workspace"] else None,
            timeout=data["timeout"],
            default_model=data["defaultModel"],
            repositories={name: Path(folder) for name, folder in data["repositories"].items()},
            model=data["model"],
            environment=data["environment"],
            servers=data["servers"],
            validates=data["validates"],
            sandbox=None if data["sandbox"] is None else Policy(frozenset(starmap(Allowance, data["sandbox"]))),
        )
        return cls(request, tuple(Gap(*gap) for gap in data["gaps"]))
