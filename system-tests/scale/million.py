#!/usr/bin/env python3
"""Places a million allocations, then times a restart, writes while a snapshot is taken, and another restart.

Run it from the project's root.
"""

from __future__ import annotations

import sys
import time

from services import redis_cli, verdict  # isort: skip (it puts the next two on the path)

from cluster import SteppeOnRedis, until
from workloads import million, process_ids

NODES = 5000
LONGEST_STALL_MS = 250
LONGEST_RESTART_S = 60
MOST_MEMORY_MB = 4096


class Large(SteppeOnRedis):
    """Keeps its Redis when the scheduler is restarted."""

    redis = ""

    def journal_flags(self) -> list[str]:
        self.redis = self.redis or self.start_redis()
        return ["--redis", self.redis]

    def meta(self, field: str) -> str:
        return redis_cli(self.redis, "HGET", "steppe:{global}:meta", field)

    def restart_scheduler(self) -> None:
        crashed = self.processes.pop()
        crashed.kill()
        crashed.wait()
        self.launch()
        until(self.has_leader, "a leader after the crash", 300)


def write_until_snapshot(cluster: Large) -> list[float]:
    """Fills the journal until a snapshot has been begun and published; returns each write's latency in ms."""
    latencies: list[float] = []
    for _ in range(2):  # the first may have been under way already
        before = cluster.meta("snapshot")
        while cluster.meta("snapshot") == before:
            for _ in range(50):
                started = time.perf_counter()
                cluster.call("PUT", "/v1/var/filler", {"Items": {"text": f"{len(latencies):08}" * 7000}})
                latencies.append((time.perf_counter() - started) * 1000)
    return latencies


def placed(cluster: Large) -> int:
    return sum(it["JobSummary"]["Summary"]["g"]["Starting"] for it in cluster.get("/v1/jobs"))


def timed_restart(cluster: Large) -> tuple[float, int]:
    """Seconds from the kill until a list of the jobs has come back, and how many allocations it counts."""
    started = time.monotonic()
    cluster.restart_scheduler()
    found = placed(cluster)
    return time.monotonic() - started, found


def main() -> int:
    others = process_ids()
    cluster = Large(0, flags=("--passive-nodes", str(NODES)))
    with cluster:
        until(lambda: cluster.ready_nodes() == NODES, "every node", 120)
        epoch = cluster.meta("epoch")
        figures = million(cluster, others, 1)
        same_leader = "" != epoch == cluster.meta("epoch")
        busy_restart, _ = timed_restart(cluster)
        epoch = cluster.meta("epoch")
        latencies = write_until_snapshot(cluster)
        same_leader &= epoch == cluster.meta("epoch")
        restart, found = timed_restart(cluster)
    rate, memory, stall = figures["placements/s"], figures["memory MB"], max(latencies)
    return verdict(
        {
            f"{rate:.0f} placements a second, in {memory:.0f} MB": memory < MOST_MEMORY_MB,
            "the leader never changed": same_leader,
            f"the slowest of {len(latencies)} writes across a snapshot took {stall:.0f} ms": stall <= LONGEST_STALL_MS,
            f"a restart straight after placing took {busy_restart:.1f} s": busy_restart < LONGEST_RESTART_S,
            f"a restart from a new snapshot took {restart:.1f} s": restart < LONGEST_RESTART_S,
            f"{found} allocations came back": found == 1_000_000,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
