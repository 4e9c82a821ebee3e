#!/bin/sh
# Installs MCP's conformance suite and TypeScript client below .venv/mcp, once, with Node from conda-forge.
set -eu
node=nodejs=22
suite=@modelcontextprotocol/conformance@0.2.0-alpha.12
client=@modelcontextprotocol/client@2.6.0
home=$PWD/.venv/mcp

[ "$(cat "$home/ready" 2>/dev/null)" != "$node $suite $client" ] || exit 0
command -v micromamba >/dev/null || { echo "MCP's conformance suite needs micromamba, to install Node 22." >&2; exit 1; }

echo "Installing $node, $suite and $client"
rm -rf "$home"
micromamba create --quiet --yes --prefix "$home" --channel conda-forge "$node"
PATH=$home/bin:$PATH npm install --global --prefix "$home" --loglevel error --ignore-scripts --no-audit --no-fund \
    "$suite" "$client"
echo "$node $suite $client" >"$home/ready"
