import json
import random

from gptstudio.history.pieces import LONGEST_TEXT, pack, unpack
from gptstudio.runtime.events import DetailsAttached, Progressed
from gptstudio.secrets.masking import MASK
from tests.history.test_history import Kept
from tests.support.keyrings import files_holding


def test_details_are_masked_told_and_kept(bench, write, tmp_path):
    async def act(context, _tool):
        context.output.attach("http", {"headers": [["X-Key", 'se"cret-1']], "pin": 12345678, "body": "learnt-late"})
        context.output.report_progress(1, 2, 'with se"cret-1')
        context.secrets.add(["learnt-late"])

    write("gptstudio.environments.yaml", "version: 1\nenvironments:\n  staging: {}\n")
    kept = Kept(bench)
    secrets = {"KEY": 'se"cret-1', "PIN": "12345678"}
    options = {"variables": secrets, "secret_variables": frozenset(secrets), "environment": "staging"}
    kept.finish(watched := kept.start("#!sys.echo\nhi", action=act, **options))
    _, attached, progressed, _ = watched.events
    assert (type(attached), attached.kind) == (DetailsAttached, "http")
    assert (type(progressed), *progressed[2:]) == (Progressed, 1, 2, f"with {MASK}")
    assert kept.last().calls[0].details == {"http": {"headers": [["X-Key", MASK]], "pin": MASK, "body": MASK}}
    assert files_holding("learnt-late", tmp_path) == []
    assert [run.environment for run in kept.find("staging")] == ["staging"]


def test_any_json_comes_back_from_its_pieces():
    chance = random.Random(1)

    def value(depth):
        match chance.randrange(3) if depth else None:
            case 0:
                return [value(depth - 1) for _ in range(chance.randrange(4))]
            case 1:
                return {chance.choice("abc"): value(depth - 1) for _ in range(chance.randrange(4))}
        return chance.choice([None, True, 0, 1, 1.0, "", "[0]", "long é \udcff" * 9])

    details = [{"kind": value(5)} for _ in range(300)]
    text, roots = pack(details, room=10**6)
    values = unpack(text)
    assert json.dumps([values[root] for root in roots]) == json.dumps(details)


def test_details_without_room_are_left_out_and_later_ones_kept():
    text, roots = pack([{"a": "x" * 500}, {"a": "y" * 900}, {"b": "x" * 500}, {}], room=1000)
    assert [root and unpack(text)[root] for root in roots] == [{"a": "x" * 500}, None, {"b": "x" * 500}, {}]
    text, (root,) = pack([{"a": "x" * (LONGEST_TEXT + 5)}], room=10**6)
    assert unpack(text)[root]["a"].endswith("x\n[History has not kept the last 5 characters.]")
