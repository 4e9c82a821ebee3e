import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptstudio.formats.problems import FileError
from gptstudio.runtime.models import Stop
from gptstudio.saved_runs.model import SavedRun
from gptstudio.saved_runs.placeholders import Origin
from gptstudio.saved_runs.places import Places
from gptstudio.saved_runs.recording import (
    Conversation,
    ListedDefinition,
    RecordedCall,
    RecordedFile,
    RecordedListing,
    RecordedReply,
    RecordedResult,
    RecordedTool,
    RecordedVerdict,
    Recording,
)
from gptstudio.saved_runs.recordings_file import RecordingsFile
from tests.saved_runs.strategies import damaged, some, texts, words

# Every later release must go on reading this.
VERSION_1 = """\
# What models replied to the tests beside this file. `gptstudio test --record` writes it anew.
version: 1
recordings:
  - test: asks for Oslo
    tool: Forecaster
    conversations:
      - prompt: Forecaster
        model: tiny
        text: |-
          Say what the weather is.
          Be brief.
        tools:
          - name: Weather
            description: Gives the weather
            parameters: '{"type": "object"}'
        replies:
          - message: Oslo
            calls:
              - name: Weather
                arguments: '{"file":"{{workspace}}/oslo"}'
          - text: Rain, and
            stop: cut short
"""
VERSION_2 = """\
# What models, APIs and servers answered the tests beside this file. `gptstudio test --record` writes it anew.
version: 2
definitions:
  Forecaster-9ad77cb0ae:
    prompt: Forecaster
    text: |-
      Say what the weather is.
      Be brief.
    tools:
      - Weather-4ba245af45
  Weather-4ba245af45:
    name: Weather
    description: Gives the weather
    parameters: '{"type": "object"}'

recordings:
  - test: asks for Oslo
    tool: Forecaster
    conversations:
      - definition: Forecaster-9ad77cb0ae
        model: tiny
        replies:
          - message: Oslo
            calls:
              - name: Weather
                arguments: '{"file":"{{workspace}}/oslo"}'
          - text: Rain, and
            stop: cut short
"""
TEST = SavedRun("asks for Oslo", "Forecaster")
CONVERSATIONS = (
    Conversation(
        "Forecaster",
        "tiny",
        "Say what the weather is.\nBe brief.",
        None,
        (RecordedTool("Weather", "Gives the weather", '{"type": "object"}'),),
        (
            RecordedReply("Oslo", calls=(RecordedCall("Weather", '{"file":"{{workspace}}/oslo"}'),)),
            RecordedReply(text="Rain, and", stop=Stop.CUT_SHORT),
        ),
    ),
)
RECORDING = Recording(CONVERSATIONS)

counts = st.integers(0, 99)
origins = some(st.builds(Origin, counts, counts, texts, texts, counts))
replies = st.builds(
    RecordedReply,
    texts,
    texts,
    some(st.builds(RecordedCall, texts, texts, st.booleans())),
    st.sampled_from(Stop),
    origins,
)
tools = st.builds(RecordedTool, texts, texts, texts)
conversations = some(st.builds(Conversation, texts, texts, texts, st.none() | texts, some(tools), some(replies, 1)), 1)
results = st.builds(
    RecordedResult,
    words,
    texts,
    texts,
    counts,
    texts,
    texts,
    texts,
    some(st.builds(RecordedFile, words, texts, st.just("/wA="))),
)
listings = st.builds(
    RecordedListing,
    words,
    texts,
    texts,
    some(st.builds(ListedDefinition, texts, texts, st.just("{}"), st.just('{"kind": "a"}'))),
)
verdicts = st.builds(RecordedVerdict, texts, texts, st.booleans(), texts)
recordings = st.builds(Recording, conversations, st.none() | some(results), some(listings), some(verdicts))


@pytest.fixture
def path(work):
    return work / "tool.gpt.recordings.yaml"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_version_1_is_read_however_it_was_saved(path, encoding, newline):
    path.write_text(VERSION_1, encoding, newline=newline)
    assert RecordingsFile(path).get(TEST._replace(tool="FORECASTER")) == RECORDING


def test_a_recording_reads_as_a_person_would_write_it_and_the_last_takes_the_file_along(path):
    RecordingsFile(path).put((TEST, RECORDING))
    assert path.read_text() == VERSION_2
    RecordingsFile(path).put((TEST, Recording()))
    assert not path.exists()


def test_a_prompt_and_its_tools_are_stored_once_for_all_tests(path):
    RecordingsFile(path).put(*((SavedRun(f"row {number}"), RECORDING) for number in range(3)))
    assert [path.read_text().count(each) for each in ("Gives the weather", "Be brief", "Rain, and")] == [1, 1, 3]


def test_programs_that_record_into_one_file_at_once_lose_no_recording(path):
    def record(runs):
        file = RecordingsFile(path)
        for run in runs:
            file.put((run, RECORDING))

    runs = [SavedRun(f"test {number}") for number in range(30)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(record, (runs[::2], runs[1::2])))
    assert list(map(RecordingsFile(path).get, runs)) == [RECORDING] * 30


def test_what_another_has_recorded_meanwhile_is_kept(path):
    mine, other = RecordingsFile(path), SavedRun("other")
    mine.put((TEST, RECORDING))
    RecordingsFile(path).put((other, RECORDING))
    mine.put((TEST, Recording(CONVERSATIONS * 2)))
    assert [len(RecordingsFile(path).get(each).conversations) for each in (TEST, other)] == [2, 1]


@given(st.dictionaries(words, recordings, min_size=1, max_size=2))
def test_any_recording_comes_back_as_it_was_made(path, by_name):
    path.unlink(missing_ok=True)
    for name, recording in by_name.items():
        RecordingsFile(path).put((SavedRun(name), recording))
    assert {name: RecordingsFile(path).get(SavedRun(name)) for name in by_name} == by_name


@given(damaged(VERSION_1))
def test_a_damaged_file_is_read_or_else_refused_and_left_alone(path, text):
    path.write_bytes(text.encode())
    try:
        RecordingsFile(path).put((SavedRun("new"), RECORDING))
    except FileError as error:
        assert (error.problem.path, path.read_bytes()) == (path, text.encode())  # noqa: PT017
    else:
        assert RecordingsFile(path).get(SavedRun("new")) == RECORDING


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("version: 1", "version: 3", "2: version 3 belongs to a newer GPT Studio"),
        ("cut short", "tired", "22: 'stop' is one of: complete, cut short, refused"),
        ("test: asks for Oslo", "test:", "4: each recording needs the name of its 'test'"),
        ("message:", "massage:", "17: 'massage' means nothing here"),
    ],
)
def test_a_mistake_is_named_with_its_line(path, old, new, error):
    path.write_text(VERSION_1.replace(old, new))
    with pytest.raises(FileError) as raised:
        RecordingsFile(path).get(TEST)
    assert str(raised.value).startswith(f"{path.name}:{error}")


def test_what_could_not_be_read_again_is_not_written(path):
    path.write_text(VERSION_1)
    with pytest.raises(FileError, match="would pass the limit"):
        RecordingsFile(path).put(
            (TEST, Recording((Conversation("a", replies=(RecordedReply(text="a\n" * 500_000),)),)))
        )
    assert path.read_text() == VERSION_1


def test_a_file_of_too_many_lines_is_refused_by_their_count_before_it_is_parsed(path):
    path.write_text("} no YAML\n" * 500_001)
    with pytest.raises(FileError, match="longer than the limit of 500,000 lines"):
        RecordingsFile(path).get(TEST)


def places_in(folder):
    return Places(Path(folder, "tools/tool.gpt"), Path(folder, "tools/data"), Path(folder, "space"))


@given(
    st.lists(texts | st.sampled_from(["/a b/space", "/a b/tools/data", "{{tool}}", "{{\\home}}", "{{"])).map(" ".join)
)
def test_any_text_comes_back_from_behind_its_placeholders(text):
    places = places_in("/a b")
    assert "/a b/" not in places.hidden(text)
    assert places.restored(places.hidden(text)) == text
    assert json.loads(places.restored(places.hidden(json.dumps([text])))) == [text]


def test_only_whole_folders_are_hidden_and_in_json_they_come_back_escaped():
    hidden = places_in("/é").hidden(json.dumps(["/é/space/a", "/é/tools/data.", "/é/spaces", "http://x/é/space"]))
    restored = json.loads(places_in('/"').restored(hidden))
    assert restored == ['/"/space/a', '/"/tools/data.', "/é/spaces", "http://x/é/space"]
    assert places_in("/é").hidden("file:///%C3%A9/space/a") == "file://{{workspace}}/a"
