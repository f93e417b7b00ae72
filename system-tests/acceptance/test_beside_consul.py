"""During a move: Nomad and Steppe on one machine, around one real Consul that demands TLS and a token."""

import json
import subprocess
from typing import ClassVar

from cluster import Steppe, free_port, until
from stack import Api, ConsulTest, PeerWithConsul, binary, template
from support import IDLE, NO_SUCH_ID, SECOND, Json, group, job, rollout, task

TOKEN = NO_SUCH_ID.replace("0", "7")


class PeerWithGuardedConsul(PeerWithConsul):
    """Its Consul keeps nothing, so each start is an empty one."""

    def __init__(self) -> None:
        super().__init__()
        self.https_port = free_port()
        for words in (["ca", "create"], ["cert", "create", "-server"], ["cert", "create", "-cli"]):
            subprocess.run([binary("consul"), "tls", *words], cwd=self.home, check=True, stdout=subprocess.DEVNULL)

    def spawn(self, name: str, command: list[str]) -> None:
        if name.startswith("consul"):
            config = {
                "ports": {"https": self.https_port},
                "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": TOKEN, "agent": TOKEN}},
                "primary_datacenter": "dc1",
                "verify_incoming_https": True,
                "ca_file": str(self.home / "consul-agent-ca.pem"),
                "cert_file": str(self.home / "dc1-server-consul-0.pem"),
                "key_file": str(self.home / "dc1-server-consul-0-key.pem"),
            }
            (path := self.home / "guard.json").write_text(json.dumps(config))
            command = [*command, "-config-file", str(path)]
        elif name == "node-1":
            (path := self.home / "token.json").write_text(json.dumps({"consul": {"token": TOKEN}}))
            command = [*command, "-config", str(path)]
        super().spawn(name, command)
        if name.startswith("consul"):
            self.consul_process = self.processes[-1]
            # The harness asks for the node's health without a token.
            api, rules = Api(self.consul, {"X-Consul-Token": TOKEN}), 'node_prefix "" { policy = "read" }'
            policy = {"Name": "nodes", "Rules": rules}
            until(lambda: api.request("PUT", "/v1/acl/policy", policy).status == 200, "Consul's ACLs", 60)
            api.put("/v1/acl/token/00000000-0000-0000-0000-000000000002", {"Policies": [{"Name": "nodes"}]})

    def stop_consul(self) -> None:
        self.processes.remove(self.consul_process)
        self.consul_process.kill()
        self.consul_process.wait()


class BesideConsul(ConsulTest):
    peer: ClassVar[PeerWithGuardedConsul]

    @classmethod
    def setUpClass(cls) -> None:
        cls.peer = cls.enterClassContext(PeerWithGuardedConsul())
        flags = ["--consul-address", f"127.0.0.1:{cls.peer.https_port}", "--consul-token", TOKEN]
        for flag, file in (("ca", "consul-agent-ca"), ("cert", "dc1-cli-consul-0"), ("key", "dc1-cli-consul-0-key")):
            flags += [f"--consul-{flag}-file", str(cls.peer.home / f"{file}.pem")]
        steppe = Steppe(flags=tuple(flags))
        steppe.consul = cls.peer.consul  # type: ignore[attr-defined]
        cls.cluster = cls.enterClassContext(steppe)  # type: ignore[arg-type]

    def setUp(self) -> None:
        super().setUp()
        self.consul = Api(self.peer.consul, {"X-Consul-Token": TOKEN})

    def reader(self, text: str) -> Json:
        return task(IDLE, Templates=[template(text.replace("ID", self.name), ChangeMode="noop")])

    def test_jobs_on_nomad_and_on_steppe_find_each_other(self) -> None:
        ((ours, alloc_id),) = self.serve(Tags=["steppe"], Meta={"version": "7"}).items()
        self.peer.post("/v1/jobs", {"Job": self.web_job(service={"Tags": ["nomad"]})})
        self.addCleanup(self.peer.request, "DELETE", self.job_path)
        (theirs,) = set(until(lambda: len(found := self.passing()) == 2 and found, "both instances", 60)) - {ours}

        text = '{{ range service "TAG.ID" }}{{ .Port }} {{ .ServiceMeta.version }}{{ end }}'
        self.peer.post("/v1/jobs", {"Job": job("reader", group(self.reader(text.replace("TAG", "steppe"))))})
        self.addCleanup(self.peer.request, "DELETE", "/v1/job/reader")
        (on_nomad,) = until(lambda: self.peer.get("/v1/job/reader/allocations"), "the reader on Nomad")
        path = f"/v1/client/fs/cat/{on_nomad['ID']}?path=main/local/out"
        until(lambda: self.peer.request("GET", path).text == f"{ours} 7", "Nomad's template to find Steppe's job")
        text = '{{ range service "nomad.ID" }}{{ .Port }}{{ end }} {{ (node).Node.Node }} {{ datacenters }}'
        self.register(job("reader", group(self.reader(text + ' {{ len nodes }} {{ len (nomadService "none") }}'))))
        self.rendered(self.reach("running", job_id="reader")[0]["ID"], f"{theirs} node-1 [dc1] 1 0")

        self.shell(alloc_id, "rm $NOMAD_TASK_DIR/index.html")
        until(lambda: self.check_states() == ["critical", "passing"], "the failed check to reach Consul")
        self.nomad("job", "stop", "-detach", self.job_id)
        until(lambda: self.check_states() == ["passing"], "the stopped instance to leave Consul")

    def test_tasks_outlive_consul_and_their_services_return_to_it(self) -> None:
        self.consul.put(f"{self.kv}/a", b"one")
        self.register(job("reader", group(self.reader('{{ key "ID/a" }} {{ range ls "ID" }}{{ .Key }}{{ end }}'))))
        reader = self.reach("running", job_id="reader")[0]["ID"]
        self.rendered(reader, "one a")
        (port,) = self.serve()

        self.peer.stop_consul()
        self.register(self.web_job(count=2))
        self.reach("running", 2)
        self.register(job("late", group(self.reader('{{ keyOrDefault "ID/late" "none" }}'))))
        late = self.reach("pending", job_id="late")[0]["ID"]
        until(lambda: "Consul at" in json.dumps(self.get(f"/v1/allocation/{late}")), "an event that names Consul")
        self.assertEqual(self.read(reader, "main/local/out"), "one a")
        self.peer.start_consul("node-1")  # with no keys, which the reader's two watches may learn one after the other

        self.assertIn(port, until(lambda: len(found := self.passing()) == 2 and found, "both instances", 60))
        self.rendered(late, "none")
        self.consul.put(f"{self.kv}/a", b"two")
        self.rendered(reader, "two a")
        self.assertEqual(self.task_state(reader)["Restarts"], 0)

    def test_a_restarted_agent_keeps_its_services_and_removes_only_its_own_leftovers(self) -> None:
        self.serve()
        before = self.consul.get(f"/v1/health/service/{self.name}")
        for node in ("node-1", "another"):
            leftover = {"ID": f"_steppe-task-{node}", "Name": "leftover", "Meta": {"steppe-node": node}}
            self.consul.put("/v1/agent/service/register", leftover)
        self.cluster.crash_and_restart()
        until(lambda: "_steppe-task-node-1" not in self.consul.get("/v1/agent/services"), "the leftover to go", 60)
        self.assertIn("_steppe-task-another", self.consul.get("/v1/agent/services"))
        (after,) = self.consul.get(f"/v1/health/service/{self.name}?passing")
        self.assertEqual(after["Service"], before[0]["Service"])  # its indexes too, so it never left

    def test_a_service_that_consul_refuses_says_so_and_holds_up_no_other(self) -> None:
        self.register(job("own", group(task(IDLE, Services=[{"Name": "own", "Provider": "nomad"}]))))
        until(lambda: self.get("/v1/service/own"), "the service of Nomad's provider")
        services = [{"Name": "refused", "Meta": {"a.b": "c"}}, {"Name": self.name}]
        alloc_id = self.start(task(IDLE, Services=services, Consul={}))
        self.assertIn("gives no CONSUL_TOKEN", json.dumps(self.task_state(alloc_id)))
        until(lambda: "not up to date in Consul" in json.dumps(self.task_state(alloc_id)), "an event")
        until(lambda: self.passing() == [0], "the other service")
        self.assertNotIn("own", self.consul.get("/v1/catalog/services"))

    def test_an_allocation_is_not_healthy_while_consul_lacks_its_service(self) -> None:
        update = rollout(HealthCheck="checks", HealthyDeadline=3 * SECOND)
        refused = task(IDLE, Services=[{"Name": "refused", "Meta": {"a.b": "c"}}])
        self.register(job(self.job_id, group(refused, Update=update)))
        verdict = until(lambda: [it["DeploymentStatus"] for it in self.allocs() if it["DeploymentStatus"]], "a verdict")
        self.assertIs(verdict[0]["Healthy"], False)
