"""Consul's keys, sessions and services with ACLs on, as tokens, tasks and the `steppe kv` commands meet them."""

import json
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

from cluster import until
from stack import Api, ConsulTest, SteppeAsConsul, binary, template
from support import IDLE, NO_SUCH_ID, Json, group, ids, job, may, task, unique


def rule(block: str, name: str, policy: str) -> str:
    return f'{block} "{name}" {{ policy = "{policy}" }}\n'


def step(verb: str, key: str) -> Json:
    return {"KV": {"Verb": verb, "Key": key}}


class WithAcls(ConsulTest):
    cluster: ClassVar[SteppeAsConsul]

    @classmethod
    def setUpClass(cls) -> None:
        cls.cluster = SteppeAsConsul()
        cls.cluster.acl = True
        cls.enterClassContext(cls.cluster)

    def setUp(self) -> None:
        super().setUp()
        self.consul = self.holding(self.cluster.token)

    def holding(self, token: str) -> Api:
        return Api(self.cluster.consul, {"X-Consul-Token": token})

    def steppe_kv(self, *args: str, code: int = 0, stdin: bytes = b"", token: str = "") -> bytes:
        env = {**os.environ, "STEPPE_ADDR": self.cluster.address, "STEPPE_TOKEN": token or self.cluster.token}
        command = [str(self.cluster.launcher), "kv", *args]
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, timeout=90, check=False)
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stderr if code else done.stdout

    def test_nothing_is_open_without_a_rule_for_it(self) -> None:
        self.consul.put(self.kv, b"secret")
        session = self.session()
        reads = [self.kv, f"{self.kv}?raw", "/v1/kv/?recurse", "/v1/kv/?keys", "/v1/session/list"]
        calls = [("GET", path) for path in (*reads, f"/v1/session/info/{session}", "/v1/session/node/node-1")]
        calls += [("PUT", self.kv), ("DELETE", self.kv), ("DELETE", "/v1/kv/?recurse"), ("PUT", "/v1/txn")]
        calls += [("PUT", f"/v1/session/{path}") for path in ("create", f"renew/{session}", f"destroy/{session}")]
        for token in ("", NO_SUCH_ID, self.token_for('namespace "*" { policy = "write" }')):
            for method, path in calls:
                with self.subTest(token=token, method=method, path=path):
                    self.assertEqual(self.holding(token).request(method, path).status, 403)
        self.assertEqual(self.holding("").status("/v1/agent/self"), 403)
        self.assertEqual(self.holding("").status("/v1/status/leader"), 200)

    def test_a_token_comes_in_any_of_consuls_three_ways(self) -> None:
        self.consul.put(self.kv, b"a")
        bearer = Api(self.cluster.consul, {"Authorization": f"Bearer {self.cluster.token}"})
        in_query = Api(self.cluster.consul, {}).status(f"{self.kv}?token={self.cluster.token}")
        self.assertEqual([self.consul.status(self.kv), bearer.status(self.kv), in_query], [200] * 3)

    def test_the_exact_rule_or_else_the_longest_prefix_decides(self) -> None:
        top = f"{self.name}/"
        for key in ("open", "own/a", "own/hidden/a", "own/hidden/shown"):
            self.consul.put(f"{self.kv}/{key}", b"v")
        rules = rule("key_prefix", top, "read") + rule("key_prefix", f"{top}own/", "write")
        rules += rule("key_prefix", f"{top}own/hidden/", "deny") + rule("key", f"{top}own/hidden/shown", "read")
        user = self.holding(self.token_for(rules))
        visible = [top + key for key in ("open", "own/a", "own/hidden/shown")]
        self.assertEqual(user.get("/v1/kv/?keys"), visible)
        self.assertEqual([it["KV"]["Key"] for it in user.put("/v1/txn", [step("get-tree", "")])["Results"]], visible)
        for method, key, status in (
            ("GET", "own/hidden/a", 403),
            ("GET", "own/hidden/missing", 403),
            ("PUT", "open", 403),
            ("PUT", "own/b", 200),
            ("DELETE", "own/?recurse", 403),
            ("DELETE", "own/b?recurse", 200),
        ):
            with self.subTest(method=method, key=key):
                self.assertEqual(user.request(method, f"{self.kv}/{key}").status, status)
        both = [step("set", f"{top}own/c"), step("set", f"{top}open")]
        self.assertEqual(user.request("PUT", "/v1/txn", both).status, 403)
        self.assertEqual(user.status(f"{self.kv}/own/c"), 404)

    def test_a_watcher_whose_rule_is_taken_away_sees_no_more(self) -> None:
        self.consul.put(self.kv, b"old")
        token = self.token_for(rule("key", self.name, "read"))
        (policy,) = self.cluster.request("GET", "/v1/acl/token/self", token=token).json["Policies"]
        index = self.holding(token).get(self.kv)[0]["ModifyIndex"]
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(self.holding(token).request, "GET", f"{self.kv}?index={index}&wait=60s")
            self.assertEqual(self.consul.get(f"{self.kv}?index={index}&wait=300ms")[0]["ModifyIndex"], index)
            self.post(f"/v1/acl/policy/{policy}", {"Name": policy, "Rules": rule("key", self.name, "deny")})
            self.consul.put(self.kv, b"new")
            self.assertEqual(waiting.result(30).status, 403)

    def test_consul_lock_needs_its_keys_and_a_session(self) -> None:
        def lock(rules: str) -> subprocess.CompletedProcess[str]:
            env = {"CONSUL_HTTP_ADDR": self.cluster.consul, "CONSUL_HTTP_TOKEN": self.token_for(rules)}
            command = [binary("consul"), "lock", self.name, "echo held"]
            return subprocess.run(command, env=env, text=True, capture_output=True, timeout=60, check=False)

        keys = rule("key_prefix", f"{self.name}/", "write")
        self.assertIn("session:write", lock(keys).stderr)
        self.assertEqual(lock(keys + rule("session_prefix", "", "write")).stdout, "held\n")

    def test_a_session_ends_when_its_services_check_turns_critical(self) -> None:
        check = f"service:{self.announce(7001, Check={'TTL': '10m', 'Status': 'passing'})}"
        session = self.session(Checks=["serfHealth", check], Behavior="delete")
        self.assertIs(self.consul.put(f"{self.kv}?acquire={session}"), True)
        self.consul.put(f"/v1/agent/check/fail/{check}")
        until(lambda: self.consul.status(self.kv) == 404, "the lock's key to go with the session")
        self.assertEqual(self.consul.get(f"/v1/session/info/{session}"), [])

    def test_a_template_reads_a_key_once_a_policy_is_bound_to_its_job(self) -> None:
        self.consul.put(f"{self.kv}/a", b"1")
        self.post(f"/v1/var/nomad/jobs/{self.name}", {"Items": {"value": "variable"}})
        text = '{{ key "ID/a" }} {{ keyOrDefault "ID/b" "none" }} {{ key "nomad/jobs/ID" }}'.replace("ID", self.name)
        alloc_id = self.start(task(IDLE, Templates=[template(text)]), reaching="pending")
        until(lambda: "Permission denied" in json.dumps(self.get(f"/v1/allocation/{alloc_id}")), "the denial")
        self.bind(rule("key_prefix", f"{self.name}/", "read"))
        self.rendered(alloc_id, "1 none variable")

    def test_a_task_with_a_consul_block_gets_a_token_with_its_jobs_rights(self) -> None:
        self.bind(rule("key_prefix", f"{self.name}/", "write"))
        reply = self.register(job(self.job_id, group(task(f"echo $CONSUL_HTTP_TOKEN; {IDLE}", Consul={}))))
        self.assertNotIn("Consul", reply["Warnings"])
        own = self.holding(self.output(self.reach("running")[0]["ID"]).strip())
        self.assertEqual([own.request("PUT", path).status for path in (f"{self.kv}/a", "/v1/kv/other")], [200, 403])

    @unittest.skipUnless(os.environ.get("DOCKER_HOST"), "run under lab/with-docker")
    def test_a_container_reaches_the_port_by_consuls_name(self) -> None:
        self.consul.put(self.kv, b"from the store\n")
        url = f"{self.cluster.consul}{self.kv}?raw&token={self.token_for(rule('key', self.name, 'read'))}"
        script = f'wget -qO- "{url}"; sleep 600'.replace("127.0.0.1", "consul.service.consul")
        config = {"image": "busybox:1", "command": "sh", "args": ["-c", script]}
        self.assertEqual(self.output(self.start(task(Driver="docker", Config=config))), "from the store\n")

    def test_steppe_kv_moves_bytes_and_flags_and_checks_indexes(self) -> None:
        key, value = f"{self.name}/ü ?#;%", bytes(range(256))
        self.steppe_kv("put", f"-flags={2**64 - 1}", key, "-", stdin=value)
        self.assertIn(b"is not at index 0", self.steppe_kv("put", "-cas", "-modify-index=0", key, "b", code=1))
        exported = self.steppe_kv("export", self.name)
        self.assertEqual([(it["key"], it["flags"]) for it in json.loads(exported)], [(key, 2**64 - 1)])
        self.steppe_kv("delete", "-recurse", self.name)
        self.assertIn(b"no key exists", self.steppe_kv("get", key, code=1))
        self.steppe_kv("import", "-", stdin=exported)
        self.assertEqual(self.steppe_kv("get", key), value + b"\n")
        self.assertIn(b"key:read", self.steppe_kv("get", key, code=1, token=self.token_for(may("read-job"))))

    def test_services_are_read_and_written_only_as_policies_say_but_dns_answers_everyone(self) -> None:
        db, other = self.granted('service "db" { policy = "write" }'), self.granted('service "x" { policy = "write" }')
        reader, stranger = self.granted(may("read-job")), self.granted(may("read-job", namespace="team"))
        nobody = self.holding("")
        on_nas = {"Node": "nas", "Address": "127.0.2.1", "Service": {"Service": "db"}}
        db.put("/v1/agent/service/register", {"Name": "db", "Check": {"TTL": "1h", "Status": "passing"}})
        db.put("/v1/catalog/register", on_nas)
        for route, body in (
            ("agent/service/register", {"Name": "db", "ID": "second"}),
            ("agent/service/register", {"Name": "x", "ID": "db"}),
            ("agent/service/register", {"Name": "x", "Check": {"CheckID": "service:db", "TTL": "1h"}}),
            ("agent/service/deregister/db", None),
            ("agent/service/maintenance/db?enable=true", None),
            ("agent/check/register", {"Name": "whole-node", "TTL": "1h"}),
            ("agent/check/deregister/service:db", None),
            ("agent/check/fail/service:db", None),
            ("agent/maintenance?enable=true", None),
            ("catalog/register", on_nas),
            ("catalog/register", {**on_nas, "Address": "127.0.2.9", "Service": {"Service": "x"}}),
            ("catalog/deregister", {"Node": "nas"}),
            ("catalog/deregister", {"Node": "nas", "ServiceID": "db"}),
        ):
            with self.subTest(route=route, body=body):
                statuses = [api.request("PUT", f"/v1/{route}", body).status for api in (nobody, reader, other)]
                self.assertEqual(statuses, [403] * 3)
        reads = ("catalog/services", "catalog/service/db", "health/service/db", "health/checks/db", "health/state/any")
        for route in (*reads, "agent/services", "agent/checks"):
            with self.subTest(route):
                seen = [bool(api.get(f"/v1/{route}")) for api in (db, reader, nobody, other, stranger)]
                self.assertEqual(seen, [True, True, False, False, False])
        self.assertEqual((db.get("/v1/catalog/nodes"), db.get("/v1/catalog/node/nas")), ([], None))
        nodes = self.granted('node { policy = "read" }').get("/v1/catalog/nodes")
        self.assertEqual(ids(nodes, "Node"), {"nas", "node-1"})
        self.assertEqual(self.dig("db.service.consul").data("A"), ["127.0.0.1", "127.0.2.1"])

    def granted(self, rules: str) -> Api:
        return self.holding(self.token_for(rules))

    def bind(self, rules: str) -> None:
        name, binding = unique("policy"), {"Namespace": "default", "JobID": self.job_id}
        self.post(f"/v1/acl/policy/{name}", {"Name": name, "Rules": rules, "JobACL": binding})
