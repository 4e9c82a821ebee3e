#!/bin/sh
# Brings requirements.txt in line with pyproject.toml, for every platform and from the oldest Python that it promises.
# A pin that still fits stays. Arguments go to `uv pip compile`, such as --upgrade.
set -eu
uv=".venv/bin/uv --quiet --system-certs"
oldest=$(sed -n 's/^requires-python = ">=\(.*\)"$/\1/p' pyproject.toml).0
pins=$(mktemp)
trap 'rm -f "$pins"' EXIT

cp packaging/requirements.txt "$pins"
$uv pip compile --universal --python-version "$oldest" --extra dev --no-annotate --no-header \
    --output-file "$pins" pyproject.toml "$@"
{
    echo '# Written by `make pins`, and installed with --no-deps.'
    cat "$pins"
    echo '# The tests compare against its program. Its Python half, which pins old libraries, is not used.'
    echo 'gptscript==0.9.8'
} >packaging/requirements.txt

# The oldest of each platform that supported.py lets through must have a wheel of every pin.
for platform in x86_64-manylinux_2_34 aarch64-manylinux_2_39 x86_64-apple-darwin aarch64-apple-darwin windows; do
    MACOSX_DEPLOYMENT_TARGET=14.0 $uv pip compile --no-deps --only-binary :all: --python-version "$oldest" \
        --python-platform "$platform" packaging/requirements.txt >/dev/null
done
