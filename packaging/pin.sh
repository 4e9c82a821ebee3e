#!/bin/sh
# Rewrites requirements.txt with the newest versions that pyproject.toml allows. Usage: pin.sh PYTHON
set -eu
# pip on Linux does not see these, so their versions are kept.
elsewhere=$(grep -E 'sys_platform == "(win32|darwin)"' packaging/requirements.txt)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$1" -m venv "$scratch"
"$scratch/bin/pip" install --quiet --upgrade setuptools '.[dev]'
{
    echo '# Written by `make pins`, and installed with --no-deps.'
    "$scratch/bin/pip" freeze --all --exclude gptstudio --exclude pip |
        sed -E 's/^(jeepney|SecretStorage)==.*/&; sys_platform == "linux"/'
    echo '# Other platforms need these too.'
    echo "$elsewhere"
    echo '# The tests compare against its program. Its Python half, which pins old libraries, is not used.'
    echo 'gptscript==0.9.8'
} >packaging/requirements.txt
