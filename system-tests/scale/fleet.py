#!/usr/bin/env python3
"""Rolls an update over simulated agents, kills the leader half way, and checks that no node was taken for down.

Run it from the project's root.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import Counter

from services import Services, verdict  # isort: skip (it puts the next two on the path)

from cluster import until
from workloads import Job, job, send

PER_AGENT = 10
JOBS = 50
SECOND = 10**9
LONGEST_ROLLOUT_S = 900


def release(name: str, count: int, version: int) -> Job:
    update = {"MaxParallel": max(1, count // 10), "MinHealthyTime": SECOND, "HealthCheck": "task_states"}
    service = job(name, count, Update=update)
    service["TaskGroups"][0]["Tasks"][0]["Env"] = {"VERSION": str(version)}
    return service


def roll_out(cluster: Services, count: int, version: int) -> None:
    send(cluster, [[("/v1/jobs", {"Job": release(f"job-{i}", count, version)}) for i in range(JOBS)]])


def progress(cluster: Services, version: int) -> Counter[str]:
    """How many of this version's deployments have each status, and how many of their allocations are healthy."""
    reply = cluster.request("GET", "/v1/deployments")
    deployments = [it for it in reply.json if it["JobVersion"] == version] if reply.status == 200 else []
    found = Counter(it["Status"] for it in deployments)
    assert not found["failed"], "a deployment failed"
    found["healthy"] = sum(it["TaskGroups"]["g"]["HealthyAllocs"] for it in deployments)
    return found


def await_progress(cluster: Services, version: int, figure: str, least: int) -> None:
    until(lambda: progress(cluster, version)[figure] >= least, f"{least} {figure}", LONGEST_ROLLOUT_S, every=0.5)


def node_indexes(cluster: Services) -> dict[str, tuple[str, int]]:
    return {node["ID"]: (node["Status"], node["ModifyIndex"]) for node in cluster.get("/v1/nodes")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=5000)
    parser.add_argument("--idle", type=float, default=60, help="seconds for which the idle fleet is watched")
    options = parser.parse_args()
    count = options.agents * PER_AGENT // JOBS
    total = count * JOBS

    # A grace that outlasted the run would hide a node that never found the new leader.
    with Services(schedulers=2, flags=("--heartbeat-failover-grace", "50s")) as cluster:
        cluster.join_fleet(options.agents)
        joined = node_indexes(cluster)
        roll_out(cluster, count, 0)
        await_progress(cluster, 0, "successful", JOBS)

        started = time.monotonic()
        roll_out(cluster, count, 1)
        await_progress(cluster, 1, "healthy", total // 3)
        healthy_at_kill = progress(cluster, 1)["healthy"]
        cluster.leader().kill()
        await_progress(cluster, 1, "successful", JOBS)
        seconds = time.monotonic() - started

        def summed(status: str) -> int:
            return sum(it["JobSummary"]["Summary"]["g"][status] for it in cluster.get("/v1/jobs"))

        until(lambda: summed("Complete") >= total, "the old allocations to end", 120, every=1)
        until(lambda: not cluster.get("/v1/evaluations?status=pending"), "the last evaluations", 120)
        head = cluster.journal_head()
        time.sleep(options.idle)
        changed = [node for node, now in node_indexes(cluster).items() if joined[node] != now]
        for node in changed[:5]:
            print(node, cluster.get(f"/v1/node/{node}")["Events"])
        running, lost = summed("Running"), summed("Lost")
        return verdict(
            {
                f"the leader was killed with {healthy_at_kill} of {total} updated": healthy_at_kill < total,
                f"after {seconds:.0f} s, {running} run and {lost} were lost": running == total and not lost,
                f"{len(changed)} of {options.agents} nodes changed status at any time": not changed,
                f"the journal stood still for {options.idle:g} idle seconds": "" != head == cluster.journal_head(),
            }
        )


if __name__ == "__main__":
    sys.exit(main())
