#!/usr/bin/env python3
"""Runs `small` and `scale` on three servers with TLS and ACLs, Steppe's and Nomad's in turn.

Run it from the project's root on a quiet machine. Requests go to the leader. On both sides the nodes register once, as
agents do, and are then silent within a day's grace.
"""

from __future__ import annotations

import argparse
import hmac
import http.client
import json
import os
import secrets
import ssl
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))

from cluster import Cluster, Peer, Steppe, free_port, nomad_binary, until
from leader_loss import free_ports
from passive import passive_node, register_with_peer
from race import lead
from workloads import WORKLOADS, Figures

SERVERS = 3
NO_RESERVE: dict[str, object] = {"Cpu": {}, "Memory": {}, "Disk": {}, "Networks": {}}
NODE_DEFAULTS = {"NodePool": "default", "ReservedResources": NO_RESERVE}


def talk_to(cluster: Cluster, port: int) -> None:
    cluster.port, cluster.address = port, f"https://127.0.0.1:{port}"


class ThreeSteppeServers(Steppe):
    def launch(self) -> None:
        os.environ.update(STEPPE_CLUSTER_SECRET=secrets.token_hex(), STEPPE_JOIN_TOKEN=secrets.token_hex())
        self.tls = self.home / "tls"
        subprocess.run([self.launcher, "tls", "init", "-dir", self.tls], check=True, capture_output=True)
        os.environ["SSL_CERT_FILE"] = str(self.tls / "ca.pem")
        first = free_ports(4 * SERVERS)
        ports = range(first, first + 4 * SERVERS, 4)
        flags = ["--peers", ",".join(f"127.0.0.1:{port}" for port in ports), "--tls-dir", str(self.tls), "--acl"]
        for port in ports:
            own = ["--port", str(port), "--data-dir", str(self.home / str(port)), "--heartbeat-grace", "24h"]
            self.spawn(f"server-{port}", [str(self.launcher), "server", *flags, *own])
        talk_to(self, first)

    def join(self, nodes: int) -> None:
        scheduler_port = int(self.get("/v1/status/leader").split(":")[1])
        talk_to(self, scheduler_port - 1)
        context = ssl.create_default_context()
        context.check_hostname = False  # a scheduler's certificate names its role
        context.load_cert_chain(self.tls / "agent.pem", self.tls / "agent-key.pem")
        connection = http.client.HTTPSConnection("127.0.0.1", scheduler_port, context=context)
        proof = hmac.digest(os.environ["STEPPE_JOIN_TOKEN"].encode(), b"steppe role joining-agent", "sha256").hex()
        credential = {"X-Steppe-Role": "joining-agent", "X-Steppe-Proof": proof}
        for number in range(nodes):
            body = json.dumps({"Node": passive_node(number) | NODE_DEFAULTS, "Secret": "secret"})
            connection.request("POST", "/internal/v1/node/register", body, credential)
            reply = connection.getresponse()
            text = reply.read()
            assert reply.status == 200, text
        connection.close()


class ThreePeerServers(Peer):
    def launch(self) -> None:
        for command in (["ca", "create"], ["cert", "create", "-server"]):
            subprocess.run([nomad_binary(), "tls", *command], cwd=self.home, check=True, capture_output=True)
        os.environ["SSL_CERT_FILE"] = str(self.home / "nomad-agent-ca.pem")
        tls = {
            "http": True,
            "rpc": True,
            "rpc_upgrade_mode": True,  # lets the nodes register in the clear; the servers still use TLS
            "verify_server_hostname": True,
            "ca_file": os.environ["SSL_CERT_FILE"],
            "cert_file": str(self.home / "global-server-nomad.pem"),
            "key_file": str(self.home / "global-server-nomad-key.pem"),
        }
        self.servers = [{"http": free_port(), "rpc": free_port(), "serf": free_port()} for _ in range(SERVERS)]
        join = {"retry_join": [f"127.0.0.1:{ports['serf']}" for ports in self.servers], "retry_interval": "1s"}
        server = {"enabled": True, "bootstrap_expect": SERVERS, "heartbeat_grace": "24h", "server_join": join}
        for number, ports in enumerate(self.servers):
            self.agent(f"server-{number}", ports["http"], ports["rpc"], {"server": server, "tls": tls, "ports": ports})
        talk_to(self, self.servers[0]["http"])

    def join(self, nodes: int) -> None:
        rpc_port = int(self.get("/v1/status/leader").split(":")[1])
        talk_to(self, next(ports["http"] for ports in self.servers if ports["rpc"] == rpc_port))
        register_with_peer(rpc_port, nodes)


def measure(side: type[ThreeSteppeServers | ThreePeerServers], name: str) -> Figures:
    cluster, workload = side(0, acl=True), WORKLOADS[name]
    with cluster:
        cluster.join(workload.passive_nodes)
        until(lambda: cluster.ready_nodes() == workload.passive_nodes, "every node", 60)
        return workload.run(cluster, set(), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    runs = parser.parse_args().runs
    for name in ("small", "scale"):
        pairs = [(measure(ThreeSteppeServers, name), measure(ThreePeerServers, name)) for _ in range(runs)]
        for figure in pairs[0][0]:
            ours, peers = (statistics.median(pair[side][figure] for pair in pairs) for side in (0, 1))
            print(f"{name:8} {figure:11} Steppe {ours:8.2f}  Nomad {peers:8.2f}  lead {lead(figure, ours, peers):.2f}")


if __name__ == "__main__":
    main()
