"""White space, letter case, booleans and numbers, as gptscript reads them."""

import math
import re
import struct

from gptstudio.formats.spans import WHITE_SPACE

_HEX_DIGITS = "[0-9a-f]+(?:_[0-9a-f]+)*"
_HEX_FLOAT = rf"(?i)[+-]?0x(?:_?{_HEX_DIGITS}\.?|(?:_?{_HEX_DIGITS})?\.{_HEX_DIGITS})p[+-]?[0-9]+(?:_[0-9]+)*"


def trim(text: str) -> str:
    return text.strip(WHITE_SPACE)


def lower(text: str) -> str:
    """The text in lower case, made one character at a time with no regard for its neighbours."""
    return text.lower() if text.isascii() else "".join(character.lower()[0] for character in text)


def squeeze(text: str) -> str:
    """The form in which keys and booleans are compared."""
    return trim(lower(text.replace(" ", "")))


def boolean(text: str) -> bool:
    word = squeeze(text)
    if word not in ("true", "t", "false"):
        raise ValueError("true or false")
    return word != "false"


def integer(text: str) -> int:
    match = re.fullmatch(r"([+-]?)0*([0-9]{1,19})", text)
    if not match or not -(2**63) <= (number := int(match[1] + match[2])) < 2**63:
        raise ValueError("a whole number")
    return number


def float32(text: str) -> float:
    """The shortest number that stands for the same 32-bit float as `text`."""
    try:
        number = float.fromhex(text.replace("_", "")) if re.fullmatch(_HEX_FLOAT, text) else float(text)
        bits = struct.pack("<f", number)
    except (ValueError, OverflowError):
        raise ValueError("a number") from None
    if not (text.isascii() and text.isprintable() and math.isfinite(number)):
        raise ValueError("a number")
    (exact,) = struct.unpack("<f", bits)
    shorter = (float(f"{exact:.{digits}g}") for digits in range(1, 10))
    return next(short for short in shorter if abs(short) <= 3.4028235e38 and struct.pack("<f", short) == bits)
