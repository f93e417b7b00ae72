#!/usr/bin/env python3
"""Fills a Nomad with jobs and variables, and times `steppe import` into a new cluster. Both have ACLs on.

Run it from the project's root, on a quiet machine. JOURNAL chooses Steppe's journal. It exits with 1 beyond a minute.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))

from cluster import JOURNALS, Cluster, Peer, Steppe
from support import hcl

TARGET_SECONDS = 60
NAMESPACES = 10
SERVICE = """network {
      port "http" {}
    }
    service {
      provider = "nomad"
      port     = "http"
    }"""


def fill(nomad: Cluster, jobs: int, variables: int) -> None:
    text = hcl("NAME", count=3, in_group=SERVICE)
    parsed = nomad.post("/v1/jobs/parse", {"JobHCL": text})

    def add_job(number: int) -> None:
        name = f"job-{number}"
        spec = parsed | {"ID": name, "Name": name, "Namespace": f"team-{number % NAMESPACES}"}
        nomad.post("/v1/jobs", {"Job": spec, "Submission": {"Source": text.replace("NAME", name), "Format": "hcl2"}})

    def add_variable(number: int) -> None:
        items = {"user": f"user-{number}", "password": os.urandom(24).hex()}
        nomad.call("PUT", f"/v1/var/app/{number}?namespace=team-{number % NAMESPACES}", {"Items": items})

    for number in range(NAMESPACES):
        nomad.post("/v1/namespace", {"Name": f"team-{number}"})
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(add_job, range(jobs)))
        list(pool.map(add_variable, range(variables)))


def timed_import(nomad: Cluster, steppe: Steppe) -> tuple[float, int]:
    """The seconds that the command took, and how many objects it wrote."""
    env = {"STEPPE_ADDR": steppe.address, "STEPPE_TOKEN": steppe.token, "STEPPE_IMPORT_TOKEN": nomad.token}
    command = [str(steppe.launcher), "import", "-json", "-from", nomad.address]
    started = time.monotonic()
    done = subprocess.run(command, env=os.environ | env, stdout=subprocess.PIPE, check=True)
    seconds, report = time.monotonic() - started, json.loads(done.stdout)
    assert not report["LeftOut"], report["LeftOut"][:5]
    return seconds, len(report["Changes"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--variables", type=int, default=10_000)
    size = parser.parse_args()
    steppe = JOURNALS[os.environ.get("JOURNAL") or "embedded"](0, True)
    with Peer(0, acl=True) as nomad:
        fill(nomad, size.jobs, size.variables)
        with steppe:
            seconds, _ = timed_import(nomad, steppe)
            copied = [len(steppe.get(f"/v1/{kind}?namespace=*")) for kind in ("jobs", "vars")]
            assert copied == [size.jobs, size.variables], copied
            again, written = timed_import(nomad, steppe)
            assert written == 0, f"the second run wrote {written} objects"
    print(f"{size.jobs} jobs and {size.variables} variables: {seconds:.1f} s; a second run: {again:.1f} s")
    return 0 if seconds < TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
