"""The choices that a parameter's description spells out, as in "One of [standard, hd]"."""

import re

_LONGEST_DESCRIPTION = 2000
_QUOTED = r"""(?:"[^"\n]{1,40}"|'[^'\n]{1,40}'|`[^`\n]{1,40}`)"""
_WORD = r"(?!(?:or|and|etc)\b|defaults?(?: is| to|:))[\w+#@*-](?:[\w.+#@*-]{0,38}[\w+#*])?"
_ITEM = rf"(?:{_QUOTED}|{_WORD})"
_ASIDE = r"(?: ?\([^()]{1,80}\))?"
_GAP = r"(?:,? (?:or|and) |, ?| ?[|/] ?)"
_LIST = rf"(?P<list>(?>{_ITEM}{_ASIDE})(?>(?:{_GAP}(?>{_ITEM}{_ASIDE}))+))"
_END = r"(?= ?(?:[])}.;(]|$)|,? (?:default|if|-)|, )"
_LEAD = (
    r"\b(?:one of(?: the following| these)?(?: \w+(?=:))?|either|choose from|(?:can|must|may|should) be(?! \w+ed or )"
    r"|(?:valid|possible|allowed|available|accepted|supported) \w+(?: are| is| include|(?=:))"
    r"|(?:options|choices|values)(?: are| include|(?=:)))"
)
_LISTS = (
    rf"{_LEAD}:? ?[\[({{]?{_LIST}{_END}",
    rf"(?P<list>(?>(?:{_QUOTED}{_ASIDE}, ?)*){_QUOTED}{_ASIDE},? or {_QUOTED}"
    rf"|(?>(?:{_QUOTED}{_ASIDE}, )+)or {_QUOTED})",
    rf"(?:[(\[]|: )(?P<list>{_ITEM}(?>(?: ?\| ?{_ITEM})+)|(?>(?:{_ITEM}, )*)(?:{_ITEM},? )?or {_ITEM}){_END}",
    rf"(?:^|\. )(?P<list>(?>(?:{_ITEM}, )+)(?:{_ITEM},? )?or {_ITEM})(?=\.|$)",
)
_EXAMPLE_OR_BAN = r"(?:\be\.?g\b|\bfor example|\bsuch as|\blike|\bexamples?|(?:n't|\bnot|\bnever) use)\b[^.]*$"
_BOOLEAN = (
    r"^\W*(?:(?:optional|required)\W+)?whether\b"
    r"|\btrue\b.*\bfalse\b|\bfalse\b.*\btrue\b|\bbool(?:ean)?\b(?! (?:expr|oper|logic|quer|search))"
    r"""|\b(?:if|when|set(?: \w+)? to|defaults?(?: to| is|:)?) ["'`]?(?:true|false)\b"""
)


def choices_in(description: str) -> list[str]:
    """These are guesses, to be offered and never enforced."""
    text = " ".join(description[:_LONGEST_DESCRIPTION].split())
    for pattern in _LISTS:
        for found in re.finditer(pattern, text, re.IGNORECASE):
            before = text[: found.start("list")]
            if not re.search(_EXAMPLE_OR_BAN, before, re.IGNORECASE) and (items := _items(found["list"])):
                return items
    return ["true", "false"] if re.search(_BOOLEAN, text, re.IGNORECASE) else []


def _items(text: str) -> list[str]:
    found = re.findall(rf"({_ITEM}){_ASIDE}(?:{_GAP}|$)", text, re.IGNORECASE)
    quoted = [item[1:-1] for item in found if item[0] in "\"'`"]
    items = list(dict.fromkeys(quoted or found))
    return items if len(items) > 1 else []
