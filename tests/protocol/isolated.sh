#!/bin/sh
# Runs a command in a network namespace of its own, which has only loopback.
exec unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' sh "$@"
