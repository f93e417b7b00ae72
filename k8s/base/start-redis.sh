#!/bin/sh
# Runs a Redis that syncs every write. The password goes in on standard input, so that no process list shows it.
exec redis-server - --appendonly yes --appendfsync always --maxmemory-policy noeviction --save "" "$@" <<EOF
requirepass $REDISCLI_AUTH
masterauth $REDISCLI_AUTH
EOF
