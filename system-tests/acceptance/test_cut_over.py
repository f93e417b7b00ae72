"""`steppe cut-over` from a real Nomad with Consul and Vault, all with ACLs on."""

import socket
import threading
import unittest
from pathlib import Path
from typing import Any, ClassVar

from cluster import Cluster, Steppe, free_port, until
from moves import Move, assert_every_turn_ran_once, live, ticking
from stack import Api, Vault, template
from support import IDLE, MILLISECOND, SECOND, WEB_SERVER, Json, group, job, may, ports, rollout, task, unique
from test_beside_consul import TOKEN, PeerWithGuardedConsul

# Only Steppe's tasks have their files under its data directory, which is named "data".
FAILS_ON_STEPPE = f"case $NOMAD_TASK_DIR in */data/*) echo no good here >&2; exit 1;; esac; {IDLE}"


class WholeStack(PeerWithGuardedConsul):
    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self.acl, self.vault = True, vault

    def agent(self, name: str, http: int, rpc: int, role: dict[str, Any]) -> None:
        role["vault"] = {"enabled": True, "address": self.vault.address}
        if "client" in role:
            role["client"]["options"]["fingerprint.allowlist"] += ",vault"
        else:
            role["vault"] |= {"token": self.vault.root_token, "allow_unauthenticated": False}
        super().agent(name, http, rpc, role)

    def turn_nomad_off(self) -> None:
        for process in self.processes:
            if process is not self.consul_process:
                process.kill()
                process.wait()


def token_for(cluster: Cluster, rules: str) -> str:
    name = unique("policy")
    cluster.post(f"/v1/acl/policy/{name}", {"Name": name, "Rules": rules})
    return str(cluster.post("/v1/acl/token", {"Type": "client", "Policies": [name]})["SecretID"])


def redis(port: int, command: str) -> str:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(f"{command}\r\n".encode())
            return connection.recv(1000).decode().split()[-1]
    except OSError:
        return ""


class CutOver(unittest.TestCase):
    """The tests run in the order of their names, and the last turns Nomad off."""

    vault: ClassVar[Vault]
    nomad: ClassVar[WholeStack]
    steppe: ClassVar[Steppe]
    move: ClassVar[Move]

    @classmethod
    def setUpClass(cls) -> None:
        cls.vault = cls.enterClassContext(Vault())
        cls.nomad = cls.enterClassContext(WholeStack(cls.vault))  # type: ignore[arg-type]
        flags = ("--consul-address", cls.nomad.consul, "--consul-token", TOKEN, "--dns-port", "0")
        flags += ("--min-dynamic-port", "32001", "--max-dynamic-port", "32767", "--region", "new")
        cls.steppe = cls.enterClassContext(Steppe(acl=True, flags=flags))  # type: ignore[arg-type]
        cls.move = Move(cls.nomad, cls.steppe)

    def setUp(self) -> None:
        self.name = unique("job")
        self.path, self.log = f"/v1/job/{self.name}", self.nomad.home / self.name

    def tearDown(self) -> None:
        for cluster in (self.nomad, self.steppe):
            if all(process.poll() is None for process in cluster.processes):
                for stub in cluster.get("/v1/jobs"):
                    cluster.request("DELETE", f"/v1/job/{stub['ID']}?purge=true")

    def imported(self, spec: Json, running: int = 1) -> None:
        self.move.start_on_nomad(spec, running)
        self.move.copy(spec["ID"])

    def cut_over(self, *args: str, code: int = 0, **env: str) -> str:
        return self.move.run("cut-over", *args, self.name, code=code, **env)

    def test_a_job_that_fails_on_steppe_is_stopped_there_and_runs_on_nomad(self) -> None:
        failing = group(task(FAILS_ON_STEPPE, Vault={"Policies": ["default"]}), Update=rollout(MinHealthyTime=SECOND))
        self.imported(job(self.name, failing, VaultToken=self.vault.root_token))
        before = self.nomad.get(self.path)["JobModifyIndex"], live(self.nomad, self.name)[0]["ID"]

        self.assertRegex(self.cut_over(code=1), "(?s)no good here.*untouched on Nomad")
        self.assertIn("could not be started again", self.cut_over("-stop-first", code=1))
        self.assertEqual((self.nomad.get(self.path)["JobModifyIndex"], live(self.nomad, self.name)[0]["ID"]), before)
        self.assertTrue(self.steppe.get(self.path)["Stop"])

        self.assertIn("runs again on Nomad", self.cut_over("-stop-first", code=1, VAULT_TOKEN=self.vault.root_token))
        self.assertEqual(self.move.where(self.name), (1, 0))
        self.assertNotEqual(live(self.nomad, self.name)[0]["ID"], before[1])

    def test_a_job_that_is_between_releases_stays_until_it_is_reverted(self) -> None:
        update = rollout(Canary=1, MinHealthyTime=SECOND)
        self.imported(job(self.name, group(Update=update)))
        until(lambda: self.nomad.get(self.path)["Stable"], "the first release")
        self.move.start_on_nomad(job(self.name, group(task("exec sleep 601"), Update=update)), running=2)

        self.assertIn("an older version still serves", self.cut_over("-stop-first", code=1))

        self.nomad.post(f"{self.path}/revert", {"JobID": self.name, "JobVersion": 0})
        until(lambda: self.nomad.get(self.path)["Stable"], "the revert")
        self.cut_over()
        self.steppe.post(f"{self.path}/scale", {"Count": 2, "Target": {"Group": "web"}})
        until(lambda: self.steppe.get(f"{self.path}/deployment")["Status"] == "successful", "the scale")
        self.cut_over("-back")
        self.assertEqual(self.move.where(self.name), (2, 0))

    def test_a_job_that_must_not_run_twice_never_does_however_often_the_command_is_killed(self) -> None:
        script = f"trap 'sleep 1; echo down >> {self.log}; exit' INT; echo up >> {self.log}; sleep 600 & wait"
        alone = group(task(script), Update=rollout(), Networks=ports(db=free_port()))
        self.imported(job(self.name, alone))

        self.assertEqual(self.move.run_killed_after_each_write("cut-over", self.name), 5)

        self.assertEqual(self.move.where(self.name), (0, 1))
        self.assertEqual(self.log.read_text().split(), ["up", "down", "up"])

    def test_a_periodic_job_loses_and_doubles_no_launch_there_and_back(self) -> None:
        self.imported(ticking(self.name, self.log, 2), running=0)
        until(self.log.exists, "a launch on Nomad")

        self.assertEqual(self.move.run_killed_after_each_write("cut-over", self.name), 5)
        self.assertEqual([it.get(self.path)["Stop"] for it in (self.nomad, self.steppe)], [True, False])
        self.cut_over("-back")

        assert_every_turn_ran_once(self.move, self.name, self.log, 2, holder=self.nomad)

    def test_a_scaled_job_moves_at_its_present_counts_and_a_changed_one_asks_which_version(self) -> None:
        unwatched = group(name="side", Update={"MaxParallel": 0, "MinHealthyTime": 200 * MILLISECOND})
        spec = job(self.name, group(Update=rollout(), Scaling={"Min": 1, "Max": 5}), unwatched)
        self.imported(spec, running=2)
        spec["TaskGroups"][0]["Count"] = 2
        self.move.start_on_nomad(spec, running=3)
        self.cut_over()
        self.assertEqual(self.move.where(self.name), (0, 3))

        self.steppe.post("/v1/jobs", {"Job": spec | {"Meta": {"release": "2"}}})
        self.assertRegex(self.cut_over("-back", code=1), "(?s)release.*-use steppe")
        self.assertEqual(self.move.where(self.name)[0], 0)
        self.cut_over("-back", "-use", "steppe")
        self.assertEqual(self.move.where(self.name), (3, 0))
        self.assertEqual(self.nomad.get(self.path)["Meta"], {"release": "2"})

    def test_an_import_that_is_killed_after_each_write_goes_on_to_the_end(self) -> None:
        self.move.start_on_nomad(job(self.name))
        self.nomad.call("PUT", f"/v1/var/{self.name}", {"Items": {"a": "b"}})
        token = token_for(self.nomad, may("read-job"))

        self.assertGreaterEqual(self.move.run_killed_after_each_write("import"), 5)

        self.assertTrue(self.steppe.request("GET", self.path, token=token).json["Stop"])
        self.assertEqual(self.steppe.get(f"/v1/var/{self.name}")["Items"], {"a": "b"})
        self.assertRegex(self.move.run("import"), "(?s)Nothing was changed.*Nothing was left out")

    def test_each_kind_of_job_moves_or_stays_with_tokens_that_may_only_run_jobs(self) -> None:
        names = {kind: f"{self.name}-{kind}" for kind in ("done", "stopped", "system", "called")}
        self.imported(job(names["done"], group(task(f"echo ran >> {self.log}")), kind="batch"), running=0)
        self.imported(job(names["stopped"], Stop=True), running=0)
        self.imported(job(names["system"], group(Update={"MinHealthyTime": SECOND}), kind="system"))
        self.imported(job(names["called"], kind="batch", ParameterizedJob={}), running=0)
        child = self.nomad.post(f"/v1/job/{names['called']}/dispatch", {})["DispatchedJobID"]
        until(lambda: self.nomad.get(f"/v1/job/{names['done']}")["Status"] == "dead", "the batch job's end")

        reader = token_for(self.nomad, may("list-jobs", "read-job"))
        refusal = self.move.run("cut-over", names["system"], code=1, STEPPE_IMPORT_TOKEN=reader)
        self.assertRegex(refusal, "Nomad refuses the token.*submit-job")
        self.assertEqual(self.steppe.get(f"/v1/job/{names['system']}/allocations"), [])

        rules = may("list-jobs", "read-job", "submit-job")
        tokens = {"STEPPE_IMPORT_TOKEN": token_for(self.nomad, rules), "STEPPE_TOKEN": token_for(self.steppe, rules)}
        said = self.move.run("cut-over", *names.values(), **tokens)  # type: ignore[arg-type]
        self.assertIn("yet to end on Nomad", said)
        running = {kind for kind, name in names.items() if not self.steppe.get(f"/v1/job/{name}")["Stop"]}
        self.assertEqual(running, {"system", "called"})
        self.assertEqual(self.move.where(names["system"]), (0, 1))
        self.assertEqual(self.log.read_text(), "ran\n")
        self.assertFalse(self.nomad.get(f"/v1/job/{child}")["Stop"])
        self.assertNotEqual(self.nomad.request("POST", f"/v1/job/{names['called']}/dispatch", {}).status, 200)
        self.steppe.post(f"/v1/job/{names['called']}/dispatch", {})

    def test_the_whole_stack_moves_with_no_failed_request_and_nomad_is_turned_off(self) -> None:
        consul, store_port, ticks = Api(self.nomad.consul, {"X-Consul-Token": TOKEN}), free_port(), self.log
        self.vault.put("/v1/sys/policy/shop", {"policy": 'path "secret/data/shop" { capabilities = ["read"] }'})
        self.vault.put("/v1/secret/data/shop", {"data": {"password": "swordfish"}})
        old_token = token_for(self.nomad, may("list-jobs", "read-job"))
        self.move.start_on_nomad(self.store(store_port, self.nomad.home))
        self.move.start_on_nomad(self.web() | {"VaultToken": self.vault.root_token}, running=2)
        self.move.start_on_nomad(ticking("report", ticks, 3), running=0)
        until(lambda: redis(store_port, "SET order 42") == "+OK", "the store")
        until(lambda: len(consul.get("/v1/health/service/web?passing")) == 2, "the web service", 60)
        answers: list[tuple[int, str]] = []
        done = threading.Event()

        def ask_forever() -> None:
            while not done.wait(0.05):
                found = consul.request("GET", "/v1/health/service/web?passing")
                if found.status != 200 or not found.json:
                    answers.append((0, f"no instance: {found.text}"))
                    continue
                service = found.json[len(answers) % len(found.json)]["Service"]
                page = Api(f"http://{service['Address']}:{service['Port']}", {}).request("GET", "/index.html")
                answers.append((service["Port"], page.text))

        client = threading.Thread(target=ask_forever, daemon=True)
        client.start()
        self.addCleanup(done.set)

        self.assertRegex(self.move.run("check"), "(?s)report.*store.*web")
        outside = {"CONSUL_HTTP_TOKEN": TOKEN, "VAULT_TOKEN": self.vault.root_token}
        said = self.move.run("import", "-consul", self.nomad.consul, "-vault", self.vault.address, **outside)  # type: ignore[arg-type]
        self.assertEqual(self.steppe.get("/v1/allocations?filter=ClientStatus==running"), [])
        self.assertIn("${attr.consul.version}", str(self.steppe.get("/v1/job/web")), "Nomad's own constraint")
        said += self.move.run("cut-over", "store", "web", "report")
        self.assertEqual([self.move.where(name) for name in ("store", "web")], [(0, 1), (0, 2)])
        assert_every_turn_ran_once(self.move, "report", ticks, 3, holder=self.steppe)

        self.nomad.turn_nomad_off()
        self.vault.stop()
        so_far = len(answers)
        until(lambda: len(answers) > so_far + 20, "requests without Nomad")
        done.set()
        client.join()

        self.assertEqual({text for _, text in answers}, {"swordfish"})
        self.assertEqual(len({port for port, _ in answers}), 4, "two instances of each cluster have answered")
        self.assertEqual(redis(store_port, "GET order"), "42")
        self.assertNotIn("swordfish", said)
        self.assertEqual(self.steppe.request("GET", "/v1/job/web", token=old_token).status, 200)
        self.assertEqual(self.steppe.request("DELETE", "/v1/job/web", token=old_token).status, 403)

    @staticmethod
    def store(port: int, data: Path) -> Json:
        server = task(f"exec redis-server --bind 127.0.0.1 --port {port} --dir {data} --appendonly yes --save ''")
        check = {"Name": "up", "Type": "tcp", "Interval": SECOND, "Timeout": SECOND}
        service = {"Name": "store", "PortLabel": "db", "Checks": [check]}
        checked = rollout(HealthCheck="checks")
        return job("store", group(server, Networks=ports(db=port), Services=[service], Update=checked))

    @staticmethod
    def web() -> Json:
        """Its page is the secret."""
        page = template('{{ with secret "secret/data/shop" }}{{ .Data.data.password }}{{ end }}', "local/index.html")
        server = task(WEB_SERVER, Vault={"Policies": ["shop"]}, Templates=[page])
        check = {"Name": "up", "Type": "http", "Path": "/index.html", "Interval": SECOND, "Timeout": 5 * SECOND}
        service = {"Name": "web", "PortLabel": "http", "Checks": [check]}
        fields = {"Networks": ports("http"), "Services": [service], "ShutdownDelay": 2 * SECOND}
        return job("web", group(server, count=2, Update=rollout(HealthCheck="checks"), **fields))
