"""The output filter behind the stand-in for `github.com/gptscript-ai/datasets/filter`."""

import json
from collections.abc import Iterator

from gptstudio.kinds.builtins.definition import Arguments, Field, builtin
from gptstudio.runtime.call import CallContext
from gptstudio.runtime.outcome import CallError
from gptstudio.runtime.variables import to_bytes
from gptstudio.storage.datasets import DATASET_ID, Dataset, Datasets, Element
from gptstudio.storage.workspaces import Workspace, WorkspaceError

_CONTENTS_LIMIT = 30_000


class Filtered(Arguments):
    output: str = Field("", description="A text that may name datasets of the workspace")


@builtin("sys.datasets.filter", Filtered, "An output filter that appends the elements of each dataset that is named")
def spell_out(given: Filtered, context: CallContext) -> str:
    datasets = Datasets(Workspace(context.variables.all()["GPTSCRIPT_WORKSPACE_ID"]))
    try:
        known = datasets.ids()
        named = [datasets.get(id_) for id_ in dict.fromkeys(DATASET_ID.findall(given.output)) if id_ in known]
    except WorkspaceError as error:
        raise CallError(str(error)) from None
    return "\n".join([given.output.removesuffix("\n"), *_lines(named), ""]) if named else given.output


def _lines(datasets: list[Dataset]) -> Iterator[str]:
    room = _CONTENTS_LIMIT
    for dataset in datasets:
        elements = list(dataset.elements.values())
        items = [each.to_json() for each in elements if (room := room - _size(each)) >= 0]
        count = len(elements)
        described = {**dataset.heading(), "items": items, "length": count}
        left_out = count - len(items)
        yield json.dumps(described | ({"truncated": True} if left_out else {}), ensure_ascii=False)
        if left_out:
            yield f"Dataset {dataset.id} truncated, {left_out} of {count} items not returned"


def _size(element: Element) -> int:
    return len(to_bytes(element.contents)) + len(element.binary_contents.rstrip("=")) * 3 // 4
