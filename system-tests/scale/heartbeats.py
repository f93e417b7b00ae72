#!/usr/bin/env python3
"""Kills a real agent among simulated ones, just after it has been heard, and times until its node is down.

Run it from the project's root.
"""

from __future__ import annotations

import argparse
import sys
import time

from services import Services, verdict  # isort: skip (it puts the next one on the path)

from cluster import until

LONGEST_NOTICE_S = 30


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--schedulers", type=int, default=3)
    options = parser.parse_args()
    cluster = Services(options.schedulers)
    with cluster:
        cluster.join_fleet(options.agents)
        flags = ["--schedulers", cluster.urls, "--data-dir", str(cluster.home / "agent"), "--name", "doomed"]
        flags += ["--port", "0", "--dns-port", "0", "--consul-port", "0", "--docker-endpoint", "off"]
        cluster.spawn("agent", [str(cluster.launcher), "agent", *flags])
        until(lambda: "has joined" in (cluster.home / "agent.log").read_text(), "the real agent", 120, every=0.02)
        agent = cluster.processes.pop()
        agent.kill()
        killed = time.monotonic()
        agent.wait()
        node = next(node["ID"] for node in cluster.get("/v1/nodes") if node["Name"] == "doomed")
        until(lambda: cluster.get(f"/v1/node/{node}")["Status"] == "down", "the node to be down", 600, every=0.25)
        seconds = time.monotonic() - killed
        others = sum(it["ModifyIndex"] != it["CreateIndex"] for it in cluster.get("/v1/nodes") if it["ID"] != node)
    return verdict(
        {
            f"the dead node was noticed after {seconds:.1f} s": seconds <= LONGEST_NOTICE_S,
            f"{others} of the {options.agents} others changed status at any time": not others,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
