#!/bin/sh
# Installs MCP's conformance suite below .venv/mcp, once, with the Node that it needs from conda-forge.
set -eu
node=nodejs=22
suite=@modelcontextprotocol/conformance@0.2.0-alpha.12
home=$PWD/.venv/mcp

[ "$(cat "$home/ready" 2>/dev/null)" != "$node $suite" ] || exit 0
command -v micromamba >/dev/null || { echo "MCP's conformance suite needs micromamba, to install Node 22." >&2; exit 1; }

echo "Installing $node and $suite"
rm -rf "$home"
micromamba create --quiet --yes --prefix "$home" --channel conda-forge "$node"
PATH=$home/bin:$PATH npm install --global --prefix "$home" --loglevel error --ignore-scripts --no-audit --no-fund "$suite"
echo "$node $suite" >"$home/ready"
