#!/bin/sh
# Makes .venv with the pinned versions and this checkout. Usage: environment.sh PYTHON
set -eu
. packaging/apt.sh
python=$1

if has_apt && ! "$python" -c 'import ensurepip' 2>/dev/null; then
    apt_ensure python3 python3-venv
fi
"$python" packaging/supported.py

"$python" -m venv .venv
install=".venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps"
echo "Installing Python packages into .venv"
$install -r packaging/requirements.txt
$install --no-build-isolation --editable .
# As pip does for what it copies. With PYTHONDONTWRITEBYTECODE set, every start would compile the checkout.
.venv/bin/python -m compileall -q gptstudio
