#!/bin/sh
# Runs a Sentinel. It keeps what it learns in its own file, so that is written only the first time.
if [ ! -f /data/sentinel.conf ]; then
  umask 077
  cat >/data/sentinel.new <<EOF
port 26379
requirepass $REDISCLI_AUTH
sentinel resolve-hostnames yes
sentinel announce-hostnames yes
sentinel announce-ip $(hostname)
sentinel monitor steppe redis-0 6379 2
sentinel auth-pass steppe $REDISCLI_AUTH
sentinel down-after-milliseconds steppe 3000
sentinel failover-timeout steppe 15000
EOF
  mv /data/sentinel.new /data/sentinel.conf
fi
exec redis-server /data/sentinel.conf --sentinel
