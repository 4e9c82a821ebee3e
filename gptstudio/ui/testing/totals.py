"""Verdicts summed up: by model above the results, and by tool in the tree."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from gptstudio.library.files import TESTS_SUFFIX
from gptstudio.library.outline import FileOutline
from gptstudio.saved_runs.prices import Usage
from gptstudio.saved_runs.verdicts import Verdict, pass_rate, rates
from gptstudio.ui.app.tree_rows import Tally
from gptstudio.ui.calls.call_item import duration_text
from gptstudio.ui.place import Place

_MOST_RATES = 4


def totals(done: list[Verdict], rated: list[Verdict]) -> Iterable[str]:
    """A line for each model, where that says more than the tally. Then come the pass rates, the missed ones first."""
    every = sorted(rates(rated), key=lambda rate: rate.is_reached)
    for model in dict.fromkeys(each.model for each in done):
        own = [each for each in done if each.model == model]
        attempts = [attempt for each in own for attempt in each.attempts]
        usage, judges = (
            Usage.total(each.usage for each in attempts),
            Usage.total(each.judges_usage for each in attempts),
        )
        if model or usage.tokens or judges.tokens or len(attempts) > len(own) or own[0].test.row:
            whole = next(
                (rate for rate in every if (len(rate.verdicts), rate.verdicts[0].model) == (len(own), model)), None
            )
            every = [rate for rate in every if rate is not whole]
            parts = [whole.outcome if whole else pass_rate(own), *usage.words]
            parts += [duration_text(sum(each.seconds for each in attempts))]
            parts += [f"judges {', '.join(judges.words)}"] * bool(judges.tokens)
            yield f"{model}{': ' * bool(model)}{' · '.join(parts)}"
    yield from map(str, every[:_MOST_RATES])
    if rest := every[_MOST_RATES:]:
        yield f"Of {len(rest):,} more pass rates, {sum(each.is_reached for each in rest):,} are reached."


def tallies(verdicts: Iterable[Verdict], outlines: Mapping[Path, FileOutline]) -> dict[Place, Tally]:
    found: dict[Place, Tally] = {}
    counts = Counter(
        (each.test.file, each.test.run.tool.lower(), bool(each.test.fault), not each.fault)
        for each in verdicts
        if each.attempts
    )
    for (file, tool, is_unread, has_passed), count in counts.items():
        path = file.with_name(file.name.removesuffix(TESTS_SUFFIX)) if file.name.endswith(TESTS_SUFFIX) else file
        names = [each.name.lower() for each in outlines.get(path, FileOutline()).tools]
        wanted = (number for number, name in enumerate(names) if tool in ("", name))
        for place in {Place(path), Place(path, None if is_unread else next(wanted, None))}:
            found.setdefault(place, Tally())[has_passed] += count
    return found
