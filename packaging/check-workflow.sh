#!/bin/sh
# Checks the GitHub Actions workflow with actionlint. Debian has no package of it, so it is fetched if it is missing.
set -eu
. packaging/apt.sh
version=1.7.12
home=$PWD/build/actionlint-$version
PATH=$PATH:$home/bin

if ! command -v actionlint >/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$home" --channel conda-forge "actionlint=$version"
    else
        command -v go >/dev/null || apt_ensure golang-go
        GOBIN=$home/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$version"
    fi
fi
actionlint
echo "actionlint found no fault"
