"""Finding services without Consul, beyond test_consul.py: from tasks, and from other tools.

Run it under lab/with-docker, as root. Only Steppe is tested.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import unittest
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from cluster import free_port, until
from stack import ROUTED, Api, ConsulTest, SteppeAsConsul, binary, dig, running, template
from support import IDLE, SECOND, Json, group, job, ports, rollout, rule, task

ROOT = Path(__file__).resolve().parents[2]
CNI_PATH = os.environ.get("CNI_PATH", "/usr/lib/cni")

# One look-up at a time, with no retry but the C library's own. That gives up after 20 s, which a slow restart may take.
LOOK_UP_FOREVER = """
import socket, sys, time
while True:
    began = time.monotonic()
    try:
        print(socket.gethostbyname(sys.argv[1]), flush=True)
    except OSError as failure:
        print("slow" if time.monotonic() - began > 19 else f"FAILED {failure}", flush=True)
    time.sleep(0.1)
"""

# Binds as dnsmasq, and so Pi-hole, does.
SERVE_PORT_53 = """
import socket, time
udp, tcp = socket.socket(type=socket.SOCK_DGRAM), socket.create_server(("0.0.0.0", 53))
udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
udp.bind(("0.0.0.0", 53))
print("listening", flush=True)
time.sleep(600)
"""


def needs(found: object, what: str) -> Any:
    return unittest.skipUnless(found or os.environ.get("CI"), f"needs {what}")


def answer_everything(server: socket.socket) -> None:
    """Stands in for the host's name server: names under example.test are at 192.0.2.7, and there are no others."""
    with suppress(OSError):
        while True:
            query, client = server.recvfrom(512)
            question = query[12 : query.index(0, 12) + 5]
            known = question[:-4].endswith(b"\x07example\x04test\0")
            record = bytes.fromhex("c00c00010001000000000004c0000207") if known and question[-3] == 1 else b""
            header = query[:2] + bytes([0x81, 0x80 if known else 0x83, 0, 1, 0, bool(record), 0, 0, 0, 0])
            server.sendto(header + question + record, client)


def driven(driver: str, script: str, name: str = "main", **config: Any) -> Json:
    command = {"image": "busybox:1"} if driver == "docker" else {}
    return task(name=name, Driver=driver, Config={**command, "command": "/bin/sh", "args": ["-c", script], **config})


class Discovery(ConsulTest):
    cluster: ClassVar[SteppeAsConsul]

    @classmethod
    def setUpClass(cls) -> None:
        upstream = cls.enterClassContext(socket.socket(type=socket.SOCK_DGRAM))
        upstream.bind(("127.0.0.1", 0))
        threading.Thread(target=answer_everything, args=(upstream,), daemon=True).start()
        cls.cluster = SteppeAsConsul(nodes=2)
        cls.cluster.flags += ("--dns-recursors", f"127.0.0.1:{upstream.getsockname()[1]}", "--cni-path", CNI_PATH)
        cls.enterClassContext(cls.cluster)

    @needs(os.environ.get("DOCKER_HOST"), "lab/with-docker")
    def test_a_container_reaches_another_by_name_with_nothing_about_dns_in_its_job(self) -> None:
        web = driven("docker", "echo hello > /local/index.html; exec httpd -f -p 8080 -h /local")
        check = {"Type": "tcp", "AddressMode": "driver", "Interval": SECOND, "Timeout": 5 * SECOND}
        web["Services"] = [{"Name": self.name, "PortLabel": "8080", "AddressMode": "driver", "Checks": [check]}]
        self.register(job(f"{self.name}-web", group(web)))
        until(self.passing, "the server", 60)
        script = f"wget -qO- {self.domain}:8080; wget -qO- {self.name}.default.steppe.internal:8080"
        script += "; nslookup -type=a www.example.test | grep -o 192.0.2.7; echo done"
        self.register(
            job(
                self.job_id,
                *(
                    group(driven("docker", script), name=node, Constraints=[rule("${node.unique.name}", "=", node)])
                    for node in ("node-1", "node-2")
                ),
                group(driven("docker", script, network_mode="host"), name="host"),
                group(driven("docker", script), name="bridge", Networks=[{"Mode": "bridge"}]),
                kind="batch",
            )
        )
        for alloc in self.reach("complete", 4):
            with self.subTest(alloc["TaskGroup"]):
                self.assertEqual(self.output(alloc["ID"], "done"), "hello\nhello\n192.0.2.7\ndone\n")

    @needs(os.environ.get("DOCKER_HOST"), "lab/with-docker")
    def test_a_job_that_names_its_own_servers_keeps_them(self) -> None:
        script = "grep ^nameserver /etc/resolv.conf"
        own = [{"DNS": {"Servers": ["127.0.0.9"]}}]
        groups = (
            group(driven("docker", script, dns_servers=["127.0.0.9"]), name="config"),
            group(driven("docker", script), name="block", Networks=own),
            group(driven("exec", script), name="sandbox", Networks=own),
        )
        self.register(job(self.job_id, *groups, kind="batch"))
        self.assertEqual(
            [self.output(alloc["ID"]) for alloc in self.reach("complete", 3)], ["nameserver 127.0.0.9\n"] * 3
        )

    @needs(os.environ.get("DOCKER_HOST") and Path(CNI_PATH).exists(), "lab/with-docker and CNI plug-ins")
    def test_tasks_of_two_drivers_in_one_bridge_network_resolve_names(self) -> None:
        self.announce(7001, Address="127.0.3.1")
        tasks = (
            driven("docker", f"nslookup -type=a {self.domain}", name="container"),
            driven("exec", f"getent hosts {self.domain}", name="sandbox"),
        )
        alloc_id = self.finish(*tasks, Networks=[{"Mode": "bridge"}])
        for name in ("container", "sandbox"):
            self.assertIn("127.0.3.1", self.output(alloc_id, name=name))

    @needs(os.geteuid() == 0 and shutil.which("bwrap"), "root and bubblewrap")
    def test_a_sandboxed_task_resolves_names_and_does_not_notice_a_crash_of_its_agent(self) -> None:
        self.announce(7001, Address="db.example.test")
        looker = task(
            Driver="exec", Config={"command": "/usr/bin/python3", "args": ["-c", LOOK_UP_FOREVER, self.domain]}
        )
        alloc_id = self.start(looker)
        self.output(alloc_id)
        self.cluster.crash_and_restart()
        before = self.output(alloc_id).count("\n")
        until(lambda: self.output(alloc_id).count("\n") > before + 3, "more look-ups")
        self.assertEqual(set(self.output(alloc_id).splitlines()) - {"slow"}, {"192.0.2.7"})
        self.assertEqual(self.consul.get("/v1/agent/services")[f"{self.name}-7001"]["Port"], 7001)

    @needs(os.environ.get("DOCKER_HOST"), "lab/with-docker")
    def test_a_container_behind_a_firewall_or_on_a_closed_network_keeps_its_usual_resolver(self) -> None:
        def run(*command: str) -> str:
            return subprocess.check_output(command, text=True).strip()

        networks = {"open": [], "walled": [], "closed": ["--internal"]}
        made = {name: run("docker", "network", "create", *flags, name) for name, flags in networks.items()}
        wall = ["INPUT", "-i", f"br-{made['walled'][:12]}", "-j", "DROP"]
        run("iptables", "-I", *wall)
        self.addCleanup(run, "iptables", "-D", *wall)
        groups = (group(driven("docker", "exec sleep 600", network_mode=name), name=name) for name in networks)
        self.register(job(self.job_id, *groups))
        self.reach("running", 3)

        def servers(network: str) -> int:
            container = run("docker", "ps", "-q", "--filter", f"network={network}")
            return len(json.loads(run("docker", "inspect", container))[0]["HostConfig"]["Dns"] or [])

        self.assertEqual({name: servers(name) for name in networks}, {"open": 1, "walled": 0, "closed": 0})

    @needs(os.environ.get("DOCKER_HOST") and shutil.which("bwrap"), "lab/with-docker and bubblewrap")
    def test_yields_port_53_to_a_job_and_still_answers_the_tasks_that_run(self) -> None:
        """Its name puts it last, since that node's next tasks get no resolver."""

        def python(*args: str, driver: str = "exec") -> Json:
            return task(Driver=driver, Config={"command": "/usr/bin/python3", "args": ["-c", *args]})

        self.announce(7001, Address="127.0.3.1")
        looker = self.start(python(LOOK_UP_FOREVER, self.domain))
        self.output(looker)
        self.register(job("pi-hole", group(python(SERVE_PORT_53, driver="raw_exec"), Networks=ports(dns=53))))
        self.output(self.reach("running", job_id="pi-hole")[0]["ID"], "listening")
        before = self.output(looker).count("\n")
        until(lambda: self.output(looker).count("\n") > before + 3, "more look-ups")
        self.assertEqual(set(self.output(looker).splitlines()), {"127.0.3.1"})

    def test_the_public_port_is_no_resolver(self) -> None:
        answer = self.dig("www.example.test")
        self.assertEqual((answer.status, "ra" in answer.flags), ("SERVFAIL", False))

    @needs(shutil.which("dnsmasq"), "dnsmasq")
    def test_the_lines_for_dnsmasq_give_the_host_both_kinds_of_name(self) -> None:
        self.announce(7001, Address="10.1.2.3")
        port, lines = free_port(), (ROOT / "deploy/dns/dnsmasq.conf").read_text()
        config = self.cluster.home / "dnsmasq.conf"
        config.write_text(lines.replace("8600", str(self.cluster.dns_port)))
        flags = ["-k", "-R", "-z", "-a", "127.0.0.1", "--pid-file=", "--stop-dns-rebind", "-p", str(port)]
        self.enterContext(running(str(shutil.which("dnsmasq")), *flags, "-C", str(config)))

        def listening() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listening, "dnsmasq")
        for name in (self.domain, f"{self.name}.default.steppe.internal"):
            self.assertEqual(dig(port, name).data("A"), ["10.1.2.3"])

    @needs(shutil.which("prometheus"), "conda-forge's prometheus")
    def test_prometheus_finds_targets_and_follows_them(self) -> None:
        (served,) = self.serve(Tags=["metrics"], Meta={"team": "shop"})
        found_by = {
            "server": self.cluster.consul.removeprefix("http://"),
            "tags": ["metrics"],
            "refresh_interval": "1s",
        }
        config = {"scrape_configs": [{"job_name": "consul", "scrape_interval": "1h", "consul_sd_configs": [found_by]}]}
        home, port = Path(self.enterContext(tempfile.TemporaryDirectory())), free_port()
        (home / "prometheus.yml").write_text(json.dumps(config))
        flags = [f"--config.file={home}/prometheus.yml", f"--storage.tsdb.path={home}/data"]
        self.enterContext(running(str(shutil.which("prometheus")), *flags, f"--web.listen-address=127.0.0.1:{port}"))

        def targets() -> dict[str, Json]:
            reply = Api(f"http://127.0.0.1:{port}", {}).request("GET", "/api/v1/targets")
            active = reply.json["data"]["activeTargets"] if reply.status == 200 else []
            return {target["labels"]["instance"]: target["discoveredLabels"] for target in active}

        labels = until(targets, "a target", 60)[f"127.0.0.1:{served}"]
        wanted = {"service": self.name, "service_metadata_team": "shop", "health": "passing", "dc": "dc1"}
        self.assertEqual({key: labels[f"__meta_consul_{key}"] for key in wanted}, wanted)
        self.announce(7001, Tags=["metrics"])
        until(lambda: "127.0.0.1:7001" in targets(), "the second target", 60)

    def test_traefiks_nomad_provider_loses_no_request_during_a_rolling_update(self) -> None:
        def version(page: str) -> Json:
            update = rollout(HealthCheck="checks", MinHealthyTime=2 * SECOND)
            return self.web_job(page, 2, {"Tags": ROUTED}, count=2, Update=update, ShutdownDelay=3 * SECOND)

        port = free_port()
        flags = ["--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"]
        flags += [f"--entryPoints.web.address=127.0.0.1:{port}", "--providers.providersThrottleDuration=100ms"]
        flags += [
            f"--providers.nomad.endpoint.address={self.cluster.address}",
            "--providers.nomad.refreshInterval=300ms",
        ]
        self.enterContext(running(binary("traefik"), *flags))
        proxy = Api(f"http://127.0.0.1:{port}", {"Host": "app.test"})
        self.register(version("v1"))
        self.deployment(0, "successful")
        until(lambda: proxy.request("GET", "/").text == "v1\n", "Traefik to route to the job", 60)
        self.register(version("v2"))
        seen: Counter[tuple[int, str]] = Counter()

        def request_until_updated() -> bool:
            reply = proxy.request("GET", "/")
            seen[reply.status, reply.text] += 1
            latest = self.get(f"{self.job_path}/deployment")
            return (latest["JobVersion"], latest["Status"]) == (1, "successful")

        until(request_until_updated, "the update", 120, every=0.05)
        self.assertEqual(set(seen), {(200, "v1\n"), (200, "v2\n")}, seen)

    def test_the_command_shows_an_instance_that_proxies_are_not_offered(self) -> None:
        self.announce(7001, Check={"TTL": "1h"})
        self.assertEqual(self.get(f"/v1/service/{self.name}"), [])
        command = [str(self.cluster.launcher), "service", "info", f"-address={self.cluster.address}", self.name]
        self.assertRegex(subprocess.check_output(command, text=True), r"127\.0\.0\.1:7001 .*critical")

    def test_filters_select_by_meta_and_by_any_check(self) -> None:
        self.announce(7001, Meta={"zone": "a"}, Checks=[{"TTL": "1h", "Status": "passing"}, {"TTL": "1h"}])
        self.announce(7002, Meta={"zone": "b"}, Tags=["x"])
        for expression, expected in (
            ("Service.Meta.zone == b", [7002]),
            ('Checks.Status == "critical"', [7001]),
            ('not Checks.Status == "critical" and x in Service.Tags', [7002]),
        ):
            entries = self.consul.get(f"/v1/health/service/{self.name.upper()}?filter={quote(expression)}")
            self.assertEqual([entry["Service"]["Port"] for entry in entries], expected, expression)
        self.assert_refused(self.consul.request("GET", f"/v1/catalog/service/{self.name}?filter=Port==1"), "no field")

    def test_maintenance_takes_a_service_or_a_whole_node_out(self) -> None:
        instance = self.announce(7001)
        health = f"/v1/agent/health/service/id/{instance}"
        for route in (f"service/maintenance/{instance}", "maintenance"):
            with self.subTest(route):
                self.consul.put(f"/v1/agent/{route}?enable=true&reason=paint")
                self.assertEqual((self.srv_ports(), self.passing(), self.consul.status(health)), ([], [], 503))
                self.consul.put(f"/v1/agent/{route}?enable=false")
                self.assertEqual((self.srv_ports(), self.passing(), self.consul.status(health)), ([7001], [7001], 200))

    def test_registering_again_keeps_a_checks_status_and_moving_a_machine_moves_its_services(self) -> None:
        instance = self.announce(7001, Check={"TTL": "1h"})
        self.consul.put(f"/v1/agent/check/update/service:{instance}", {"Status": "passing", "Output": "fine"})
        self.announce(7001, Tags=["new"], Check={"TTL": "2h"})
        self.assertEqual(self.srv_ports(f"new.{self.domain}"), [7001])
        self.addCleanup(self.consul.put, "/v1/catalog/deregister", {"Node": "nas"})
        self.consul.put("/v1/catalog/register", {"Node": "nas", "Address": "127.0.2.1", "Service": {"Service": "nfs"}})
        self.consul.put("/v1/catalog/register", {"node": "nas", "address": "127.0.2.2"})
        self.assertEqual(self.dig("nfs.service.consul").data("A"), ["127.0.2.2"])
        failing = {"Name": "ping", "Status": "critical", "ServiceID": "nfs"}
        self.consul.put("/v1/catalog/register", {"Node": "nas", "SkipNodeUpdate": True, "Check": failing})
        self.assertEqual(self.dig("nfs.service.consul").status, "NXDOMAIN")
        self.consul.put("/v1/catalog/deregister", {"Node": "nas", "CheckID": "ping"})
        self.assertEqual(self.dig("nfs.service.consul").data("A"), ["127.0.2.2"])

    def test_a_bad_registration_is_refused_by_name_and_leaves_nothing(self) -> None:
        for cause, fields in (
            ("name", {"Name": ""}),
            ("Port", {"Port": 70000}),
            ("Port", {"Port": "80"}),
            ("Address", {"Address": "10.0.0.1:80"}),
            ("Prot", {"Prot": 80}),
            ("Connect", {"Connect": {"Native": True}}),
            ("Interval", {"Check": {"TCP": "127.0.0.1:1"}}),
            ("duration", {"Check": {"TTL": "soon"}}),
            ("URL", {"Check": {"HTTP": "127.0.0.1/health", "Interval": "1s"}}),
            ("scripts", {"Check": {"Args": ["true"], "Interval": "1s"}}),
            ("at most 64", {"Checks": [{"TTL": "1h"}] * 65}),
        ):
            with self.subTest(fields):
                reply = self.consul.request("PUT", "/v1/agent/service/register", {"Name": self.name, **fields})
                self.assertEqual((reply.status, cause in reply.text), (400, True), reply.text)
        self.assertEqual(self.consul.request("PUT", "/v1/agent/service/regster", {"Name": self.name}).status, 501)
        on_an_agent = {"Node": "node-1", "Address": "127.0.0.1", "Service": {"Service": self.name}}
        self.assert_refused(self.consul.request("PUT", "/v1/catalog/register", on_an_agent), "has an agent")
        self.assertNotIn(self.name, self.consul.get("/v1/catalog/services"))

    def test_a_template_finds_another_namespaces_service_unless_its_own_has_that_name(self) -> None:
        self.announce(7001)
        self.post("/v1/namespace/team", {"Name": "team"})
        text = '[{{ range service "NAME" }}{{ .Port }}{{ end }}|{{ range nomadService "NAME" }}x{{ end }}]'
        text = text.replace("NAME", self.name) + "{{ (node).Node.Datacenter }}"
        reader = group(task(IDLE, Templates=[template(text, ChangeMode="noop")]))
        self.register(job(self.job_id, reader, Namespace="team"))
        alloc_id = until(lambda: self.get(f"{self.job_path}/allocations?namespace=team"), "the allocation")[0]["ID"]
        self.rendered(alloc_id, "[7001|]dc1")
        stopped = group(count=0, Networks=ports("http"), Services=[{"Name": self.name, "PortLabel": "http"}])
        self.register(job(f"{self.job_id}-own", stopped, Namespace="team"))
        self.announce(7002)
        self.rendered(alloc_id, "[|]dc1")
