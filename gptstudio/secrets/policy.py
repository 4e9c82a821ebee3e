"""What is a secret, by its name and by its value.

A secret is masked and never stored. What is in doubt is left alone, but shown before it goes into a file to commit.
"""

import json
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from gptstudio.formats.shapes import Shape

SHORTEST = 6
"""A shorter secret is not searched for in output, where it would mostly be found by chance."""

# Every inherited variable is asked about as a run starts. Few hold one of these, and so come as far as a pattern.
_HINTS = str.split("pass pw secret token key auth cookie cred jwt pat hook sess sig salt mnemonic phrase")
_NOUN = (
    r"\b(?:(?P<sure>\w*(?:pass ?(?:word|wd|phrase|code)|secret|token)|db(?:pwd?)|(?:seed|recovery) phrase"
    r"|(?:ssh|db|smtp|mail|ftp|proxy|store|key|user|admin|root)?pass|pwd?|authorization"
    r"|(?:api|access|priv(?:ate)?|secret|license|signing|encryption|master|subscription|account) ?key"
    r"|cookie|jwt|(?<=\w )pat|webhook(?: ur[il])?$)"
    r"|(?P<unsure>keys?|secrets|passwords|tokens|auth|credentials?|creds|pat|salt|session(?: ?id)?|sig(?:nature)?"
    r"|mnemonic))\b"
)
# The lists of words are plain text, since compiling them would cost each run some milliseconds.
_OTHER_SENSES = {
    "token": "page paging pagination next prev previous continuation continue cursor sync resume scroll delta skip "
    "after before offset start starting max stop eos bos pad idempotency from to buy sell quote",
    "key": "sort cache foreign partition range row group order idempotency public pub publishable object file item "
    "record issue project lookup routing index unique start evaluated shortcut translation dedup dedupe",
    "pass": "first second single multi two one render boarding must",
}
_VARIANTS = (
    "value base prod production staging stage dev test live qa ci local old new hex raw b v "
    "db admin root readonly ro rw master replica primary secondary"
)
_ABOUT_A_SECRET = (
    "url uri address endpoint name id type file path dir sock env mode method scope length limit ttl "
    "expiry expiration lifetime timeout backend algorithm"
)
_SETTINGS = (
    f"{_ABOUT_A_SECRET} host hostname server site domain port user username login email mail handle region zone "
    "location project org organization workspace namespace bucket database schema version model environment stage"
)
_IDENTIFIERS = "id ids uuid guid sha hash commit cursor etag model name file path"
_PATH = r"(?:(?:~|\.\.?|/[\w.-]+)/|[A-Za-z]:\\)[\w./\\ -]+"
_KEY_FILE = r"[\w~./\\: -]+\.(?:pem|key|json|p8|p12|pfx|crt|pub|txt|ya?ml)|[\w.-]+/[\w./ -]+\.[a-z]{2,7}"
_NO_VALUE = r"(?i)true|false|none|null|\$\{.*\}|\{\{.*\}\}|[•*]+"
_EVERYDAY_WORD = (
    r"(?i)postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbitmq|elastic|oracle|minio|grafana|airflow|docker|admin"
    r"|root|guest|user|password|secret|token|string|example|default|test(?:ing)?|development|local(?:host)?|database"
)
# Each pattern is tried only on a text that holds its key.
_SHAPES = [
    ("@", r":\\?/\\?/[^\s/:\"'?#,]*+:(?!\d+[?#,])(?P<it>[^\s/\"]+)@(?!sha256:)"),
    ("@", r"://(?<!http://)(?<!https://)[\w.-]*+:(?!\d+/)(?P<it>\w[^\s/\"@]*+/[^\s\"@]{1,99}+)@(?!sha256:)"),
    ("@", r"\A[\w.-]++:(?P<it>[^\s/@]++)@[\w.-]++:\d{2,5}/?\Z"),
    (":AA", r"(?P<it>:AA(?<=\d{8}:AA)[\w-]{30,})"),
    ("mysql", r"mysql\w* [^\n|;&]{0,200}?(?<= )-p['\"]?(?P<it>[^\s'\"\\$]+)"),
    ("://", r"://(?P<it>[\w-]{20,}+)@"),
    ("@tcp(", r":(?P<it>[^\s/:\"]{1,99})@tcp\("),
    ("jdbc:oracle", r"jdbc:oracle:\w+:\w+/(?P<it>[^\s@]+)@"),
    ("earer ", r"earer +(?![a-z]+\b[^\w-])(?P<it>[\w.~+/-]{8,}=*)"),
    ("curl ", r" (?:-u|--user) ['\"]?[^\s:]+:(?P<it>[^\s'\"\\]+)"),
    ("PRIVATE KEY", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?>(?:\s|\\+[rn])*)(?P<it>[\w+/=\s\\]+[\w+/=])"),
    ("hooks", r"hooks(?:\.slack\.com/services|(?<=/api/webhooks))/(?P<it>[\w/-]{20,})"),
] + [
    (start, rf"(?P<it>{start}(?<![^\W_]{start}){rest})")
    for start, rest in {
        "sk-": r"(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}",
        "sk_": r"(?:live|test)_\w{8,}",
        "rk_": r"(?:live|test)_\w{8,}",
        "whsec_": r"\w{16,}",
        "gh": r"[pousr]_[A-Za-z\d]{20,}",
        "github_pat_": r"\w{20,}",
        "glpat-": r"[\w-]{16,}",
        "xox": r"[abeprs]-[\w-]{10,}",
        "AKIA": r"[A-Z\d]{16}\b",
        "ASIA": r"[A-Z\d]{16}\b",
        "AIza": r"[\w-]{30,}",
        "ya29": r"\.[\w.-]{20,}",
        "SG": r"\.[\w-]{16,}\.[\w-]{16,}",
        "hf_": r"[A-Za-z\d]{30,}",
        "npm_": r"[A-Za-z\d]{30,}",
        "pypi-": r"Ag[\w-]{30,}",
        "eyJ": r"[\w-]{8,}+\.eyJ[\w-]++\.[\w-]*",
    }.items()
]
_ASSIGNED = (
    r"(?P<sign>\\?[\"']?[ \t]*(?:=>|[:=])[ \t]*|[ >])(?P<quote>\\?[\"'])?(?P<scheme>(?i:bearer|basic|token) )?"
    r"(?P<it>(?(quote)(?>(?:(?!(?P=quote))(?:\\.|.)){1,8000})|(?:\{\w[^}\n]*\}|%s)))"
)
_IN_TEXT, _IN_SETTINGS = _ASSIGNED % r"[^\s\"'\\,;&<>}]+", _ASSIGNED % r"[^;\"\\\n]+"
_CODE = r"\$[A-Z_]+$|\$\{|\{(?!\w)|--|=|self\.|[a-z_.]*[(\[]|\w+\.[\w.]+\(|[A-Za-z_.]+\):?$|.*`"
_NAME_LETTERS = f"{string.ascii_letters}{string.digits}_-"


class Secrecy(IntEnum):
    PLAIN = 0
    IN_DOUBT = 1
    SECRET = 2


class Found(NamedTuple):
    """A secret within a text."""

    start: int
    end: int
    name: str


def secrecy(name: str, value: str) -> Secrecy:
    """How secret a variable, a header or an argument is. One with a secret inside, such as an address, is secret."""
    if is_all_secret(name, value) or find_secrets(value):
        return Secrecy.SECRET
    is_empty = not value or re.fullmatch(_NO_VALUE, value) or re.fullmatch(r"[\d.]{1,7}", value)
    if is_empty or _is_path(value) or _has_another_sense(words_of(name)):
        return Secrecy.PLAIN
    is_mixed = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[^\s/.]{8,200}", value) and _looks_made_up(value)
    is_no_key = re.fullmatch(r"[/~.][\w./ -]+", value) or _ends_in(words_of(name), _IDENTIFIERS)
    may_be_key = (is_mixed or looks_random(value)) and not is_no_key
    return Secrecy.IN_DOUBT if _by_name(name) or may_be_key else Secrecy.PLAIN


def names_a_secret(name: str) -> bool:
    """For a field, which is masked before it has a value."""
    return _by_name(name) is Secrecy.SECRET


def is_all_secret(name: str, value: str) -> bool:
    """Whether a value is itself a secret. Where its name leaves a doubt, its look decides."""
    if not (named := _by_name(name)) or not value or re.fullmatch(_NO_VALUE, value):
        return False
    if _is_path(value) and not re.search(r"(?i)pass|pw", name):
        return False
    return named is Secrecy.SECRET or (_looks_made_up(value) and not re.search(r"(?i)^key$|sess|sig", name))


def names_a_setting(name: str) -> bool:
    return _ends_in(words := words_of(name), _SETTINGS) and not re.search(rf"{_NOUN}|hook|sas\b", words)


def is_plain_setting(name: str, value: str) -> bool:
    """Whether a part of a credential is only an address, a user, a region or the like, which results need to show."""
    is_address = re.fullmatch(r"([\w+]+://)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w.~/-]*)?", value)
    is_name = re.fullmatch(r"[\w.+' \\-]+(@[\w.-]+)?", value)
    return names_a_setting(name) and bool(is_address or is_name) and not looks_random(value)


def secret_values(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """What to mask for some named values. A password such as `postgres` is left, or that word would be spoilt."""
    for name, value in pairs:
        if is_all_secret(name, value) and not _is_everyday(name, value):
            yield from (value, without_scheme(value))
        for start, end, _ in find_secrets(value):
            part = value[start:end]
            if len(part) >= SHORTEST and not _is_everyday(name, part):
                yield from (part, unquote(part), unescaped(part))
            elif before := re.search(r"[\w-]*[:=/]$", value[max(start - 20, 0) : start]):
                yield before[0] + part


def find_secrets(text: str) -> list[Found]:
    """The secrets within a text, in order: those of a known shape, and those that follow a secret's name."""
    shaped = (each for key, shape in _SHAPES if key in text for each in re.finditer(shape, text))
    candidates = [Found(*each.span("it"), "password" if "@" in each[0] else "key") for each in shaped]
    found: list[Found] = []
    for each in sorted([*_assigned_secrets(text), *candidates], key=lambda each: (each.start, -each.end)):
        if (not found or each.start >= found[-1].end) and not re.fullmatch(_NO_VALUE, text[each.start : each.end]):
            found.append(each)
    return found


def is_secret(name: str, shape: Shape) -> bool:
    """A schema has the last word. Without one, the name tells."""
    return shape.get("writeOnly", shape.get("format", "") == "password" or names_a_secret(name))


def secrets_in(shape: Shape, value: Any, name: str = "") -> Iterator[str]:
    """The strings within a value that its form would mask."""
    if shape.variants:
        shape = shape.variants[shape.variant_for(value)]
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from secrets_in(shape.member(key), item, key)
    elif isinstance(value, list):
        for item in value:
            yield from secrets_in(shape.item, item, name)
    elif isinstance(value, str) and value and is_secret(name, shape):
        yield value


def looks_random(text: str) -> bool:
    words = re.findall(r"[A-Za-z\d]{12,}", text)
    is_uuid = re.search(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", text)
    return bool(is_uuid) or any(len(word) > 24 or len(re.findall(r"\d+|[A-Z]+", word)) > 3 for word in words)


def without_scheme(value: str) -> str:
    return re.sub(r"(?i)^(bearer|basic|token) +", "", value)


def unescaped(text: str) -> str:
    """What a text stands for, if it is the inside of a JSON string."""
    with suppress(ValueError):
        return str(json.loads(f'"{text}"'))
    return text


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)).lower()


@lru_cache(maxsize=2048)
def _by_name(name: str) -> Secrecy:
    """The last word says what a value is: a `token_file` is a file, but `API_KEY_PROD` is still a key."""
    if name in ("PWD", "OLDPWD") or not any(map(name.lower().replace("path", "").__contains__, _HINTS)):
        return Secrecy.PLAIN
    if _ends_in(words := words_of(name), _ABOUT_A_SECRET) and not words.endswith(("webhook url", "webhook uri")):
        return Secrecy.PLAIN
    if not (nouns := list(re.finditer(_NOUN, words))) or _has_another_sense(words[: nouns[-1].end()]):
        return Secrecy.PLAIN
    noun, rest = nouns[-1], words[nouns[-1].end() :]
    # Among variables, STRIPE_KEY and its like are far more common than keys of any other kind.
    is_sure = noun["sure"] or (name.isupper() and (noun[0] == "mnemonic" or (noun[0] == "key" and noun.start())))
    return Secrecy.SECRET if is_sure and set(rest.split()) <= set(_VARIANTS.split()) else Secrecy.IN_DOUBT


def _ends_in(words: str, choices: str) -> bool:
    return words.rpartition(" ")[2] in choices.split()


def _has_another_sense(words: str) -> bool:
    """A page's token is a cursor, unless the page is Facebook's. Some databases call their password a primary key."""
    if words.startswith(("fb page", "facebook page")):
        return False
    endings = ((ending, others) for noun, others in _OTHER_SENSES.items() for ending in (noun, f"{noun}s"))
    befores = ((words.removesuffix(ending).strip(), others) for ending, others in endings if words.endswith(ending))
    return words == "primary key" or any(_ends_in(before, others) for before, others in befores)


def _assigned_secrets(text: str) -> Iterator[Found]:
    """The values in `NAME=value`, `"name": "value"`, `--name value` and `<name>value`."""
    lowered = text.replace("İ", "I").lower()  # Only that letter would grow, and shift the offsets.
    names = (re.finditer(rf"{hint}[\w-]{{0,40}}+(?=[\\\"' :=>])", lowered) for hint in _HINTS if hint in lowered)
    for end in {each.end() for matches in names for each in matches}:
        head = text[max(end - 64, 0) : end]
        before = head.rstrip(_NAME_LETTERS)
        name, is_setting = head[len(before) :], before.endswith((";", "; "))
        name = name.lower() if is_setting else name  # In a connection string, PWD is no folder.
        if not (_by_name(name) and (match := re.compile(_IN_SETTINGS if is_setting else _IN_TEXT).match(text, end))):
            continue
        sign, value = match["sign"], match["it"]
        if (sign == " " and not name.startswith("--")) or (sign == ">" and not before.endswith("<")):
            continue
        # Prose and code say `password: required` and `token = read()`.
        is_data = match["quote"] or match["scheme"] or sign in ("=", ">") or re.match(r"(?=.*\d).{5}", value)
        is_code = re.match(r"\$[A-Z_]+$|\{\w+\}$" if match["quote"] else _CODE, value)
        signs_address = before.endswith(("?", "&")) and re.search(r"(?i)^key$|sig(nature)?$", name)
        if is_data and not is_code and (is_all_secret(name, value) or (signs_address and is_all_secret("auth", value))):
            yield Found(*match.span("it"), name)


def _looks_made_up(value: str) -> bool:
    """Whether a value mixes letters and digits as no word, number, address or `PROJ-123` does."""
    is_mixed = re.search(r"[A-Za-z]\d\d|\d[A-Za-z]", value) or looks_random(value)
    return bool(is_mixed) and len(value) >= 8 and not re.search(r"\s|://|^\d{4}-\d\d-|\.[a-z]{2,4}$", value)


def _is_path(value: str) -> bool:
    return bool(re.fullmatch(_KEY_FILE, value) or (re.fullmatch(_PATH, value) and not looks_random(value)))


def _is_everyday(name: str, value: str) -> bool:
    return bool(re.fullmatch(_EVERYDAY_WORD, value)) or value.lower() in words_of(name).split()
