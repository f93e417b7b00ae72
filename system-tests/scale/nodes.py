#!/usr/bin/env python3
"""Gives 2,000 small jobs to 1,000 passive nodes and to 100,000, and compares the rates.

Run it from the project's root on a quiet machine.
"""

from __future__ import annotations

import sys
from dataclasses import replace

from services import verdict  # isort: skip (it puts the next two on the path)

from race import started
from workloads import WORKLOADS


def rate_on(nodes: int) -> float:
    workload = replace(WORKLOADS["large"], passive_nodes=nodes)
    with started("redis", workload) as cluster:
        return workload.run(cluster, set(), 1)["jobs/s"]


def main() -> int:
    few, many = rate_on(1000), rate_on(100_000)
    return verdict({f"{many:.0f} jobs a second on 100,000 nodes, and {few:.0f} on 1,000": many >= few / 2})


if __name__ == "__main__":
    sys.exit(main())
