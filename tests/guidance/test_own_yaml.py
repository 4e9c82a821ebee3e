import pytest

from gptstudio.guidance.own_yaml import check_file, complete_file
from tests.support.runs import gpt

TESTS, ENVIRONMENTS, RECORDINGS = "tool.gpt.tests.yaml", "gptstudio.environments.yaml", "tool.gpt.recordings.yaml"
START = "version: 1\ntests:\n  - name: a\n"


@pytest.fixture(autouse=True)
def files(write):
    write(
        "tool.gpt", gpt("Name: Desk\nParam: question: x\nTools: Refund\nHelp.", "Name: Refund\nParam: order: x\n#!true")
    )
    write("rows.csv", "question,answer\na,b")


@pytest.mark.parametrize(
    ("name", "text", "choices"),
    [
        (TESTS, f"{START}    pa", ["pass_rate: "]),
        (TESTS, f"{START}  - ta", ["table: "]),
        (TESTS, f"{START}    table: ", ["rows.csv"]),
        (TESTS, f"{START}    expect:\n      exit: 0\n      j", ["json: ", "judge: "]),
        (TESTS, f"{START}    expect: {{exit: 0, calls: [Desk, R", ["Refund"]),
        (TESTS, f"{START}    expect:\n      never:\n        - R", ["Refund"]),
        (TESTS, f"{START}    mocks:\n      - {{tool: Refund, e", ["error: "]),
        (TESTS, f"{START}    tool: Refund\n    arguments:\n      ", ["order: "]),
        (TESTS, f'{START}    table: rows.csv\n    input: "{{{{an', ["answer}}"]),
        (TESTS, f"{START}    input: ta", []),
        (ENVIRONMENTS, "environments:\n  live:\n    m", ["model: "]),
        (ENVIRONMENTS, "environments:\n  live:\n    model: ", ["tiny"]),
        (ENVIRONMENTS, "environments:\n  live:\n    variables:\n      A: {k", ["keyring: "]),
        (RECORDINGS, "recordings:\n  - test: a\n    res", ["results: "]),
    ],
)
def test_completion_offers_what_belongs_at_the_cursor(work, name, text, choices):
    assert list(complete_file(work / name, text, len(text), {}, lambda: ["tiny"]).choices) == choices


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        (TESTS, f"{START}    table: rows.csv\n    expect: {{calls: ['{{{{answer}}}}', refund]}}", None),
        (TESTS, f"{START}    pass_rate: 90", "4: a pass rate is a share up to 100%"),
        (TESTS, f"{START}    mocks: [{{tool: Refund}}]", "4: each mock needs"),
        (TESTS, f"{START}    tool: Dusk", "4: "),
        (TESTS, f"{START}    arguments: {{questoin: a}}", "4: 'Desk' has no parameter 'questoin'; did you mean"),
        (TESTS, f"{START}    real: [Refnud]", "4: there is no tool 'Refnud'"),
        (TESTS, f"{START}    table: gone.csv", "4: gone.csv: no such file"),
        (TESTS, f"{START}    table: rows.csv\n    input: '{{{{x}}}}'", "5: rows.csv has no column 'x'"),
        (ENVIRONMENTS, "version: 1\nenvironments:\n  a: {modle: b}", "3: 'modle' means nothing here"),
        (RECORDINGS, "version: 2\nrecordings:\n- {test: a, servers: [b]}", "3: 'b' is not among the 'definitions'"),
    ],
)
def test_a_mistake_is_found_at_its_line(work, name, text, found):
    findings = [f"{each.line}: {each.message}"[: len(found or "")] for each in check_file(work / name, text, {})]
    assert findings == ([found] if found else [])
