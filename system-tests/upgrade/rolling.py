#!/usr/bin/env python3
"""Upgrades a running cluster from the first release to this checkout, goes back, upgrades again, and raises it.

Run it from the project's root. It builds the first release from the git history, once; --build does only that.
FIRST_RELEASE_HOME names a checkout of that release to use instead.
"""

from __future__ import annotations

import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))

from cluster import DIRECT, Steppe, free_port, until
from support import Json, group, job, task

FIRST_RELEASE = "f55450749d7dbcb42e854636260e1fb015f0caa4"
SCHEDULERS = ("scheduler-1", "scheduler-2", "scheduler-3")
ROLLED = (*SCHEDULERS, "gateway", "node-1")  # node-2 stays on the first release throughout
STARTED = time.monotonic()


def step(text: str) -> None:
    print(f"{time.monotonic() - STARTED:4.0f} s  {text}", flush=True)


def first_release() -> Path:
    """The first release's launcher, built."""
    if given := os.environ.get("FIRST_RELEASE_HOME"):
        return Path(given).resolve() / "steppe"
    home = Path.home() / ".cache" / "steppe" / f"release-{FIRST_RELEASE[:7]}"
    if not home.exists():
        archive = subprocess.run(["git", "archive", FIRST_RELEASE], capture_output=True, check=False)
        if archive.returncode:
            raise SystemExit(
                f"the first release, commit {FIRST_RELEASE[:7]}, is not in this clone's history. If the clone is"
                " shallow, run `git fetch --unshallow`; or name a checkout of that commit in FIRST_RELEASE_HOME"
            )
        partial = home.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", str(partial)], input=archive.stdout, check=True)
        partial.rename(home)
    subprocess.run([str(home / "steppe"), "build"], check=True)
    return home / "steppe"


class MixedCluster(Steppe):
    """Redis, three schedulers, a gateway and two agents. Each starts on the first release, and can be replaced."""

    def __init__(self, old: Path) -> None:
        super().__init__(nodes=2)
        self.old, self.new = old, self.launcher
        self.ports = {name: free_port() for name in (*SCHEDULERS, "node-1", "node-2")} | {"gateway": self.port}
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def launch(self) -> None:
        os.environ.update(STEPPE_CLUSTER_SECRET=secrets.token_hex(), STEPPE_JOIN_TOKEN=secrets.token_hex())
        os.environ.setdefault("STEPPE_JAVA_OPTS", "-XX:TieredStopAtLevel=1")  # each JVM lives for under a minute
        self.redis = self.start_redis()
        for name in self.ports:
            self.start(name, self.old)

    def command(self, name: str, release: Path) -> list[str]:
        port, data = ["--port", str(self.ports[name])], ["--data-dir", str(self.home / name)]
        schedulers = ["--schedulers", ",".join(f"http://127.0.0.1:{self.ports[it]}" for it in SCHEDULERS)]
        if name in SCHEDULERS:
            snapshots = ["--snapshot-after-kib", "8"]  # frequent, so that each release loads the other's
            grace = ["--heartbeat-grace", "45s"]  # a refused agent is away for two starts of a JVM
            return [str(release), "scheduler", *port, *data, "--redis", self.redis, *snapshots, *grace]
        if name == "gateway":
            return [str(release), "gateway", *port, *schedulers]
        return [str(release), "agent", *port, *data, *schedulers, "--name", name, "--raw-exec"]

    def start(self, name: str, release: Path) -> None:
        self.spawn(name, self.command(name, release))
        self.running[name] = self.processes[-1]

    def stop(self, name: str) -> None:
        process = self.running.pop(name)
        self.processes.remove(process)
        process.terminate()
        process.wait(60)

    def replace(self, name: str, release: Path) -> None:
        self.stop(name)
        self.start(name, release)
        until(lambda: self.is_healthy(name), f"{name} to be healthy", seconds=120)

    def is_healthy(self, name: str) -> bool:
        assert self.running[name].poll() is None, f"{name} has exited"
        with suppress(OSError), DIRECT.open(f"http://127.0.0.1:{self.ports[name]}/v1/agent/health", timeout=10):
            return True
        return False

    def leader(self) -> str:
        address = until(lambda: self.has_leader() and self.get("/v1/status/leader"), "a leader")
        return next(name for name in SCHEDULERS if address.endswith(f":{self.ports[name]}"))

    def steppe(self, *args: str, code: int = 0) -> str:
        environment = os.environ | {"NOMAD_ADDR": self.address}
        done = subprocess.run([str(self.new), *args], env=environment, text=True, capture_output=True, check=False)
        assert done.returncode == code, f"steppe {' '.join(args)}: {done.returncode} {done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    def refusal_to_start(self, name: str, release: Path) -> str:
        done = subprocess.run(self.command(name, release), text=True, capture_output=True, timeout=120, check=False)
        assert done.returncode != 0, f"{name} did not refuse"
        return done.stdout + done.stderr


class Writer(threading.Thread):
    """Writes variables and jobs, and scales one job, noting what was acknowledged."""

    def __init__(self, cluster: MixedCluster) -> None:
        super().__init__(daemon=True)
        self.cluster, self.done = cluster, threading.Event()
        self.variables: list[str] = []
        self.jobs: list[str] = []
        self.refused: list[str] = []

    def write(self, path: str, body: Json) -> bool:
        with suppress(OSError, http.client.HTTPException):  # the gateway is being replaced
            reply = self.cluster.request("PUT", path, body)
            if reply.status not in (200, 502, 503):
                self.refused.append(f"{path}: {reply.status} {reply.text}")
            return reply.status == 200
        return False

    def run(self) -> None:
        number = 0
        while not self.done.wait(0.2):
            number += 1
            name = f"write-{number}"
            if self.write(f"/v1/var/{name}", {"Path": name, "Items": {"value": name}}):
                self.variables.append(name)
            if number % 5 == 0 and self.write("/v1/jobs", {"Job": job(name, group(count=0))}):
                self.jobs.append(name)
            if number % 10 == 0:
                self.write("/v1/job/scaled/scale", {"Target": {"Group": "web"}, "Count": 1 + number // 10 % 3})

    def check(self) -> None:
        """Waits until more has been written, then finds all of it."""
        before = len(self.jobs)
        until(lambda: len(self.jobs) > before, "writes to go on")
        variables, jobs = set(self.variables), set(self.jobs)
        assert not self.refused, self.refused
        assert not (lost := variables - {it["Path"] for it in self.cluster.get("/v1/vars")}), f"lost {lost}"
        assert not (lost := jobs - {it["ID"] for it in self.cluster.get("/v1/jobs")}), f"lost {lost}"


class Tasks:
    """Tasks that must never restart."""

    def __init__(self, cluster: MixedCluster) -> None:
        self.cluster = cluster
        self.allocations: dict[str, str] = {}

    def run(self, name: str, node: str, *tasks: Json, kind: str = "service") -> str:
        self.cluster.post("/v1/jobs", {"Job": job(name, group(*tasks), kind=kind, Constraints=on(node))})
        return self.reach(name, "running")

    def reach(self, name: str, status: str) -> str:
        def found() -> list[str]:
            allocations = self.cluster.get(f"/v1/job/{name}/allocations")
            assert all(it["ClientStatus"] != "failed" for it in allocations), json.dumps(allocations)
            return [it["ID"] for it in allocations if it["ClientStatus"] == status]

        return until(found, f"{name} to be {status}", seconds=60)[0]

    def keep(self, name: str, node: str) -> None:
        """A task of each process driver. Its template restarts it if an agent takes the file for a new one."""
        template = {"EmbeddedTmpl": "key", "DestPath": "secrets/key", "ChangeMode": "restart", "Splay": 0}
        script = "echo started; exec sleep 900"
        tasks = [task(script, driver, Driver=driver, Templates=[template]) for driver in ("raw_exec", "exec")]
        self.allocations[name] = self.run(name, node, *tasks)

    def check(self) -> None:
        for name, allocation in self.allocations.items():
            found = self.cluster.get(f"/v1/job/{name}/allocations")
            assert [(it["ID"], it["ClientStatus"]) for it in found] == [(allocation, "running")], json.dumps(found)
            for task_name, state in found[0]["TaskStates"].items():
                assert (state["State"], state["Restarts"]) == ("running", 0), f"{name}: {state}"
                path = f"/v1/client/fs/cat/{allocation}?path=alloc/logs/{task_name}.stdout.0"
                output = until(lambda path=path: self.cluster.request("GET", path).text, "the task's output")
                assert output == "started\n", f"{name}/{task_name} wrote {output!r}"


def on(node: str) -> list[Json]:
    return [{"LTarget": "${node.unique.name}", "Operand": "=", "RTarget": node}]


def roll(
    cluster: MixedCluster, writer: Writer, tasks: Tasks, release: Path, leader_first: bool, but: str = ""
) -> None:
    """Replaces each process. Followers first keeps the outgoing release in the lead; the leader first mixes both."""
    leader = cluster.leader()
    order = sorted(ROLLED, key=lambda name: name not in SCHEDULERS or (name == leader) != leader_first)
    for name in (it for it in order if it != but):
        cluster.replace(name, release)
        writer.check()
        step(f"{name} runs {'this checkout' if release == cluster.new else 'the first release'}")
    tasks.check()


def feature_version(cluster: MixedCluster) -> int:
    return int(cluster.get("/v1/steppe/cluster/upgrade")["FeatureVersion"])


def scenario(cluster: MixedCluster, writer: Writer) -> None:
    tasks = Tasks(cluster)
    tasks.keep("from-old-agent", "node-1")
    tasks.keep("on-old-agent", "node-2")
    tasks.run("scaled", "node-1", task())
    writer.start()
    assert "runs the first release" in cluster.steppe("cluster", "upgrade", code=1)

    step("forward")
    roll(cluster, writer, tasks, cluster.new, leader_first=False)
    assert feature_version(cluster) == 1
    modern = {"Job": job("modern", kind="system", UI={"Description": "a field that the first release lacks"})}
    for path in "/v1/jobs", "/v1/job/modern/plan", "/v1/validate/job":
        said = cluster.request("PUT", path, modern).text
        assert "UI in the job needs feature version 2" in said and "steppe cluster upgrade" in said, f"{path}: {said}"
    tasks.keep("from-new-agent", "node-1")
    finish = cluster.home / "finish"
    tasks.run("batch", "node-1", task(f"until [ -e {finish} ]; do sleep 0.1; done"), kind="batch")
    cluster.steppe("snapshot", "save", str(cluster.home / "before.snap"))
    in_backup = set(tasks.allocations)

    step("back")
    roll(cluster, writer, tasks, cluster.old, leader_first=True)
    finish.touch()
    tasks.reach("batch", "complete")
    said = cluster.steppe("alloc", "exec", "-task", "exec", tasks.allocations["from-new-agent"], "cat", "/secrets/key")
    assert said == "key", said
    assert str(cluster.home) not in Path("/proc/mounts").read_text(), "a mount that the old agent cannot remove"

    step("forward again")
    roll(cluster, writer, tasks, cluster.new, leader_first=True, but="gateway")

    step("raise")
    refusal = cluster.steppe("cluster", "upgrade", code=1)
    assert "older release: gateway 127.0.0.1, agent node-2;" in refusal, refusal
    findings = json.loads(cluster.steppe("doctor", "-json", code=2))["Findings"]
    faults = {it["Check"] for it in findings if it["Severity"] != "ok"} - {"disk"}
    assert faults == {"releases", "redundancy", "backups", "tls", "acl"}, findings
    assert feature_version(cluster) == 1
    assert "from 1 to 2" in cluster.steppe("cluster", "upgrade", "-force")
    tasks.keep("after-raise", "node-1")
    tasks.keep("on-old-agent-after-raise", "node-2")
    cluster.post("/v1/jobs", modern)
    tasks.reach("modern", "running")
    assert [it["NodeName"] for it in cluster.get("/v1/job/modern/allocations")] == ["node-1"]
    writer.check()
    cluster.replace("gateway", cluster.new)

    step("the first release is refused")
    follower = next(name for name in SCHEDULERS if name != cluster.leader())
    for name, cause in (follower, "upgrade this one"), ("node-1", "written by a newer Steppe"):
        cluster.stop(name)
        assert cause in (said := cluster.refusal_to_start(name, cluster.old)), said
        cluster.start(name, cluster.new)
        until(lambda name=name: cluster.is_healthy(name), f"{name} to be healthy", seconds=120)
    writer.check()
    tasks.check()

    step("the first release restores a backup from before the raise")
    restored = Steppe(nodes=0)
    restored.launcher = cluster.old
    with restored:
        restored.call("PUT", "/v1/operator/snapshot", (cluster.home / "before.snap").read_bytes())
        assert in_backup <= {it["ID"] for it in restored.get("/v1/jobs")}


def main() -> None:
    old = first_release()
    if sys.argv[1:] == ["--build"]:
        return
    with MixedCluster(old) as cluster:
        writer = Writer(cluster)
        try:
            scenario(cluster, writer)
        except BaseException:
            for log in sorted(cluster.home.glob("*.log")):
                print(f"--- {log.name}\n{log.read_text(errors='replace')[-2000:]}")
            raise
        finally:
            writer.done.set()
    step(f"passed: {len(writer.variables) + len(writer.jobs)} acknowledged writes kept, and no task restarted")


if __name__ == "__main__":
    main()
