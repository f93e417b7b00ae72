"""Checks that every job file that Steppe admits can be read back by the `nomad` command and planned as unchanged.

Run it from the project's root. The cluster has no node, so nothing is ever started.
"""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import Cluster, under_test
from support import Json

# Nomad 1.6's command drops the fields that it does not know, so a job that sets one is read back through the API.
BEYOND_NOMAD = re.compile(r'"(DependsOn|After|MaxConcurrent|MaxRunDuration|Surge)": (\[[^\]]|[1-9]|true)')


def admitted(cluster: Cluster, files: list[Path]) -> Iterator[tuple[Path, Json]]:
    """Registers each file's job under an ID of its own, and yields those that the cluster takes."""
    for number, file in enumerate(files):
        text = file.read_bytes().decode(errors="replace")
        parsed = cluster.request("POST", "/v1/jobs/parse", {"JobHCL": text, "Canonicalize": True})
        if parsed.status != 200:
            continue
        job = parsed.json | {"ID": f"job-{number:04}", "Region": "global", "Namespace": "default"}
        for group in job.get("TaskGroups") or []:
            if (group.get("Scaling") or {}).get("Policy"):
                group["Scaling"]["Enabled"] = False  # the autoscaler would make versions of its own, in office hours
        if job.get("NodePool") not in (None, "", "default", "all"):
            cluster.request("POST", "/v1/node/pools", {"Name": job["NodePool"]})
        if cluster.request("POST", "/v1/jobs", {"Job": job}).status == 200:
            yield file, job


def fault(cluster: Cluster, job_id: str) -> str:
    """What goes wrong when the output of `job inspect` is given to `job plan`; empty if nothing does."""
    stored = cluster.get(f"/v1/job/{job_id}")
    if BEYOND_NOMAD.search(json.dumps(stored)):
        diff = cluster.post(f"/v1/job/{job_id}/plan", {"Job": stored, "Diff": True})["Diff"]
        return rerun(cluster, job_id, {"Job": stored}) if diff["Type"] == "None" else json.dumps(diff)
    shown = cluster.cli("job", "inspect", job_id)
    if shown.returncode:
        return shown.stderr
    planned = cluster.cli("job", "plan", "-json", "-", stdin=shown.stdout)
    if not planned.stdout.startswith("Job: "):  # a job that differs has "+/-" before that
        return planned.stdout + planned.stderr
    return rerun(cluster, job_id, json.loads(shown.stdout))


def rerun(cluster: Cluster, job_id: str, registration: Json) -> str:
    """The plan's diff leaves a few fields out, but any change at all would make a new version."""
    again = cluster.request("POST", "/v1/jobs", registration)
    if again.status != 200:
        return again.text
    return "running it again made a new version" if cluster.get(f"/v1/job/{job_id}")["Version"] else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", type=Path, default=[Path("examples")])
    roots = parser.parse_args().directories
    files = sorted(path for root in roots for path in root.rglob("*") if path.suffix in (".nomad", ".hcl"))
    with under_test(nodes=0) as cluster, ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = {file: pool.submit(fault, cluster, job["ID"]) for file, job in admitted(cluster, files)}
        faults = {file: found for file, check in checks.items() if (found := check.result())}
    for file, found in faults.items():
        print(f"FAIL {file}: {found.strip()[:1000]}")
    refused = len(files) - len(checks)
    print(f"{len(checks) - len(faults)} read back unchanged, {len(faults)} failed, {refused} not admitted")
    return 1 if faults or not checks else 0


if __name__ == "__main__":
    raise SystemExit(main())
