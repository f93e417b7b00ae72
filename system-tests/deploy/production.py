#!/usr/bin/env python3
"""docs/how-to/production.md, from the unpacked package, on machines that are network and mount namespaces.

Run it, as root, as: system-tests/deploy/production.py [raft|redis]
It starts itself again in namespaces of its own, with no route out, and nothing that it starts outlives it.
"""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from scenario import PATIENCE, ROOT, run, step, until

from support import Json, group, job  # isort: skip (scenario puts it on the path)

SERVERS = ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
STEPPE = "/opt/steppe/bin/steppe"
CLUSTER = Path("/opt/work/cluster")
OPERATOR = CLUSTER / "operator"
MACHINES = Path("/opt/work/machines")
LOST_REDUNDANCY = 'ALERTS{alertname="SteppeRedundancyIsLost", kind="servers"}'


class Machine:
    """Has an address, an /etc and a /var/lib of its own, and shares the rest."""

    def __init__(self, address: str) -> None:
        self.address, self.home = address, MACHINES / address
        self.cable = "cable" + address.split(".")[-1]
        self.holder = subprocess.Popen(["unshare", "--net", "--mount", "--uts", "sleep", "infinity"])
        until(lambda: Path(f"/proc/{self.holder.pid}/comm").read_text() == "sleep\n", "the namespaces")
        run("ip", "link", "add", self.cable, "type", "veth", "peer", "eth0", "netns", str(self.holder.pid))
        run("ip", "link", "set", self.cable, "master", "switch", "up")
        self.sh(f"""
            mkdir -p {self.home}/{{lib,etc}} && chmod 755 {self.home}/lib && cd {self.home}
            mount --bind lib /var/lib
            mount -t tmpfs none etc && mkdir -m 755 etc/changes etc/work
            mount -t overlay -o lowerdir=/etc,upperdir=etc/changes,workdir=etc/work none /etc
            mkdir -p /etc/systemd/system
            hostname {self.cable}
            ip link set lo up && ip link set eth0 up && ip address add {address}/24 dev eth0
            ip route add default via 10.0.0.254""")

    def attempt(self, script: str) -> subprocess.CompletedProcess[str]:
        command = ["nsenter", "-t", str(self.holder.pid), "--net", "--mount", "--uts", "bash", "-ec", script]
        return subprocess.run(command, text=True, capture_output=True, check=False)

    def sh(self, script: str) -> str:
        done = self.attempt(script)
        assert done.returncode == 0, f"{self.address}: {script}\n{done.stdout}{done.stderr}"
        return done.stdout

    def install(self, flags: str = "") -> str:
        return self.sh(f"{CLUSTER}/server-{self.address}/install {flags}")

    def unplug(self) -> None:
        run("ip", "link", "set", self.cable, "down")


def steppe(arguments: str) -> subprocess.CompletedProcess[str]:
    script = f"source {OPERATOR}/env && {STEPPE} {arguments}"
    return subprocess.run(["bash", "-c", script], text=True, capture_output=True, check=False)


def succeeds(arguments: str) -> str:
    done = steppe(arguments)
    assert done.returncode == 0, f"{arguments}: {done.stdout}{done.stderr}"
    return done.stdout


def call(host: str, path: str, body: Any = None, anonymous: bool = False) -> tuple[int, str]:
    """The status is 0 if there is no answer."""
    token = json.loads((OPERATOR / "cluster.json").read_text())["Secrets"]["ManagementToken"]
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"https://{host}:4646{path}", data, {} if anonymous else {"X-Nomad-Token": token})
    trust = ssl.create_default_context(cafile=OPERATOR / "ca.pem")
    try:
        with urllib.request.urlopen(request, context=trust, timeout=60) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except OSError as failure:
        return 0, str(failure)


def await_text(host: str, path: str, holds: Callable[[str], bool], what: str) -> None:
    seen = [""]

    def check() -> bool:
        status, seen[0] = call(host, path)
        return status == 200 and holds(seen[0])

    try:
        until(check, what, PATIENCE, every=0.5)
    except AssertionError as failure:
        raise AssertionError(f"{failure}; the last answer: {seen[0]}") from None


def await_findings(host: str, *summaries: str) -> None:
    await_text(host, "/v1/steppe/doctor", lambda text: all(it in text for it in summaries), str(summaries))


def faults(host: str) -> list[Json]:
    """What `steppe doctor` finds wrong, apart from the disk, which is the test machine's."""
    findings = json.loads(steppe(f"doctor -json -address https://{host}:4646").stdout)["Findings"]
    assert all(bool(it["Fix"]) == (it["Severity"] != "ok") for it in findings), findings
    return [it for it in findings if it["Severity"] != "ok" and it["Check"] != "disk"]


def set_up(flags: str, agents: int) -> list[Machine]:
    run(STEPPE, "cluster", "init", "-dir", str(CLUSTER), "-server", *SERVERS, *flags.split())
    machines = [Machine(address) for address in SERVERS]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda at: machines[at].install("--agent" if at < agents else ""), range(len(machines))))
    await_text(SERVERS[0], "/v1/nodes", lambda text: text.count('"ready"') == agents, "the agents")
    step("cluster init, and one command on each machine")
    return machines


def run_example() -> None:
    """With the manual's own command."""
    page = (ROOT / "docs/how-to/production.md").read_text()
    (command,) = (line for line in page.splitlines() if "job run" in line)
    run("bash", "-ec", f"source {OPERATOR}/env; PATH=/opt/steppe/bin:$PATH; {command}")
    assert "Hello from copy" in succeeds("alloc logs -job hello")
    assert call(SERVERS[1], "/v1/jobs", anonymous=True)[0] == 403
    assert "already done" in call(SERVERS[2], "/v1/acl/bootstrap", {}, anonymous=True)[1]
    step("a job runs, with TLS and ACLs")


def stop_example(host: str) -> None:
    """The tasks' cgroups are the test machine's, and only the agents remove them."""
    succeeds(f"job stop -address https://{host}:4646 hello")


class Prometheus:
    def __init__(self, configuration: Path, port: int) -> None:
        run(os.environ["PROMTOOL"], "check", "config", str(configuration))
        configuration.write_text(configuration.read_text().replace("_interval: 15s", "_interval: 2s"))
        self.port = port
        flags = [f"--config.file={configuration}", f"--web.listen-address=127.0.0.1:{port}"]
        with (MACHINES / f"prometheus-{port}.log").open("w") as log:
            self.process = subprocess.Popen(
                [os.environ["PROMETHEUS"], *flags, f"--storage.tsdb.path={MACHINES}/{port}"], stderr=log
            )

    def query(self, expression: str) -> list[Json]:
        target = f"http://127.0.0.1:{self.port}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with urllib.request.urlopen(target) as reply:
            return json.load(reply)["data"]["result"]

    def await_series(self, expression: str, count: int) -> None:
        def found() -> bool:
            with suppress(OSError):
                return len(self.query(expression)) == count
            return False

        until(found, f"{count} series of {expression}", PATIENCE, every=0.5)


def start_monitoring() -> list[Prometheus]:
    """One Prometheus on the files of `cluster init`, and one on the manual's example."""
    folder = OPERATOR / "prometheus"
    agents = folder / "agents.yml"
    agents.write_text(agents.read_text().replace("[]", json.dumps([f"{it}:4648" for it in SERVERS])))
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/how-to/monitoring.md").read_text(), re.S)
    (folder / "manual.yml").write_text("global: {scrape_interval: 15s}\n" + example)
    return [Prometheus(folder / "prometheus.yml", 9090), Prometheus(folder / "manual.yml", 9091)]


def check_monitoring(servers: list[Prometheus]) -> None:
    for server in servers:
        server.await_series("up == 1", 9)
    generated = servers[0]
    generated.await_series('steppe_job_allocations_running{task_job="hello"} == 2', 1)
    panels = json.loads((OPERATOR / "prometheus/dashboard.json").read_text())["panels"]
    results = {it["title"]: generated.query(it["targets"][0]["expr"].replace("$namespace", ".*")) for it in panels}
    assert [
        title
        for title, result in results.items()
        if not result and not re.match("Missing|Alloc|Restart|Fail|Long|Commit|CPU|Memory", title)
    ] == [], results
    assert results["Running allocations"][0]["metric"] == {"namespace": "default", "task_job": "hello"}
    servers[1].process.terminate()
    generated.await_series('steppe_redundancy_failure_tolerance{kind="servers"} == 1', len(SERVERS))
    generated.await_series(LOST_REDUNDANCY, 0)
    step("Prometheus scrapes every service, and answers the dashboard's queries")


def raft() -> None:
    first, second, _ = set_up("", agents=3)
    monitoring = start_monitoring()
    run_example()
    await_findings(first.address, "3 of 3 servers are healthy, so 1 may fail")
    assert not (found := faults(first.address)), found
    owners = first.sh("cd /etc/steppe; stat -c '%n %U %a' server.env tls/*-key.pem").splitlines()
    assert owners == [
        "server.env root 600",
        "tls/agent-key.pem root 600",
        "tls/gateway-key.pem steppe-server 600",
        "tls/scheduler-key.pem steppe-server 600",
    ], owners
    assert "is for the server 10.0.0.1" in first.attempt(f"{CLUSTER}/server-{second.address}/install").stderr
    backup = max(MACHINES.glob("*/lib/steppe-backups/global-*.snap"))
    succeeds(f"snapshot restore -dry-run {backup}")
    step("the doctor finds nothing, and the leader has taken a backup")

    succeeds(f"cluster refresh -dir {CLUSTER} -add 10.0.0.4 -days 20")
    fourth, worker = Machine("10.0.0.4"), Machine("10.0.0.5")
    before = worker.attempt(f"{STEPPE} doctor -machine {CLUSTER}/server-{fourth.address}").stdout
    assert "not an address of this machine" in before and "clock of 10.0.0.1:4646 agrees" in before, before
    fourth.install()
    worker.sh(f"{CLUSTER}/agent/install")
    assert "systemctl restart steppe-agent" in first.install()
    await_text(first.address, "/v1/nodes", lambda text: text.count('"ready"') == 4, "the new agent")
    await_findings(first.address, "4 of 4 servers", "certificate of scheduler 10.0.0.1:4647 expires in 19 days")
    step("a fourth server and an agent join, and certificates are replaced with no restart")
    check_monitoring(monitoring)

    second.sh("systemctl kill steppe-server")
    await_text(first.address, "/v1/agent/health", lambda text: "lost: 10.0.0.2:4647" in text, "lost redundancy")
    assert any("3 of 4 servers" in it["Summary"] and "remove-peer" in it["Fix"] for it in faults(first.address))
    monitoring[0].await_series('steppe_redundancy_failure_tolerance{kind="servers"} == 0', 2)
    monitoring[0].await_series(LOST_REDUNDANCY, 1)
    monitoring[0].process.terminate()
    second.sh("chown root /etc/steppe/tls/*; systemctl enable --now steppe-server")  # as `tls init` leaves its keys
    stop_example(first.address)
    await_findings(second.address, "4 of 4 servers")
    step("health, the doctor, metrics and an alert tell of a lost server, until it is back")


def redis() -> None:
    first, second, third = set_up("-redis", agents=0)
    third.install("--agent")
    await_findings(second.address, "3 of 3 schedulers", "3 of 3 Redis servers", "3 of 3 Sentinels", "is ready")
    run_example()
    assert not (found := faults(second.address)), found
    # A Sentinel can promote only a replica that it has seen, and be elected only by Sentinels that it knows.
    for machine in (second, third):
        known = "grep -cE '^sentinel known-(replica|sentinel)' /var/lib/steppe-sentinel/sentinel.conf"
        until(lambda it=machine, script=known: it.attempt(script).stdout == "4\n", "the Sentinels to meet", PATIENCE)
    sentinel = "redis-cli --tls --insecure -p 26379 -a $(sed -n 's/^requirepass //p' sentinel.conf) SENTINEL"
    sentinel = f"cd {CLUSTER}/server-{third.address}; {sentinel} SET steppe"
    third.sh(f"{sentinel} down-after-milliseconds 30000 failover-timeout 180000")  # Sentinel's own defaults
    (slow,) = faults(second.address)
    assert "390 s" in slow["Summary"], slow
    third.sh(sentinel + re.findall(r"SENTINEL SET NAME(.*)`", slow["Fix"])[0])
    assert not (found := faults(second.address)), found
    step("the doctor finds slow Sentinels, and its fix mends them")
    assert call(second.address, "/v1/jobs", {"Job": job("before", group(count=0))})[0] == 200

    first.unplug()
    lost = time.monotonic()
    until(
        lambda: call(second.address, "/v1/jobs", {"Job": job("after", group(count=0))})[0] == 200, "a write", PATIENCE
    )
    step(f"the machine of the Redis primary is lost, and writes resume after {time.monotonic() - lost:.1f} s")
    assert call(third.address, "/v1/job/before")[0] == 200
    expected = ("2 of 3 schedulers", "2 of 3 Redis servers", "2 of 3 Sentinels")
    await_text(second.address, "/v1/agent/health", lambda text: all(it in text for it in expected), "lost redundancy")
    assert len(faults(second.address)) == len(expected)
    run("ip", "link", "set", first.cable, "up")
    await_findings(second.address, "3 of 3 schedulers", "3 of 3 Redis servers", "3 of 3 Sentinels")
    stop_example(second.address)
    step("health and the doctor name what is lost, until it is back")


def inside(scenario: str, scratch: str) -> None:
    """The JDK and the package are mounted where any user can reach them, and `systemctl` is the stand-in."""
    run(
        "bash",
        "-ec",
        f"""
        mkdir -m 755 {scratch}/opt {scratch}/opt/{{jdk,work}} {scratch}/bin
        mount --bind "$JAVA_HOME" {scratch}/opt/jdk
        tar -C {scratch}/opt -xzf {scratch}/steppe-*.tar.gz && cd {scratch}/opt && ln -s steppe-* steppe
        cp {ROOT}/system-tests/deploy/systemctl {scratch}/bin && ln -s /opt/jdk/bin/java {scratch}/bin
        mount --rbind {scratch}/opt /opt && mount --bind {scratch}/bin /usr/local/bin
        mount -t tmpfs none /run # so that no agent finds this machine's Docker engine
        ip link set lo up && ip link add switch up type bridge && ip address add 10.0.0.254/24 dev switch""",
    )
    os.environ.update(JAVA_HOME="/opt/jdk", PATH="/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", no_proxy="*")
    try:
        {"raft": raft, "redis": redis}[scenario]()
    except BaseException:
        for log in sorted(MACHINES.glob("**/lib/*.log")):
            print(f"--- {log}", *log.read_text().splitlines()[-15:], sep="\n")
        raise


def main(scenarios: list[str]) -> None:
    archive = run("./steppe", "dist", "--plain").strip()
    home = run("bash", "-c", 'source scripts/toolchain.sh && require_jdk && echo "$JAVA_HOME"').strip()
    programs = {
        name.upper(): shutil.which(name) or sys.exit(f"needs {name} on the PATH, as .ci/run puts it")
        for name in ("prometheus", "promtool")
    }
    for scenario in scenarios:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(archive, scratch)
            isolated = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]
            command = [*isolated, sys.executable, __file__, "--inside", scenario, scratch]
            if subprocess.call(command, env={**os.environ, "JAVA_HOME": home, **programs}):
                sys.exit(f"the {scenario} scenario failed")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--inside"] and os.getpid() == 1:
        inside(*sys.argv[2:])
    else:
        main(sys.argv[1:] or ["raft", "redis"])
