"""Runs the benchmarks that are named, or all. Each is a process of its own, in an empty folder that is its home too."""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def run(script):
    with tempfile.TemporaryDirectory() as scratch:
        own = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "ANTHROPIC_"))}
        homes = ["HOME", *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "CACHE", "STATE"))]
        own |= dict.fromkeys(homes, scratch)
        own |= {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring", "PYTHONPATH": str(HERE.parents[1])}
        return subprocess.run([sys.executable, script], cwd=scratch, env=own).returncode


# As installing does. With PYTHONDONTWRITEBYTECODE set, a checkout would be compiled at every start.
compileall.compile_dir(HERE.parents[1] / "gptstudio", quiet=1)
scripts = [HERE / f"bench_{name}.py" for name in sys.argv[1:]] or sorted(HERE.glob("bench_*.py"))
print(f"{'Work':<52}{'GPT Studio':>12}{'Baseline':>13}{'Ratio':>9}  Target", flush=True)
sys.exit(max(map(run, scripts)))
