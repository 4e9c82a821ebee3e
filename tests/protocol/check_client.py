"""Every scenario that the protocol requires of a client."""

import sys
from pathlib import Path

import pytest

from tests.protocol.suite import ISOLATED, REVISIONS, required, run_scenario
from tests.support.processes import PATIENCE_SECONDS

# A client ID metadata document needs a public address of the project's.
LEFT_OUT = {"auth/basic-cimd"}
SCENARIOS = [(each, name) for each in REVISIONS for name in required("client", each) if name not in LEFT_OUT]


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_the_client_passes(revision, scenario, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    options = "--command", f"{sys.executable} -m tests.protocol.client", "--timeout", f"{PATIENCE_SECONDS * 1000:.0f}"
    # The port of the redirect address is fixed, so scenarios that run side by side each need a network.
    run_scenario("client", revision, scenario, *options, prefix=[ISOLATED])
