import os
import sys

import pytest

from gptstudio.desktop.launcher import restore_environment


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has LD_LIBRARY_PATH")
@pytest.mark.parametrize("users_own", [None, "", "/their/lib"])
def test_what_the_standalone_builds_loader_set_is_undone(monkeypatch, work, users_own):
    monkeypatch.setenv("_PYI_ARCHIVE_FILE", "gptstudio")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(work))
    if users_own is not None:
        monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", users_own)
    restore_environment(work)
    assert os.environ.get("LD_LIBRARY_PATH") == users_own
    assert os.environ.keys().isdisjoint({"_PYI_ARCHIVE_FILE", "LD_LIBRARY_PATH_ORIG"})
