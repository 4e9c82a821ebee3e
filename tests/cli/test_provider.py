import pytest

from gptstudio.library.examples import EXAMPLES
from tests.support.processes import gptstudio
from tests.support.runs import gpt

PARROT = EXAMPLES / "parrot-model-provider"
KEY = "PARROT_MODEL_PROVIDER_API_KEY"
META = '!metadata:Acme:providerMeta\n{"envVars": [{"name": "ACME", "sensitive": true}]}'


def test_the_example_shows_validates_and_lists(monkeypatch):
    assert "Parrot: not configured" in gptstudio("provider", "show", PARROT).stdout
    missing = gptstudio("provider", "models", PARROT)
    assert (missing.returncode, f"it needs {KEY}\n" in missing.stderr) == (1, True)
    monkeypatch.setenv(KEY, "long enough")
    shown = gptstudio("provider", "show", PARROT).stdout
    assert ("required  set (environment)" in shown, "long enough" in shown) == (True, False)
    valid = gptstudio("provider", "validate", PARROT)
    assert (valid.returncode, valid.stdout, valid.stderr) == (0, "", "gptstudio: Parrot: valid\n")
    assert gptstudio("provider", "models", PARROT).stdout == "small\nlarge\n"
    monkeypatch.setenv(KEY, "short")
    assert "answered 401" in gptstudio("provider", "models", PARROT).stderr


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ('echo checking; echo "{\\"error\\": \\"no: $ACME\\"}"; echo cause >&2', "failed: no: ••••••\ncause\n"),
        ('printf \'{\\n "error": "spread"\\n}\'; exit 1', "failed: spread\n"),
        ('printf \'trying {x}... {\\n"error": "late"}\'', "failed: late\n"),
        ("echo plain; exit 3", "failed: the called tool 'validate' exited with code 3\nplain\n"),
        ('echo \'{"error": ""}\'', "valid\n"),
    ],
)
def test_the_verdict_has_the_real_cause(write, monkeypatch, script, said):
    monkeypatch.setenv("ACME", "s3cret-value")
    write("tool.gpt", gpt("Name: Acme\n#!sys.daemon /bin/false", META, f"Name: validate\n#!/bin/sh\n{script}"))
    done = gptstudio("provider", "validate", ".")
    assert (done.returncode, done.stderr) == (int("failed" in said), f"gptstudio: Acme: {said}")


def test_a_file_with_no_provider_or_broken_metadata_is_refused(write):
    write("tool.gpt", "Name: a")
    assert "there is no provider" in gptstudio("provider", "show", ".").stderr
    write("tool.gpt", gpt("Name: Acme\n#!sys.daemon x", META + "}"))
    for action in ("show", "validate"):
        assert "tool.gpt:5: providerMeta is not valid" in gptstudio("provider", action, ".").stderr
