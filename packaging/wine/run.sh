#!/usr/bin/env bash
# Runs a Windows program in .venv/wine, with only loopback for a network. Usage: run.sh PROGRAM [ARGUMENT...]
set -uo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
# Wine's server opens every socket, so it has to start inside the namespace too.
[ -n "${GPTSTUDIO_TEST_WINE:-}" ] || GPTSTUDIO_TEST_WINE=1 exec "$checkout/tests/protocol/isolated.sh" "$0" "$@"

export WINEPREFIX=$checkout/.venv/wine WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEPATH='C:\python;C:\python\Scripts;C:\python\Library\bin'
# No offer to download .NET or Gecko, and no entry in the Linux menu. Wine's own C library does not report a held lock.
export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=;mscms=n;ucrtbase=n,b'

# Python under Wine can use its three streams only if they are pipes. Wine's services keep them open until they end.
# Where the heap starts at random, one process in some thousands finds it on a page that Wine needs, and fails to start.
true | { setarch --addr-no-randomize wine "$@"; status=$?; wineserver --kill; wineserver --wait; exit $status; } 2>&1 | cat
