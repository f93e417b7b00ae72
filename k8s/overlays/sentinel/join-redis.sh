#!/bin/sh
# Starts this Redis in the role that most Sentinels give it. An empty one never starts as the primary of replicas,
# because they would copy its emptiness.
me=$(hostname)

# ask FIELD: what each Sentinel that answers says of the primary, one to a line.
ask() {
  for sentinel in sentinel-0 sentinel-1 sentinel-2; do
    timeout 3 redis-cli -h "$sentinel" -p 26379 sentinel master steppe 2>/dev/null | sed -n "/^$1\$/{n;p;}"
  done
}

while :; do
  primary=$(ask ip | sort | uniq -d)
  if [ -z "$primary" ]; then
    echo "waiting for two Sentinels to agree on the primary"
  elif [ "$primary" != "$me" ]; then
    exec sh /scripts/start-redis.sh --replica-announce-ip "$me" --replicaof "$primary" 6379
  elif [ -d /data/appendonlydir ] || [ "$(ask num-slaves | sort | tr -d '\n')" = 000 ]; then
    exec sh /scripts/start-redis.sh --replica-announce-ip "$me"
  else
    echo "this Redis is named as the primary but has no data; waiting for a failover"
  fi
  sleep 1
done
