"""Checks that `steppe check` and a real cluster agree on every job file, and on the reason for each refusal.

Run it from the project's root. Jobs are only planned, which runs every check of a submission and starts nothing.
They are planned twice: on a new cluster, and on one that has the namespaces, pools and Vaults that `check` named.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from cluster import Cluster, Steppe, free_port
from support import Json

ADMISSION = {"namespace", "node_pool", "--region", "--vault-address", "--vault-cluster"}


def refusal(cluster: Cluster, checked: Json, any_region: bool) -> str:
    """Why the cluster would not take the file; empty if it would."""
    text = Path(checked["File"]).read_bytes().decode(errors="replace")
    reply = cluster.request("POST", "/v1/jobs/parse", {"JobHCL": text})
    if reply.status == 200:
        job = reply.json | ({"Region": "global"} if any_region else {})
        reply = cluster.request("POST", f"/v1/job/{quote(checked['ID'] or 'unnamed', safe='')}/plan", {"Job": job})
    return "" if reply.status == 200 else reply.text


def findings(checked: Json, *kinds: str) -> list[Json]:
    return [it for it in checked["Findings"] if it["Kind"] in kinds]


def disagreement(checked: Json, refused: str, set_up: bool) -> str:
    changes = findings(checked, "unreadable", "refused")
    if missing := [it["Message"] for it in changes if it["Message"] not in refused]:
        return f"only check says {missing}; the cluster says {refused!r}"
    if placeless := [it["Message"] for it in changes if it["Kind"] == "refused" and not it["Line"]]:
        return f"no line for {placeless}"
    excused = not set_up and any({it["Kind"], it["Name"]} & ADMISSION for it in checked["Findings"])
    return f"only the cluster says {refused!r}" if refused and not changes and not excused else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="*", default=["examples"])
    command = ["./steppe", "check", "-json", *parser.parse_args().directories]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    # The parse route has neither files nor the owner's variables, and a multi-region job needs its regions.
    jobs = [
        job
        for job in report["Jobs"]
        if not findings(job, "input_variable")
        and b"file(" not in Path(job["File"]).read_bytes()
        and not any(it["Field"].startswith("Multiregion") for it in job["Findings"])
    ]
    with Steppe(1) as cluster:
        faults = [(job, disagreement(job, refusal(cluster, job, False), False)) for job in jobs]
    vault = f"http://127.0.0.1:{free_port()}"  # only a running task would call it
    flags = [
        f"{it['Flag']}={it['Value'].replace('URL', vault)}" for it in report["AgentSettings"] if it["Flag"] in ADMISSION
    ]
    with Steppe(1, flags=tuple(flags)) as cluster:
        for kind, route in (("namespace", "namespace"), ("node_pool", "node/pool")):
            for name in {it["Name"] for job in jobs for it in findings(job, kind)}:
                cluster.request("POST", f"/v1/{route}/{quote(name, safe='')}", {"Name": name})
        faults += [(job, disagreement(job, refusal(cluster, job, True), True)) for job in jobs]
    for job, fault in faults:
        if fault:
            print(f"{job['File']}: {fault}")
    disagreed = {job["File"] for job, fault in faults if fault}
    verdicts = dict(Counter(job["Verdict"] for job in jobs))
    left_out = len(report["Jobs"]) - len(jobs)
    print(f"agreed on {len(jobs) - len(disagreed)} of {len(jobs)} files {verdicts}; left out {left_out}")
    return int(bool(disagreed) or not jobs)


if __name__ == "__main__":
    raise SystemExit(main())
