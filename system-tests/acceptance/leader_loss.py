"""Three servers on Raft and three agents, for tests in which the leader fails half way."""

from __future__ import annotations

import atexit
import functools
import os
import secrets
import socket
import subprocess
from contextlib import ExitStack, suppress

from cluster import Steppe, until
from support import ClusterTest

QUICK_HISTORY = ("--usage-interval", "1s", "--usage-store-interval", "6s", "--usage-min-history", "8s")


def free_ports(count: int) -> int:
    """The first of that many free ports in a row, below those that the kernel may give to a connection meanwhile."""
    while True:
        with suppress(OSError), ExitStack() as held:
            first = 10_000 + secrets.randbelow(9_000)
            for port in range(first, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


class ThreeOnRaft(Steppe):
    """Each agent has 4,000 MHz and 4,096 MB. `address` is always that of a server that runs."""

    def launch(self) -> None:
        os.environ.update(STEPPE_CLUSTER_SECRET=secrets.token_hex(), STEPPE_JOIN_TOKEN=secrets.token_hex())
        first = free_ports(12)
        ports = range(first, first + 12, 4)
        self.peers = ",".join(f"127.0.0.1:{port}" for port in ports)
        self.address = f"http://127.0.0.1:{first}"
        self.servers: dict[int, subprocess.Popen[bytes]] = {}
        for port in ports:
            self.start_server(port)
        for name in (f"node-{number}" for number in range(1, self.nodes + 1)):
            flags = ["--name", name, "--data-dir", str(self.home / name), "--servers", self.peers, "--raw-exec"]
            flags += ["--port", "0", "--dns-port", "0", "--consul-port", "0", "--docker-endpoint", "off"]
            self.spawn(name, [str(self.launcher), "agent", *flags, "--cpu-mhz", "4000", "--memory-mb", "4096"])

    def start_server(self, port: int) -> None:
        flags = ["--port", str(port), "--peers", self.peers, "--data-dir", str(self.home / str(port)), *self.flags]
        self.spawn(f"server-{port}", [str(self.launcher), "server", *flags])
        self.servers[port] = self.processes[-1]

    def avoid_leader(self) -> int:
        """Points `address` at a follower, and returns the leader's port."""
        named = int(self.get("/v1/status/leader").split(":")[1])
        leader = max(port for port in self.servers if port <= named)
        self.address = f"http://127.0.0.1:{next(port for port in self.servers if port != leader)}"
        return leader

    def kill_leader(self) -> int:
        """Returns the port of the server that was killed."""
        leader = self.avoid_leader()
        self.servers[leader].kill()
        self.servers[leader].wait()
        self.processes.remove(self.servers[leader])
        return leader

    def all_servers_vote(self) -> bool:
        # The leader still counts a server that was killed a moment ago, and is only starting again.
        try:
            for port in self.servers:
                socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            return False
        reply = self.request("GET", "/v1/operator/autopilot/health")
        return reply.status == 200 and reply.json["FailureTolerance"] == 1

    def fail_over(self) -> None:
        """Kills the leader, waits until another server answers in its place, and starts the dead one again."""
        until(self.all_servers_vote, "three healthy servers", 180)
        before = self.get("/v1/status/leader")
        port = self.kill_leader()

        def succeeded() -> bool:
            leader = self.request("GET", "/v1/status/leader")
            changed = leader.status == 200 and leader.json not in ("", before)
            return changed and self.request("GET", "/v1/jobs").status == 200

        until(succeeded, "a new leader", 60)
        self.start_server(port)


@functools.cache
def shared_cluster() -> ThreeOnRaft:
    """Six JVMs are slow to start, so all the test files of one run share them."""
    cluster = ThreeOnRaft(nodes=3, flags=QUICK_HISTORY)
    cluster.__enter__()
    atexit.register(cluster.__exit__)
    return cluster


class LeaderLossTest(ClusterTest):
    """Call `self.cluster.fail_over()` half way, and leave nodes, namespaces and settings as they were found."""

    cluster: ThreeOnRaft

    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = shared_cluster()

    def setUp(self) -> None:
        super().setUp()
        until(self.cluster.all_servers_vote, "three healthy servers", 180)

    def steppe(self, *args: str, code: int = 0) -> str:
        """Runs the `steppe` command and checks its exit code. Returns stdout, followed by stderr."""
        env = os.environ | {"NOMAD_ADDR": self.cluster.address, "STEPPE_ADDR": self.cluster.address}
        command = [str(self.cluster.launcher), *args]
        done = subprocess.run(command, env=env, text=True, capture_output=True, timeout=180, check=False)
        self.assertEqual(done.returncode, code, f"steppe {' '.join(args)}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr
