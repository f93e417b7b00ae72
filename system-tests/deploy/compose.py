#!/usr/bin/env python3
"""Docker Compose from start to finish. Run it as: system-tests/lab/with-docker system-tests/deploy/compose.py"""

import re
import subprocess

from scenario import PATIENCE, ROOT, Deployed, require_lab, run, step, until


def up():
    printed = dict(re.findall(r"export (\w+)=(\S+)", run("./steppe", "up", "--scale", "agent=2")))
    return Deployed(printed["NOMAD_ADDR"], printed["NOMAD_TOKEN"])


def main():
    cluster = up()
    assert cluster.request("GET", "/v1/jobs", token="").status == 403
    assert not run("git", "ls-files", "--cached", "--others", "--exclude-standard", ".env"), "git would take the secrets"
    nodes = {node["ID"] for node in cluster.get("/v1/nodes")}
    assert len(nodes) == 2
    step("up, with two agents, and closed to callers without the token")

    cluster.run_example()
    cluster.assert_logs_arrive()
    cluster.scale_guarded(3)
    step("a job runs and takes a guarded scale")

    leader = cluster.get("/v1/status/leader")
    with cluster.losing_nothing("killed-leader"):
        run("docker", "compose", "kill", leader.split(":")[0])
    assert cluster.get("/v1/status/leader") != leader
    cluster.scale_guarded(4)
    step("it scales again under the other scheduler")

    before = cluster.running()
    run("docker", "compose", "down")
    cluster = up()
    assert cluster.get("/v1/job/hello")["TaskGroups"][0]["Count"] == 4
    assert {node["ID"] for node in cluster.get("/v1/nodes")} == nodes
    until(lambda: len(cluster.running().items() - before.items()) == 4, "the tasks to run again", PATIENCE)
    step("after down and up, the job is there and runs on the same nodes")


if __name__ == "__main__":
    require_lab()
    had_secrets = (ROOT / ".env").exists()
    try:
        main()
    except BaseException:
        subprocess.run(["docker", "compose", "logs", "--tail", "25"], cwd=ROOT, check=False)
        raise
    finally:
        if not had_secrets:
            (ROOT / ".env").unlink(missing_ok=True)
