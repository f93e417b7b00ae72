"""Secrets beyond what the peer offers: with no Vault, changing under a service, and in a Vault that Steppe set up."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

from cluster import Steppe, free_port, until
from stack import Api, Vault, binary, free_pair, running, template
from support import IDLE, MILLISECOND, SECOND, ClusterTest, Json, group, job, ports, rollout, task, unique
from test_vault import POLICY, field, vault_task

# It serves the password that it started with, and never starts with a broken one.
SERVER = (
    "grep -q broken secrets/password && exec sleep 600; cp secrets/password local/index.html; "
    "exec python3 -m http.server --bind 127.0.0.1 --directory local $NOMAD_PORT_http 2>/dev/null"
)


class SecretsTest(ClusterTest):
    cluster: ClassVar[Steppe]

    def render(self, text: str) -> str:
        return self.output(self.finish(vault_task("cat local/out", f"{text}\n"))).removesuffix("\n")

    def says(self, alloc_id: str, words: str) -> bool:
        return any(words in event["DisplayMessage"] for event in self.task_state(alloc_id).get("Events") or [])

    def assert_never_shown(self, spec: Json, *secrets: str) -> None:
        """Looks in the logs, the stored state, events, explanations, a plan and the metrics."""
        paths = [self.job_path, f"{self.job_path}/allocations", f"{self.job_path}/evaluations", "/v1/metrics"]
        paths += [f"/v1/steppe/job/{self.job_id}/explain", *(f"/v1/allocation/{it['ID']}" for it in self.allocs())]
        shown = {path: json.dumps(self.get(path)).encode() for path in paths}
        shown["plan"] = json.dumps(self.plan({**spec, "Meta": {"changed": "yes"}})).encode()
        files = [*self.cluster.home.glob("*.log"), *self.cluster.home.glob("data/*/*.db*")]
        self.assertGreater(len(files), 2)
        shown |= {str(file): file.read_bytes() for file in files}
        for secret in secrets:
            self.assertEqual([place for place, content in shown.items() if secret.encode() in content], [])


class WithoutVault(SecretsTest):
    """The key-value cases of test_vault.py, with ACLs on. Only a task that names the cluster "tls" has a Vault."""

    cert: ClassVar[str]
    key: ClassVar[str]
    port: ClassVar[int]

    @classmethod
    def setUpClass(cls) -> None:
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cert, cls.key, cls.port = str(home / "cert.pem"), str(home / "key.pem"), free_pair()
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=vault.test"
        options = ["-addext", "subjectAltName=DNS:vault.test", "-out", cls.cert, "-keyout", cls.key]
        subprocess.run([*make.split(), *options], check=True, capture_output=True)
        cluster = Steppe(acl=True)
        cluster.flags = ("--log-level", "debug", "--oidc-issuer", cluster.address)
        cluster.flags += ("--vault-cluster", f"tls=https://localhost:{cls.port}", "--vault-ca-cert", cls.cert)
        cluster.flags += ("--vault-client-cert", cls.cert, "--vault-client-key", cls.key)
        cluster.flags += ("--vault-tls-server-name", "vault.test")
        cls.cluster = cls.enterClassContext(cluster)

    def setUp(self) -> None:
        super().setUp()
        rules = "".join(
            f'path "vault/{store}/app/*" {{ capabilities = ["read", "list"] }}\n' for store in ("secret", "legacy")
        )
        policy = {"Rules": f'namespace "default" {{\nvariables {{\n{rules}}}\n}}', "Name": self.job_id}
        self.post(f"/v1/acl/policy/{self.job_id}", {**policy, "JobACL": {"Namespace": "default", "JobID": self.job_id}})

    def put(self, path: str, password: str) -> Json:
        return self.cluster.call("PUT", f"/v1/var/vault/{quote(path)}", {"Items": {"password": password}})

    def test_templates_read_both_versions_of_the_kv_store(self) -> None:
        self.put("legacy/app/db", "herring")
        version = self.put("secret/app/db", "swordfish")["ModifyIndex"]
        self.put("secret/app/*.example.com", "star")
        parts = [field("legacy/app/db", "password"), field("secret/data/app/db"), field("secret/app/db")]
        parts += [field("secret/app/db", "metadata.version"), field("secret/data/app/*.example.com")]
        self.assertEqual(self.render(" ".join(parts)), f"herring swordfish swordfish {version} star")

    def test_templates_list_secrets(self) -> None:
        for name in ("b", "a", "deep/c"):
            self.put(f"legacy/app/list/{name}", name)
            self.put(f"secret/app/list/{name}", name)
        paths = ("legacy/app/list", "secret/metadata/app/list", "secret/app/list")
        text = "|".join('{{ range secrets "' + path + '" }}{{ . }},{{ end }}' for path in paths)
        self.assertEqual(self.render(text), "a,b,deep/,|a,b,deep/,|a,b,deep/,")

    def test_a_missing_secret_holds_the_task_back_and_is_named(self) -> None:
        alloc_id = self.start(vault_task(f"cat local/out; {IDLE}", field("secret/app/late") + "\n"), reaching="pending")
        until(lambda: self.says(alloc_id, "vault/secret/app/late"), "an event that names the variable")
        self.assertFalse(self.task_events(alloc_id, "Started"))
        self.put("secret/app/late", "at last")
        self.reach("running")
        self.assertEqual(self.output(alloc_id), "at last\n")

    def test_a_secret_outside_the_policy_is_named_and_never_given(self) -> None:
        self.put("secret/billing/db", "marlin")
        alloc_id = self.start(vault_task(text=field("secret/data/billing/db")), reaching="pending")
        until(lambda: self.says(alloc_id, "billing/db"), "an event that names the secret")
        self.assertFalse(self.task_events(alloc_id, "Started"))
        self.assertNotIn("marlin", self.read(alloc_id, "main/local/out"))

    def test_validation_says_what_will_be_read_and_what_needs_a_real_vault(self) -> None:
        text = field("secret/data/app/db") + field("secret/data/billing/db") + field("secret/app/db?version=1")
        spec = job(self.job_id, group(vault_task(text=text, Policies=["old"])))
        result = self.post("/v1/validate/job", {"Job": spec})
        self.assertIn('"vault/secret/app/db", which the task may read', result["Warnings"])
        self.assertIn('"vault/secret/billing/db", which the task may not read', result["Warnings"])
        self.assertIn("its role in Vault decides", result["Warnings"])
        self.assertIn('"secret/app/db?version=1" needs a real Vault', result["Error"])
        self.assert_refused(self.try_register(spec), "needs a real Vault")

    # Changing a secret

    def serve(self, password: str) -> Json:
        """Three replicas, each of which is out of the catalogue for a second before it is stopped."""
        self.put(f"secret/app/{self.job_id}", password)
        check = {"Type": "http", "Path": "/index.html", "Interval": SECOND, "Timeout": 5 * SECOND}
        secret = template(field(f"secret/data/app/{self.job_id}"), "secrets/password")
        replicas = group(
            task(SERVER, Vault={"Role": "web"}, Templates=[secret], KillTimeout=SECOND),
            count=3,
            Networks=ports("http"),
            Services=[{"Name": self.job_id, "PortLabel": "http", "Provider": "nomad", "Checks": [check]}],
            ShutdownDelay=SECOND,
            Update=rollout(HealthCheck="checks", MinHealthyTime=500 * MILLISECOND, HealthyDeadline=8 * SECOND),
        )
        spec = job(self.job_id, replicas)
        self.register(spec)
        self.deployment(0, "successful")
        until(lambda: self.served() == [password] * 3, "three replicas")
        return spec

    def replicas(self) -> list[Api]:
        passing = [it for it in self.get(f"/v1/service/{self.job_id}") if it["Health"] == "passing"]
        return [Api(f"http://127.0.0.1:{instance['Port']}", {}) for instance in passing]

    def served(self) -> list[str]:
        return sorted(replica.request("GET", "/index.html").text for replica in self.replicas())

    @contextmanager
    def client(self) -> Iterator[None]:
        """Calls every replica that the catalogue offers, with no second try. It must never find fewer than two."""
        rounds: list[list[int]] = []
        done = threading.Event()

        def call() -> None:
            while not done.wait(0.05):
                rounds.append([replica.status("/index.html") for replica in self.replicas()])

        thread = threading.Thread(target=call)
        thread.start()
        try:
            yield
            self.assertTrue(thread.is_alive())
        finally:
            done.set()
            thread.join()
        self.assertEqual([statuses for statuses in rounds if len(statuses) < 2 or set(statuses) != {200}], [])
        self.assertIn([200, 200], rounds)

    def restarts(self) -> list[int]:
        return sorted(self.task_state(alloc["ID"])["Restarts"] for alloc in self.placed())

    def test_a_bad_secret_stops_at_one_of_three_replicas_a_good_one_reaches_all_and_no_request_fails(self) -> None:
        old, new = unique("old"), unique("new")
        spec = self.serve(old)

        def halted() -> int:
            return sum(self.says(alloc["ID"], "Not restarting, since allocation") for alloc in self.placed())

        def problems() -> list[str]:
            return [it["Kind"] for it in self.get(f"/v1/steppe/job/{self.job_id}/explain")["Problems"]]

        with self.client():
            self.put(f"secret/app/{self.job_id}", "broken")
            until(lambda: halted() == 2, "the other two to halt", 60)
            self.assertEqual((self.restarts(), self.served()), ([0, 0, 1], [old] * 2))
            self.assertIn("restart-halted", problems())
            self.put(f"secret/app/{self.job_id}", new)
            until(lambda: self.served() == [new] * 3, "the new secret everywhere", 90)
        self.assertEqual(self.restarts(), [1, 1, 2])
        self.assertNotIn("restart-halted", problems())
        self.assert_never_shown(spec, old, new)

    def test_a_task_waits_for_a_sealed_vault_and_then_logs_in_over_mutual_tls(self) -> None:
        """This Vault wants a client certificate, has another name, starts sealed, and finds the keys by itself."""
        plain = free_port()
        secure = {"address": f"127.0.0.1:{self.port}", "tls_cert_file": self.cert, "tls_key_file": self.key}
        secure |= {"tls_client_ca_file": self.cert, "tls_require_and_verify_client_cert": "true"}
        listeners = [{"tcp": secure}, {"tcp": {"address": f"127.0.0.1:{plain}", "tls_disable": "true"}}]
        config = Path(self.cert).with_name("vault.json")
        config.write_text(json.dumps({"listener": listeners, "storage": {"inmem": {}}, "disable_mlock": True}))
        self.enterContext(running(binary("vault"), "server", "-config", str(config)))
        alloc_id = self.start(vault_task(f"echo $VAULT_TOKEN; {IDLE}", Cluster="tls"), reaching="pending")
        until(lambda: self.says(alloc_id, "is sealed"), "an event that says so")

        vault = Api(f"http://127.0.0.1:{plain}", {})
        made = vault.put("/v1/sys/init", {"secret_shares": 1, "secret_threshold": 1})
        vault.put("/v1/sys/unseal", {"key": made["keys"][0]})
        vault.headers["X-Vault-Token"] = made["root_token"]
        WithVault.set_up(self.cluster, vault, "-apply").check_returncode()
        self.assertEqual(vault.get("/v1/auth/jwt-nomad/config")["data"]["oidc_discovery_url"], self.cluster.address)
        self.reach("running")
        holder = Api(vault.address, {"X-Vault-Token": self.output(alloc_id).strip()})
        self.assertEqual(holder.status("/v1/auth/token/lookup-self"), 200)


class WithVault(SecretsTest):
    """A real Vault, prepared by `steppe vault setup` alone."""

    vault: ClassVar[Vault]

    @classmethod
    def setUpClass(cls) -> None:
        cls.vault = cls.enterClassContext(Vault())
        flags = ("--vault-address", cls.vault.address, "--vault-poll-interval", "1s", "--log-level", "debug")
        cls.cluster = cls.enterClassContext(Steppe(flags=flags))
        cls.set_up(cls.cluster, cls.vault, "-apply").check_returncode()

    @staticmethod
    def set_up(cluster: Steppe, vault: Api, options: str) -> subprocess.CompletedProcess[str]:
        env = {**os.environ, "VAULT_ADDR": vault.address, "VAULT_TOKEN": vault.headers["X-Vault-Token"]}
        env["PATH"] += os.pathsep + str(Path(binary("vault")).parent)
        script = f'set -o pipefail; "$0" vault setup -address "$1" {options}'
        command = ["bash", "-c", script, str(cluster.launcher), cluster.address]
        return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, text=True, capture_output=True, check=False)

    def put(self, path: str, password: str) -> None:
        self.vault.put(f"/v1/secret/data/{path}", {"data": {"password": password}})

    def test_a_job_reads_its_own_secrets_and_never_those_of_its_namesake(self) -> None:
        self.post("/v1/namespace/other", {"Name": "other"})
        holders = {}
        for namespace in ("default", "other"):
            self.put(f"{namespace}/{self.job_id}/db", namespace)
            path = f"{self.job_path}/allocations?namespace={namespace}"
            self.register(job(self.job_id, group(vault_task(f"echo $VAULT_TOKEN; {IDLE}")), Namespace=namespace))
            (alloc,) = until(lambda path=path: self.get(path), "an allocation")
            holders[namespace] = self.vault.holding(self.output(alloc["ID"]).strip())
        reads = [[it.status(f"/v1/secret/data/{at}/{self.job_id}/db") for at in holders] for it in holders.values()]
        self.assertEqual(reads, [[200, 403], [403, 200]])

    def test_the_script_makes_what_apply_makes_and_apply_replaces_nothing_unasked(self) -> None:
        self.assertIn("Add -yes", self.set_up(self.cluster, self.vault, "-apply").stderr)
        done = self.set_up(self.cluster, self.vault, "-role scripted | sh")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.put(f"default/{self.job_id}", "scripted")
        reader = vault_task("cat local/out", field(f"secret/default/{self.job_id}") + "\n", Role="scripted")
        self.assertEqual(self.output(self.finish(reader)), "scripted\n")

    def test_a_changed_secret_is_noticed_and_a_crash_of_the_cluster_costs_no_restart(self) -> None:
        path, old, new = f"default/{self.job_id}/db", unique("old"), unique("new")
        self.put(path, old)
        script = f"echo $VAULT_TOKEN $(cat local/out); {IDLE}"
        spec = job(self.job_id, group(vault_task(script, field(f"secret/{path}"))))
        self.register(spec)
        alloc_id = self.reach("running")[0]["ID"]
        token = self.output(alloc_id).split()[0]
        self.cluster.crash_and_restart()
        self.put(path, new)
        self.assertEqual(self.output(alloc_id, new), f"{token} {old}\n{token} {new}\n")
        self.assert_never_shown(spec, old, new, token)

    def test_a_certificate_is_issued_again_and_a_leased_token_renewed_before_they_end(self) -> None:
        self.vault.put("/v1/sys/mounts/pki", {"type": "pki"})
        self.vault.put("/v1/pki/root/generate/internal", {"common_name": "test", "ttl": "48h"})
        self.vault.put("/v1/pki/roles/web", {"allow_any_name": True, "key_type": "ec", "key_bits": 256})
        policy = POLICY + 'path "auth/token/create" { capabilities = ["update"] }'
        self.vault.put("/v1/sys/policy/issuer", {"policy": policy})
        role = {"role_type": "jwt", "bound_audiences": ["vault.io"], "user_claim": "sub", "policies": ["issuer"]}
        self.vault.put("/v1/auth/jwt-nomad/role/issuer", role)
        issue = '{{ with pkiCert "pki/issue/web" "common_name=app.test" "ttl=9s" }}{{ .Cert }}{{ .Key }}{{ end }}'
        child = '{{ with secret "auth/token/create" "ttl=4s" }}{{ .Auth.ClientToken }}{{ end }}'
        script = f"echo $(cat local/child) $(openssl x509 -in secrets/both -noout -serial -checkend 0); {IDLE}"
        files = [template(issue, "secrets/both"), template(child, "local/child")]
        alloc_id = self.start({**vault_task(script, Role="issuer"), "Templates": files})
        first, second = until(lambda: (lines := self.output(alloc_id).splitlines())[1:] and lines[:2], "a restart")
        self.assertEqual(first.split()[0], second.split()[0])
        self.assertNotEqual(first.split()[1], second.split()[1])
        self.assertIn("will not expire", second)
        self.assertEqual(self.vault.holding(second.split()[0]).status("/v1/auth/token/lookup-self"), 200)
