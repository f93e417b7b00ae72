#!/usr/bin/env python3
"""The package on Debian with systemd, cgroup v2 and AppArmor: limits, a restart of the agent, and a reboot.

Run it, as root, as: system-tests/deploy/vm.py
It starts itself again inside lab/with-vm, once for each boot.
"""

import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scenario import ROOT, Deployed, run, step, until

from support import SECOND, Json, group, job, task  # isort: skip (scenario puts it on the path)

PATIENCE = 1500  # an emulated JVM takes minutes to start
SERVICES = ("scheduler", "gateway", "agent")
PROFILE = Path("/usr/share/apparmor/extra-profiles/bwrap-userns-restrict")
UNIT_CGROUP = Path("/sys/fs/cgroup/system.slice/steppe-agent.service")
ALLOCATIONS = Path("/var/lib/steppe-agent/alloc")
BEFORE_REBOOT = Path("/root/before-reboot.json")
JAVA_OPTS = "-XX:TieredStopAtLevel=1"
CLUSTER = Deployed("http://127.0.0.1:4646")

HOG = "perl -e '$held = 1 x ($ARGV[0] << 20)' 200"
FORKS = "exec perl -e '$n = 1; for (1 .. 50) { defined($pid = fork) or last; $pid or sleep; $n++ } print $n'"
WORKERS = "exec perl -e '$| = 1; $held = 1; $held x= 20 << 20; fork or sleep for 1 .. 5; print q(up); sleep'"
# Says who it is at each start and which signal ended it, and exits 0 as if its work were done.
WITNESS = "trap 'echo USR1; exit 0' USR1; trap 'echo TERM; exit 0' TERM; id -un; sleep 86400 & wait"
WITNESSES = ("service", "unfinished")


def eventually(check: Callable[[], Any], what: str) -> Any:
    """Waits for something that may not even answer yet."""

    def attempt() -> Any:
        with suppress(OSError, http.client.HTTPException, AssertionError, LookupError, TypeError):
            return check()

    return until(attempt, what, PATIENCE, every=5)


def submit(name: str, script: str, kind: str, **fields: Any) -> None:
    main = task(script, Driver="exec", Resources={"CPU": 100, "MemoryMB": 64}, **fields)
    spec = job(name, group(main), kind=kind)
    eventually(lambda: CLUSTER.post("/v1/jobs", {"Job": spec}), f"{name} to be accepted")


def allocation(name: str, *statuses: str) -> Json:
    """The job's only allocation, once it has one of these statuses."""

    def found() -> list[Json]:
        every = CLUSTER.get(f"/v1/job/{name}/allocations")
        return every if any(it["ClientStatus"] in (*statuses, "failed", "lost") for it in every) else []

    every = eventually(found, f"{name} to be {statuses}")
    assert [it["ClientStatus"] in statuses for it in every] == [True], every
    return every[0]


def state(name: str, *statuses: str) -> Json:
    return allocation(name, *statuses)["TaskStates"]["main"]


def exit_of(name: str) -> tuple[int, str]:
    (event,) = (it for it in state(name, "failed")["Events"] if it["Type"] == "Terminated")
    return event["ExitCode"], event["Details"]["oom_killed"]


def output(alloc: str) -> list[str]:
    return (ALLOCATIONS / alloc / "alloc/logs/main.stdout.0").read_text().split()


def task_processes() -> dict[str, str]:
    """The processes in each task's cgroup, by its name."""
    return {it.parent.name: it.read_text() for it in UNIT_CGROUP.glob("steppe.slice/*/cgroup.procs")}


def usage(name: str) -> Json:
    path = f"/v1/client/allocation/{allocation(name, 'running')['ID']}/stats"
    return eventually(lambda: CLUSTER.get(path)["Tasks"]["main"]["ResourceUsage"], f"the usage of {name}")


def may_change_user_under_bubblewrap() -> bool:
    """What the profile forbids, which shows whether it is in force."""
    command = ["bwrap", "--ro-bind", "/", "/", "setpriv", "--reuid=65534", "true"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def install() -> None:
    """As docs/how-to/package.md says, with the embedded journal and with deadlines that suit an emulator."""
    unneeded = shutil.ignore_patterns("src.zip", "ct.sym", "*nocoops*", "jmods", "legal", "man")
    shutil.copytree("/usr/lib/jvm/lab", "/opt/jdk", symlinks=True, ignore=unneeded)
    run("ln", "-sf", "/opt/jdk/bin/java", "/usr/local/bin/java")
    (tarball,) = ROOT.glob("steppe-*.tar.gz")
    run("tar", "-C", "/opt", "-xzf", str(tarball))
    Path("/opt/steppe").symlink_to(tarball.name.removesuffix(".tar.gz"))
    for cache in ROOT.glob("*.aot"):
        shutil.copy(cache, "/opt/steppe/lib")
    secret, token = {"CLUSTER_SECRET": secrets.token_hex(32)}, {"JOIN_TOKEN": secrets.token_hex(32)}
    client = {"SCHEDULERS": "http://127.0.0.1:4647"}
    slow = {"LEASE": "1m", "HEARTBEAT_INTERVAL": "30s", "HEARTBEAT_GRACE": "30m", "HEARTBEAT_FAILOVER_GRACE": "30m"}
    settings = {
        "scheduler": secret | token | slow | {"EVALUATION_NACK_TIMEOUT": "5m"},
        "gateway": secret | client,
        "agent": token | client | {"EXEC_PIDS_LIMIT": "20", "CPU_MHZ": "2000"},
    }
    Path("/etc/steppe").mkdir(mode=0o700)
    for service in SERVICES:
        values = settings[service] | {"JAVA_OPTS": JAVA_OPTS}
        Path(f"/etc/steppe/{service}.env").write_text("".join(f"STEPPE_{k}={v}\n" for k, v in values.items()))
        shutil.copy(f"/opt/steppe/systemd/steppe-{service}.service", "/etc/systemd/system")
    assert may_change_user_under_bubblewrap()
    run("apparmor_parser", "--replace", shutil.copy(PROFILE, "/etc/apparmor.d"))
    run("systemctl", "enable", "--now", *(f"steppe-{service}" for service in SERVICES))
    step("the package is installed")


def starts_under_apparmor() -> None:
    assert not may_change_user_under_bubblewrap()
    eventually(lambda: CLUSTER.get("/v1/nodes")[0], "the node")
    step("the node has joined")
    for driver in ("exec", "java"):
        eventually(
            lambda driver=driver: CLUSTER.get("/v1/nodes")[0]["Drivers"][driver]["Healthy"], f"a healthy {driver}"
        )
    for name, kind in zip(WITNESSES, ("service", "batch"), strict=True):
        submit(name, WITNESS, kind, KillSignal="SIGUSR1", KillTimeout=30 * SECOND)
    for name in WITNESSES:
        alloc = allocation(name, "running")["ID"]
        assert eventually(lambda alloc=alloc: output(alloc), f"{name} to speak") == ["nobody"]
    step("exec tasks run under bwrap-userns-restrict")


def holds_to_limits() -> None:
    cgroups = [UNIT_CGROUP / "steppe.slice" / name for name in task_processes()]
    limits = [[(it / file).read_text().strip() for file in ("memory.max", "pids.max", "cpu.weight")] for it in cgroups]
    assert limits == [[str(64 << 20), "20", "4"]] * len(WITNESSES), limits
    assert not Path("/sys/fs/cgroup/steppe.slice").exists()

    submit("hog", f"exec {HOG}", "batch")
    submit("parent", f"{HOG}; exit 3", "batch")
    submit("forks", FORKS, "batch")
    submit("workers", WORKERS, "service")
    assert exit_of("hog") == (137, "true")
    assert exit_of("parent") == (3, "false")
    assert output(allocation("forks", "complete")["ID"]) == ["20"]
    eventually(lambda: output(allocation("workers", "running")["ID"]), "the workers")
    used = usage("workers")["MemoryStats"]["RSS"] >> 20
    assert 19 <= used <= 40, used
    step(f"limits hold inside the unit's cgroup; six processes that share 20 MB use {used} MB")


def survives_a_restart() -> None:
    def agent() -> str:
        return run("systemctl", "show", "--value", "--property=MainPID", "steppe-agent")

    eventually(lambda: len(task_processes()) == len(WITNESSES) + 1, "the ended tasks' cgroups to go")
    processes, earlier = task_processes(), agent()
    run("systemctl", "restart", "steppe-agent")
    submit("later", f"exec {HOG}", "batch")
    assert exit_of("later") == (137, "true")
    assert agent() != earlier
    assert processes.items() <= task_processes().items()
    assert usage("workers")["MemoryStats"]["RSS"] >> 20 >= 19
    assert all(state(name, "running")["Restarts"] == 0 for name in WITNESSES)
    step("a restarted agent adopts its tasks, and limits new ones")


def reboot() -> None:
    BEFORE_REBOOT.write_text(json.dumps({name: allocation(name, "running")["ID"] for name in WITNESSES}))
    run("systemctl", "reboot")


def resumes_after_the_reboot() -> None:
    assert not may_change_user_under_bubblewrap()
    for name, alloc in json.loads(BEFORE_REBOOT.read_text()).items():
        assert output(alloc)[:2] == ["nobody", "USR1"], output(alloc)
        eventually(lambda alloc=alloc: len(output(alloc)) > 2, f"{name} to start again")
        assert output(alloc) == ["nobody", "USR1", "nobody"]

        def starts(name: str = name) -> int:
            return sum(it["Type"] == "Started" for it in state(name, "running")["Events"])

        until(lambda: starts() == 2, f"the second start of {name} to be reported", PATIENCE, every=5)
        assert allocation(name, "running")["ID"] == alloc
        assert state(name, "running")["Restarts"] == 0
    assert output(allocation("forks", "complete")["ID"]) == ["20"]
    step("at shutdown tasks got their own signal; after boot they run again with no attempt used")


def in_guest() -> None:
    try:
        if os.environ["LAB_BOOT"] == "1":
            install()
            starts_under_apparmor()
            holds_to_limits()
            survives_a_restart()
            reboot()
        else:
            resumes_after_the_reboot()
    except BaseException:
        subprocess.run(["journalctl", "--unit=steppe-*", "--lines=150", "--no-pager"], check=False)
        raise


def on_host() -> int:
    """The guest gets a copy of what it needs, since it can write to the directory that it is given."""
    with tempfile.TemporaryDirectory() as share:
        tarball = run("./steppe", "dist", "--plain").strip()
        package = Path(tarball.removesuffix(".tar.gz"))
        run(str(package / "bin/steppe"), "warm-up")
        for file in (tarball, *package.glob("lib/*.aot")):
            shutil.copy(file, share)
        for folder in ("system-tests/deploy", "system-tests/acceptance"):
            shutil.copytree(ROOT / folder, Path(share, folder))
        settings = os.environ | {"LAB_VM_PACKAGES": "apparmor apparmor-profiles", "LAB_VM_TIMEOUT": "7200"}
        command = [ROOT / "system-tests/lab/with-vm", "system-tests/deploy/vm.py"]
        return subprocess.run(command, cwd=share, env=settings, check=False).returncode


if __name__ == "__main__":
    sys.exit(in_guest() if "LAB_BOOT" in os.environ else on_host())
