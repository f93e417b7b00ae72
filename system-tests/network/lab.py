"""A server with ACLs and two agents, each in a network namespace of its own. It runs under lab/with-docker.

node-1 has the lab's namespace and its Docker engine. node-2 hangs on the lab's bridge by a veth, as a second machine.
"""

from __future__ import annotations

import atexit
import functools
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "system-tests" / "acceptance"))
from cluster import DIRECT, Cluster, until  # noqa: E402

Json = dict[str, Any]
ADDRESSES = {"node-1": "10.200.0.1", "node-2": "10.200.0.2"}
PLUGINS = Path(os.environ.get("LAB_CACHE", "/var/tmp/steppe-lab")) / "cni" / "lib" / "cni"
MACVLAN = {
    "cniVersion": "1.0.0",
    "name": "lan",
    "type": "macvlan",
    "master": "eth0",
    "ipam": {"type": "host-local", "subnet": "10.200.0.0/24", "rangeStart": "10.200.0.100"},
}


def sh(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, text=True, stdout=subprocess.PIPE).stdout


def enter(node: str) -> list[str]:
    return [] if node == "node-1" else ["nsenter", "--net=/run/netns/node-2"]


def fetch(url: str) -> str:
    """The body, or nothing if the request fails."""
    try:
        with DIRECT.open(url, timeout=3) as reply:
            return str(reply.read().decode().strip())
    except OSError:
        return ""


class Lab(Cluster):
    def __init__(self) -> None:
        super().__init__(nodes=2, acl=True)
        self.address = f"http://{ADDRESSES['node-1']}:4646"
        self.agents: dict[str, subprocess.Popen[bytes]] = {}

    def launch(self) -> None:
        sh("""set -e
            ip netns add node-2
            ip link add to-node-2 master node0 up type veth peer name eth0 netns node-2
            ip -n node-2 address add 10.200.0.2/24 dev eth0
            ip -n node-2 link set eth0 up
            ip -n node-2 link set lo up
            ip netns exec node-2 iptables -P FORWARD DROP
            iptables -P FORWARD DROP
            iptables -A FORWARD -i node0 -o node0 -j ACCEPT""")
        (self.home / "node-2-cni").mkdir()
        (self.home / "node-2-cni" / "lan.conf").write_text("\ufeff" + json.dumps(MACVLAN, indent=2))
        (self.home / "node-2-cni" / "broken.conflist").write_text("{")
        os.environ.update(
            STEPPE_CLUSTER_SECRET="the-secret-of-this-lab", STEPPE_JOIN_TOKEN="the-join-token-of-this-lab"
        )
        flags = ["--bind", ADDRESSES["node-1"], "--acl", "--data-dir", str(self.home / "server")]
        self.spawn(
            "server",
            [str(ROOT / "steppe"), "server", *flags, "--heartbeat-grace", "2m", "--mesh-certificate-ttl", "2m"],
        )
        for node in ADDRESSES:
            self.start_agent(node)

    def start_agent(self, node: str) -> None:
        flags = ["--name", node, "--bind", ADDRESSES[node], "--servers", f"{ADDRESSES['node-1']}:4646", "--raw-exec"]
        flags += ["--data-dir", str(self.home / node), "--cpu-mhz", "100000", "--memory-mb", "100000"]
        flags += ["--cni-path", str(PLUGINS), "--cni-config-dir", str(self.home / f"{node}-cni")]
        if node == "node-2":  # the two share /var/lib/cni, where a network's name keeps its leases apart
            flags += ["--bridge-name", "second", "--bridge-subnet", "172.26.80.0/20"]
            flags += ["--docker-endpoint", "unix:///run/no-engine.sock"]
        self.spawn(node, [*enter(node), str(ROOT / "steppe"), "agent", *flags])
        self.agents[node] = self.processes[-1]

    def kill_agent(self, node: str) -> None:
        agent = self.agents.pop(node)
        agent.kill()
        agent.wait()
        self.processes.remove(agent)

    def steppe(self, *args: str, token: str | None = None, stdin: str = "") -> subprocess.CompletedProcess[str]:
        env = {**os.environ, "NOMAD_ADDR": self.address, "NOMAD_TOKEN": self.token if token is None else token}
        return subprocess.run(
            [ROOT / "steppe", *args], env=env, input=stdin, text=True, capture_output=True, check=False
        )

    def leftovers(self) -> list[str]:
        """Every namespace, link, address, rule and proxy that belongs to some allocation."""
        found = [line for line in Path("/proc/mounts").read_text().splitlines() if f"{self.home}/" in line]
        found += [str(path) for path in self.home.glob("node-?/network/*")]
        found += [str(path) for path in Path("/var/lib/cni/networks").glob("*/[0-9]*")]
        found += sh("pgrep -ax haproxy || true; docker ps -a --format '{{.Names}}'").splitlines()
        for node in ADDRESSES:
            inside = " ".join(enter(node))
            found += re.findall(r"veth\w+", sh(f"{inside} ip -o link"))
            rules = sh(f"{inside} iptables-save").splitlines()
            found += [rule for rule in rules if re.search(r"CNI-DN-|172\.26\.\d+\.\d+/32", rule)]
        return found


@functools.cache
def shared_lab() -> Lab:
    if "LAB_STATE" not in os.environ or not PLUGINS.is_dir():
        raise SystemExit("run this with system-tests/network/run")
    lab = Lab()
    lab.__enter__()
    atexit.register(lab.__exit__)
    return lab


def on(node: str) -> str:
    return f'constraint {{\n attribute = "${{node.unique.name}}"\n value = "{node}"\n}}'


def task(name: str, script: str, driver: str = "exec", more: str = "") -> str:
    image = 'image = "busybox:1"' if driver == "docker" else ""
    return f"""task "{name}" {{
      driver = "{driver}"
      config {{
        {image}
        command = "/bin/busybox"
        args = ["sh", "-c", {json.dumps(script)}]
      }}
      resources {{
        cpu = 20
        memory = 32
      }}
      kill_signal = "SIGKILL"
      {more}
    }}"""


def serve(text: str, port: str) -> str:
    return f"echo {text} >$NOMAD_TASK_DIR/index.html; exec busybox httpd -f -h $NOMAD_TASK_DIR -p {port}"


class LabTest(unittest.TestCase):
    """Every test ends by checking that its jobs, once stopped, leave nothing behind."""

    def setUp(self) -> None:
        self.lab = shared_lab()

    def tearDown(self) -> None:
        for node in ADDRESSES.keys() - self.lab.agents.keys():
            self.lab.start_agent(node)
        for job in self.lab.get("/v1/jobs?namespace=*"):
            query = f"namespace={job['Namespace']}&purge=true&no_shutdown_delay=true"
            self.lab.call("DELETE", f"/v1/job/{job['ID']}?{query}")
        try:
            until(lambda: not self.lab.leftovers(), "the nodes to be clean", 90, 0.5)
        except AssertionError:
            self.fail(f"left behind: {self.lab.leftovers()}")

    def parse(self, name: str, *in_group: str, in_job: str = "") -> Any:
        blocks = "\n".join(in_group)
        text = f'job "{name}" {{\n{in_job}\ngroup "g" {{\nephemeral_disk {{ size = 101 }}\n{blocks}\n}}\n}}'
        return self.lab.post("/v1/jobs/parse", {"JobHCL": text})

    def submit(self, name: str, *in_group: str, in_job: str = "") -> None:
        self.lab.post("/v1/jobs", {"Job": self.parse(name, *in_group, in_job=in_job)})

    def running(self, name: str, count: int = 1) -> list[Json]:
        def found() -> list[Json]:
            wanted = [it for it in self.lab.get(f"/v1/job/{name}/allocations") if it["DesiredStatus"] == "run"]
            up = [it for it in wanted if {task["State"] for task in (it["TaskStates"] or {}).values()} == {"running"}]
            return [self.lab.get(f"/v1/allocation/{it['ID']}") for it in up] if len(up) == count else []

        try:
            return until(found, f"{name} to run", 90)
        except AssertionError:
            self.fail(self.lab.steppe("job", "explain", name).stdout + self.logs())

    def logs(self) -> str:
        files = [*self.lab.home.glob("*.log"), *self.lab.home.glob("node-?/alloc/*/alloc/logs/*.stderr.0")]
        return "".join(f"\n--- {file}\n{file.read_text()[-1500:]}" for file in files if file.stat().st_size)

    def directory(self, allocation: Json) -> Path:
        return Path(self.lab.home, allocation["NodeName"], "alloc", allocation["ID"])

    def namespace(self, allocation: Json) -> Path:
        return Path(self.lab.home, allocation["NodeName"], "network", allocation["ID"], "netns")

    def url(self, allocation: Json, label: str) -> str:
        port = next(it for it in allocation["AllocatedResources"]["Shared"]["Ports"] if it["Label"] == label)
        return f"http://{port['HostIP']}:{port['Value']}/"

    def execute(self, allocation: Json, name: str, script: str) -> str:
        flags = ["-task", name, "-i=false", "-t=false", allocation["ID"]]
        done = self.lab.steppe("alloc", "exec", *flags, "/bin/busybox", "sh", "-c", script)
        return (done.stdout + done.stderr).strip()

    def await_body(self, url: str, body: str) -> None:
        until(lambda: fetch(url) == body, f"{url} to answer {body}", 60)
