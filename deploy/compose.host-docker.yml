# Adds an agent that runs tasks on the host's Docker engine. Whoever may submit a job can then start containers there.
services:
  scheduler-1:
    ports: ["127.0.0.1:4651:4647"]
  scheduler-2:
    ports: ["127.0.0.1:4652:4647"]
  gateway:
    extra_hosts: ["host.docker.internal:host-gateway"]

  docker-agent:
    image: steppe:local
    pull_policy: never
    restart: unless-stopped
    user: "0:0"
    init: true
    # Tasks' ports are opened on the host, so the agent must see the host's addresses.
    network_mode: host
    extra_hosts: ["host.docker.internal:host-gateway"]
    command: [agent, --data-dir, /var/lib/steppe-agent, --advertise, host.docker.internal]
    environment:
      STEPPE_SCHEDULERS: http://127.0.0.1:4651,http://127.0.0.1:4652
      STEPPE_JOIN_TOKEN: ${STEPPE_JOIN_TOKEN:?run ./steppe up, which writes the secrets to .env}
    mem_limit: 512m
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      # The same path inside and out, because the engine mounts tasks' directories by the host's path.
      - /var/lib/steppe-agent:/var/lib/steppe-agent
    depends_on:
      scheduler-1: {condition: service_healthy}
      scheduler-2: {condition: service_healthy}
    healthcheck:
      test: [CMD, healthy, "4648"]
      interval: 2s
      timeout: 10s
      start_period: 120s
