"""Telling what a result is, and so how it is best shown."""

import asyncio
import re
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from gptstudio.formats.encoding import EncodingError, decode_characters
from gptstudio.formats.images import Image, image_of_bytes
from gptstudio.results.images import images_in, paced_image_of_text, saved_images
from gptstudio.results.json_reading import containers_in
from gptstudio.results.tables import Table, table_of_csv, table_of_objects, table_within

SIZE_LIMIT = 32 * 2**20
_SAMPLE = 20_000
_HEADING = re.compile(r"^#{1,6} \S", re.MULTILINE)
_MARKUP = re.compile(r"^```|^\|[ :]*---|\*\*\w[^*\n]{0,200}\*\*|\]\((?:https?|data):", re.MULTILINE)


class Form(Enum):
    TABLE = "Table"
    TREE = "Tree"
    MARKDOWN = "Markdown"
    IMAGE = "Image"


class Reading(NamedTuple):
    """A result in each of the forms that it can take."""

    best: Form | None = None
    """With no best form, the result is best read as it is."""
    table: Table | None = None
    tree: Any = None
    markdown: str = ""
    images: tuple[Image, ...] = ()

    def has(self, form: Form) -> bool:
        parts = {Form.TABLE: self.table, Form.TREE: self.tree, Form.MARKDOWN: self.markdown, Form.IMAGE: self.images}
        return bool(parts[form])


async def read(data: bytes, expected: Form | None = None, workspace: Path | None = None) -> Reading:
    """A model's reply is expected to be Markdown, and a .csv file to be a table."""
    if image := image_of_bytes(data):
        return Reading(Form.IMAGE, images=(image,))
    text = text_in(data).lstrip("\r\n")
    if image := await paced_image_of_text(text):
        return Reading(Form.IMAGE, images=(image,))
    if containers := await containers_in(text):
        return await _of_json(text, containers[0] if len(containers) == 1 else containers)
    images = tuple(await images_in(text, None))
    if workspace and "image/" in text:
        images += tuple(await asyncio.to_thread(saved_images, text, workspace, SIZE_LIMIT))
    if expected is not Form.MARKDOWN and (table := await table_of_csv(text, is_certain=expected is Form.TABLE)):
        return Reading(Form.TABLE, table, images=images)
    has_markup = _MARKUP.search(text, 0, _SAMPLE)
    if (expected is Form.MARKDOWN and text) or (has_markup and _HEADING.match(text)):
        return Reading(Form.MARKDOWN, markdown=text, images=images)
    may_be_markdown = has_markup or _HEADING.search(text, 0, _SAMPLE)
    return Reading(Form.IMAGE if images else None, markdown=text if may_be_markdown else "", images=images)


def text_in(data: bytes) -> str:
    """Binary data has none."""
    try:
        text = decode_characters(data)[0]
    except EncodingError:
        return ""
    return "" if "\0" in text else text


async def _of_json(text: str, value: Any) -> Reading:
    images = tuple(await images_in(text, value))
    if sum(len(image.data) for image in images) > len(text) // 2:  # There is little else to it.
        return Reading(Form.IMAGE, await table_of_objects(value), value, images=images)
    if table := await table_of_objects(value):
        return Reading(Form.TABLE, table, value, images=images)
    return Reading(Form.TREE if value else None, await table_within(value), value, images=images)
