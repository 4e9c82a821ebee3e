"""What a blank field says: its default, or else what it wants."""

from gptstudio.formats.json_values import as_text, dumps
from gptstudio.formats.shapes import Shape

_LONGEST = 100
_FORMATS = {
    "date": "YYYY-MM-DD",
    "time": "hh:mm:ssZ",
    "date-time": "YYYY-MM-DDThh:mm:ssZ",
    "email": "E-mail address",
    "uri": "https://…",
    "uuid": "UUID",
}


def placeholder_for(shape: Shape, *, is_required: bool, is_json: bool) -> str:
    if (default := shape.keywords.get("default")) is not None:
        return f"Default: {(as_text(default) or dumps(default))[:_LONGEST]}"
    if is_json:
        return {"object": 'JSON, such as {"name": "value"}', "array": "A JSON list"}.get(shape.type, "Any JSON value")
    if shape.type in ("integer", "number") and not shape.choices:
        return _numbers(shape)
    if wanted := _FORMATS.get(shape.get("format", "")):
        return wanted
    if examples := shape.get("examples", list[object]()):
        return f"Such as {as_text(examples[0])[:_LONGEST]}"
    return "Required" if is_required else "Optional"


def _numbers(shape: Shape) -> str:
    least, most = (shape.keywords.get(key) for key in ("minimum", "maximum"))
    noun = "Whole number" if shape.type == "integer" else "Number"
    if least is None:
        return noun if most is None else f"{noun} up to {most}"
    return f"{noun} from {least}" if most is None else f"{noun} from {least} to {most}"
