#!/usr/bin/env python3
"""Measures DNS on Steppe and on Consul 1.7.3 in one run, and what DNS and Consul's port add to an idle agent.

Run it from the project's root, on a quiet machine. It needs dnsperf, and exits with 1 if Steppe misses a target.
"""

from __future__ import annotations

import argparse
import os
import random
import re
import secrets
import socket
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance"))

from cluster import Steppe, free_port, until
from stack import Api, PeerWithConsul, SteppeAsConsul
from support import SECOND, group, job, ports, rule

SERVICES, INSTANCES = 100, 3
MAX_GROWTH_MB = 15


class PeerWithStoringConsul(PeerWithConsul):
    """Its server has Consul's defaults. A development server keeps nothing on disk, and logs every query."""

    def spawn(self, name: str, command: list[str]) -> None:
        if name == "consul-node-1":
            command = [word for word in command if word != "-dev"]
            command += ["-server", "-bootstrap-expect", "1", "-data-dir", str(self.home / name)]
        super().spawn(name, command)


WithConsul = PeerWithStoringConsul | SteppeAsConsul


def resolves(port: int, name: str) -> bool:
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(10)
        client.sendto(bytes.fromhex("000101000001000000000000") + labels + b"\0\0\1\0\1", ("127.0.0.1", port))
        return client.recv(4096)[7] > 0


def register_services(consul: Api) -> None:
    for service in range(SERVICES):
        for number in range(1, INSTANCES + 1):
            instance = {"Name": f"s{service}", "ID": f"s{service}-{number}", "Address": f"127.1.{service}.{number}"}
            consul.put("/v1/agent/service/register", {**instance, "Port": 80})


def answers_per_second(cluster: WithConsul, seconds: int) -> float:
    """Half the queries are for A and half for SRV. The first run warms up, and only good answers count."""
    register_services(Api(cluster.consul, {}))
    until(lambda: resolves(cluster.dns_port, f"s{SERVICES - 1}.service.consul"), "the last service")
    queries = cluster.home / "queries"
    queries.write_text("".join(f"s{n}.service.consul {kind}\n" for n in range(SERVICES) for kind in ("A", "SRV")))
    command = ["dnsperf", "-s", "127.0.0.1", "-p", str(cluster.dns_port), "-d", str(queries), "-c", "4", "-q", "64"]
    report = [subprocess.check_output([*command, "-l", str(seconds)], text=True) for _ in range(2)][-1]
    good, elapsed = (re.findall(pattern, report)[0] for pattern in (r"NOERROR (\d+)", r"Run time \(s\): +([\d.]+)"))
    return int(good) / float(elapsed)


class Patient(ThreadingHTTPServer):
    """What a job's HTTP check probes. It notes when it first gives a failing answer."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Probe)
        self.sick, self.failed, self.failed_at = False, threading.Event(), 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Probe(BaseHTTPRequestHandler):
    server: Patient

    def do_GET(self) -> None:
        sick, now = self.server.sick, time.perf_counter()
        self.wfile.write(b"HTTP/1.0 %d -\r\nContent-Length: 0\r\n\r\n" % (500 if sick else 200))
        if sick and not self.server.failed.is_set():
            self.server.failed_at = now
            self.server.failed.set()


def failure_to_dns_ms(cluster: WithConsul, node: str, rounds: int) -> float:
    """The median time from a check's failing answer, on that node, until node-1's DNS drops the instance."""
    name = f"on-{node}"
    with Patient() as patient:
        check = {"Type": "http", "Path": "/", "Interval": SECOND, "Timeout": SECOND}
        placed = group(
            Networks=ports(http=patient.server_port),
            Services=[{"Name": name, "PortLabel": "http", "Checks": [check]}],
            Constraints=[rule("${node.unique.name}", "=", node)],
        )
        cluster.post("/v1/jobs", {"Job": job(name, placed)})
        samples = []
        for _ in range(rounds):
            patient.sick = False
            until(lambda: resolves(cluster.dns_port, f"{name}.service.consul"), "the check to pass", 60)
            time.sleep(random.random() / 2)
            patient.failed.clear()
            patient.sick = True
            assert patient.failed.wait(30), "the check did not run"
            until(lambda: not resolves(cluster.dns_port, f"{name}.service.consul"), "the failure", every=0.0002)
            samples.append((time.perf_counter() - patient.failed_at) * 1000)
        cluster.request("DELETE", f"/v1/job/{name}?purge=true")
        patient.shutdown()
    return statistics.median(samples)


class SeparateAgents(Steppe):
    """A server, and pairs of agents that are processes of their own: one with both ports, and one with neither."""

    def __init__(self, pairs: int) -> None:
        super().__init__(nodes=2 * pairs)
        self.agents: list[tuple[int, int, int]] = []  # the process, its DNS port and its Consul port

    def launch(self) -> None:
        os.environ.update(STEPPE_CLUSTER_SECRET=secrets.token_hex(), STEPPE_JOIN_TOKEN=secrets.token_hex())
        steppe, port = str(self.launcher), free_port()
        schedulers = ["--schedulers", f"http://127.0.0.1:{port}"]
        self.spawn("scheduler", [steppe, "scheduler", "--port", str(port), "--data-dir", str(self.home / "state")])
        self.spawn("gateway", [steppe, "gateway", "--port", str(self.port), *schedulers])
        for number in range(self.nodes):
            dns, consul = (free_port(), free_port()) if number % 2 else (0, 0)
            flags = ["--port", "0", "--name", f"node-{number}", "--data-dir", str(self.home / f"node-{number}")]
            flags += ["--dns-port", str(dns), "--consul-port", str(consul), "--raw-exec", *schedulers]
            self.spawn(f"node-{number}", [steppe, "agent", *flags])
            self.agents.append((self.processes[-1].pid, dns, consul))


def idle_growth_mb(pairs: int, seconds: int) -> float:
    """Each port is used once first, so that what it loads on demand counts."""

    def resident_mb(pid: int) -> float:
        return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024

    cluster = SeparateAgents(pairs)
    with cluster:
        for _, dns, consul in cluster.agents[1::2]:
            Api(f"http://127.0.0.1:{consul}", {}).get("/v1/catalog/services")
            until(lambda dns=dns: resolves(dns, "node-0.node.consul"), "DNS")
        time.sleep(seconds)
        off, on = (statistics.median(resident_mb(pid) for pid, _, _ in cluster.agents[side::2]) for side in (0, 1))
    print(f"An idle agent: {off:.1f} MB without both ports, {on:.1f} MB with them")
    return on - off


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=3, help="of load, and a third of the time that agents idle")
    parser.add_argument("--rounds", type=int, default=7, help="how often each check fails")
    parser.add_argument("--pairs", type=int, default=2, help="of agents whose memory is compared")
    options = parser.parse_args()
    results = []
    for system in (PeerWithStoringConsul, SteppeAsConsul):
        cluster = system(nodes=2)
        with cluster, ThreadPoolExecutor() as pool:
            rate = answers_per_second(cluster, options.seconds)
            # A round is nearly all waiting for the next check, so both nodes take theirs side by side.
            delays = [pool.submit(failure_to_dns_ms, cluster, node, options.rounds) for node in ("node-1", "node-2")]
            results.append((rate, *(delay.result() for delay in delays)))
    consul, steppe = results
    titles = ("Answers a second", "A failed check to DNS on its node, ms", "The same on another node, ms")
    print(f"{'':40}{'Consul':>10}{'Steppe':>10}")
    for title, theirs, ours in zip(titles, consul, steppe, strict=True):
        print(f"{title:40}{theirs:10.1f}{ours:10.1f}")
    targets = {
        "as many answers": steppe[0] >= consul[0],
        "twice as soon on its node": 2 * steppe[1] <= consul[1],
        "twice as soon on another node": 2 * steppe[2] <= consul[2],
        f"at most {MAX_GROWTH_MB} MB more": idle_growth_mb(options.pairs, 3 * options.seconds) <= MAX_GROWTH_MB,
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':7}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
