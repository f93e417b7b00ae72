#!/usr/bin/env python3
"""Dispatches a job many times under a cap, and checks by the tasks' own log that each ran once, and never too many.

Run it from the project's root. It also times another user's writes: before, with the whole queue waiting, and while the
queue is worked off. The last shares the machine with the agent and its tasks, so it is reported but not judged.
"""

from __future__ import annotations

import argparse
import fcntl
import itertools
import os
import secrets
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))

from cluster import Cluster, Steppe, until
from leader_loss import free_ports
from workloads import CLIENTS, job, send

WRITES = 300
MOST_SLOWDOWN = 1.5


class ServerAndAgent(Steppe):
    """Two processes, as in production: in `steppe dev`, starting tasks would take the server's own threads."""

    def launch(self) -> None:
        os.environ.update(STEPPE_CLUSTER_SECRET=secrets.token_hex(), STEPPE_JOIN_TOKEN=secrets.token_hex())
        self.port = free_ports(4)
        server, steppe = f"127.0.0.1:{self.port}", str(self.launcher)
        self.address = f"http://{server}"
        flags = ["--port", str(self.port), "--peers", server, "--data-dir", str(self.home / "server")]
        self.spawn("server", [steppe, "server", *flags])
        flags = ["--data-dir", str(self.home / "agent"), "--servers", server, "--raw-exec", "--docker-endpoint", "off"]
        self.spawn("agent", [steppe, "agent", *flags, "--port", "0", "--dns-port", "0", "--consul-port", "0"])


def time_writes(cluster: Cluster, count: int) -> list[float]:
    """Registers new versions of a few jobs, one after another, and returns each latency in ms."""
    specs = [job(f"other-{at % 10}", 0, Meta={"at": str(time.time_ns() + at)}) for at in range(count)]
    return [1000 * seconds for seconds in send(cluster, [[("/v1/jobs", {"Job": spec}) for spec in specs]])]


def report(when: str, latencies: list[float]) -> float:
    median, p99 = statistics.median(latencies), statistics.quantiles(latencies, n=100)[-1]
    print(f"another user's writes {when}: median {median:.1f} ms, 99th percentile {p99:.1f} ms")
    return median


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dispatches", type=int, default=10_000)
    parser.add_argument("--cap", type=int, default=20)
    options = parser.parse_args()
    total, cap = options.dispatches, options.cap
    with ServerAndAgent() as cluster, (cluster.home / "gate").open("w") as gate:
        log = cluster.home / "runs"
        log.touch()
        script = f"echo + $NOMAD_JOB_ID >> {log}; flock -s {gate.name} sleep 0.1; echo - $NOMAD_JOB_ID >> {log}"
        spec = job("work", 1, EphemeralDisk={"SizeMB": 10})
        del spec["TaskGroups"][0]["Update"]
        spec["TaskGroups"][0]["Tasks"][0] |= {
            "Config": {"command": "/bin/sh", "args": ["-c", script]},
            "LogConfig": {"MaxFiles": 1, "MaxFileSizeMB": 1},
        }
        cluster.post("/v1/jobs", {"Job": spec | {"Type": "batch", "ParameterizedJob": {"MaxConcurrent": cap}}})
        time_writes(cluster, min(total, 10 * WRITES))  # warms the JVM
        before = report("before", time_writes(cluster, WRITES))

        fcntl.flock(gate, fcntl.LOCK_EX)
        started = time.monotonic()
        send(cluster, [[("/v1/job/work/dispatch", {})] * len(range(lane, total, CLIENTS)) for lane in range(CLIENTS)])
        print(f"{total} dispatches accepted in {time.monotonic() - started:.1f} s")
        until(lambda: log.read_text().count("+") >= min(cap, total), "the first tasks", 120)
        waiting = cluster.get("/v1/steppe/job/work/queue")["Waiting"]
        queued = report(f"with {waiting} waiting", time_writes(cluster, WRITES))

        fcntl.flock(gate, fcntl.LOCK_UN)
        started = time.monotonic()
        during: list[float] = []

        def finished() -> bool:
            during.extend(time_writes(cluster, 2))
            return bool(cluster.get("/v1/job/work/summary")["Children"]["Dead"] == total)

        until(finished, "every dispatch to end", 1800)
        seconds = time.monotonic() - started
        report("while the queue is worked off", during)
        lines = [line.split() for line in log.read_text().splitlines()]
        cluster.nodes = 0  # every task has ended, so there is no need to stop each job
    runs = Counter(name for sign, name in lines if sign == "+")
    once = sum(count == 1 for count in runs.values())
    most = max(itertools.accumulate(1 if sign == "+" else -1 for sign, _ in lines))
    print(f"{once} of {total} ran once, at most {most} at a time, in {seconds:.0f} s ({total / seconds:.0f} a second)")
    return int(once != total or len(runs) != total or most > cap or queued > MOST_SLOWDOWN * before)


if __name__ == "__main__":
    sys.exit(main())
