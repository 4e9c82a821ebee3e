import shutil
import sys

import pytest

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture(autouse=True)
def _bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed; `make setup` does that")


@pytest.fixture
def private(home):
    """A file of the user's that no tool has been given."""
    (path := home / "diary.txt").write_text("dear diary")
    return path
