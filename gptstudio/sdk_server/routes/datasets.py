"""`/datasets/…`. The arguments are JSON text in `input`, and each value is a string."""

import json
from base64 import b64encode
from collections.abc import Callable

from gptstudio.sdk_server.members import Members, bad_request, unknown
from gptstudio.sdk_server.request import Handler, SdkRequest, with_workspaces
from gptstudio.storage.datasets import Datasets, Element, UnknownDatasetError


def _with_datasets(work: Callable[[Datasets, Members], str]) -> Handler:
    async def handle(request: SdkRequest) -> str:
        id_ = request.body.env().get("GPTSCRIPT_WORKSPACE_ID") or request.caller.workspaces[-1]
        datasets, arguments = Datasets(request.workspace(id_)), Members.parse(request.body.text("input"), "'input'")
        try:
            return await with_workspaces(lambda: work(datasets, arguments))
        except UnknownDatasetError as error:
            raise unknown(str(error)) from None

    return handle


@_with_datasets
def list_all(datasets: Datasets, _arguments: Members) -> str:
    return json.dumps([datasets.get(id_).heading() for id_ in datasets.ids()])


@_with_datasets
def add_elements(datasets: Datasets, arguments: Members) -> str:
    if not (elements := [_element(each) for each in arguments.objects("elements")]):
        raise bad_request("'elements' is required")
    if not (id_ := arguments.text("datasetID")):
        return datasets.create(arguments.text("name"), arguments.text("description"), elements)
    datasets.add(id_, elements)
    return id_


@_with_datasets
def list_elements(datasets: Datasets, arguments: Members) -> str:
    elements = datasets.get(arguments.required("datasetID")).elements.values()
    return json.dumps([{"name": each.name, "description": each.description} for each in elements])


@_with_datasets
def get_element(datasets: Datasets, arguments: Members) -> str:
    return json.dumps(datasets.get(arguments.required("datasetID")).element(arguments.required("name")).to_json())


def _element(given: Members) -> Element:
    binary = b64encode(given.binary("binaryContents")).decode()
    return Element(given.text("name"), given.text("description"), given.text("contents"), binary)
