"""Values that look like keys under no telling name, on their way into a recording."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from gptstudio.formats.json_values import leaves, loads
from gptstudio.runtime.models import ModelTurn
from gptstudio.runtime.run import Run
from gptstudio.saved_runs.model import SavedRun
from gptstudio.saved_runs.outside import results_to_record
from gptstudio.saved_runs.recording import Recording, asker_of
from gptstudio.secrets.policy import looks_random, secrecy


def passed_on(run: Run, test: SavedRun) -> set[str]:
    """Those that a replay can read again where the model was told them, and that no file to commit has anyway."""
    found = set()
    for request, reply in run.requests.values():
        if reply and (keys := _keys_in(call.arguments for call in reply.calls)):
            results = (each for turn in request.turns if isinstance(turn, ModelTurn) for _, each in turn.exchanges)
            told = "\n".join([request.system, *(result.text for result in results)])
            found |= {key for key in keys if key in told and key not in repr(asker_of(request))}
    written = repr((test, *results_to_record(run, test))) if found else ""
    return {key for key in found if key not in written}


def names_in(recording: Recording) -> set[str]:
    """The names under which a recording still has some. The name is empty for those in text that is not JSON."""
    calls = (call.arguments for each in recording.conversations for reply in each.replies for call in reply.calls)
    return set(_keys_in([*calls, *(result.output for result in recording.results or ())]).values())


def _keys_in(texts: Iterable[str]) -> dict[str, str]:
    """Each with the name of the JSON member that holds it, if any."""
    return {key: name for text in texts for name, part in _texts_in(text) for key in _keys_among_words(name, part)}


def _texts_in(text: str) -> list[tuple[str, str]]:
    try:
        members = list(leaves(loads(text)))
    except ValueError:
        return [("", text)]
    names = (next((each for each in reversed(place) if isinstance(each, str)), "") for place, _ in members)
    return [(name, leaf) for name, (_, leaf) in zip(names, members, strict=True) if isinstance(leaf, str)]


def _keys_among_words(name: str, text: str) -> Iterator[str]:
    """In prose, XML or a form, the word before a value names it, as in `commit 3f2a…` and `<id>…`."""
    words = re.findall(r"""[^\s"'<>=,;&()]+""", text) if re.search(r"[\s<&]|=[^=]", text) else [text]
    for before, word in pairwise([name, *words]):
        if not re.search(r"[/@]", word) and looks_random(word) and secrecy(before, word):
            yield word
