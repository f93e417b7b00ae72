"""`steppe import`, from a real Nomad, Consul and Vault with ACLs on. The tests share one import, and run in order."""

from __future__ import annotations

import json
import os
import ssl
import subprocess
import threading
import unittest
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

from cluster import JOURNALS, Cluster, free_port, until
from stack import ON_PEER, Api, Vault, template
from support import IDLE, Json, group, hcl, job, rule, task
from test_beside_consul import TOKEN, PeerWithGuardedConsul

NOWHERE = [rule("${node.unique.name}", "=", "nowhere")]
SECRETS = ["swordfish", "marlin", "herring", "oidc-hush", "var-hush", "key-hush", "csi-hush"]
READER = 'namespace "shop" { policy = "read" }'
ANONYMOUS = 'node { policy = "read" }'
WIDE = 'namespace "shop" {\n variables {\n path "*" { capabilities = ["read"] }\n }\n}'
VAULT_POLICY = """
path "secret/data/app/*" { capabilities = ["read"] }
path "secret/data/app/root" { capabilities = ["deny"] }
path "secret/metadata/app/+/" { capabilities = ["list"] }
path "legacy/*" { policy = "read" }
"""
READS = """{{ with secret "secret/data/app/db.main" }}{{ .Data.data.password }} {{ .Data.data.port }}{{ end }}
{{ with secret (printf "%s/%s" (env "NOMAD_META_store") (env "NOMAD_JOB_NAME")) }}{{ .Data.password }}{{ end }}
{{ range secrets "secret/metadata/app/users" -}}
{{ with secret (print "secret/data/app/users/" .) }}{{ .Data.data.name }}{{ end }}{{ end }}
{{ key "shop/colour" }}{{ range ls "shop/sizes" }} {{ .Key }}{{ end }}
"""


class OldStack(PeerWithGuardedConsul):
    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self.acl, self.vault = True, vault
        self.server = {"job_gc_threshold": "100h"}

    def agent(self, name: str, http: int, rpc: int, role: dict[str, Any]) -> None:
        if "server" in role:
            role["vault"] = {"enabled": True, "address": self.vault.address, "token": self.vault.root_token}
            role["acl"] = {"enabled": True, "token_min_expiration_ttl": "1s", "token_max_expiration_ttl": "1000h"}
        super().agent(name, http, rpc, role)


class Relay(ThreadingHTTPServer):
    """Nomad behind mutual TLS, at an address that its certificate lacks. It passes on GET alone, and imposes pages."""

    def __init__(self, nomad: OldStack) -> None:
        self.other_methods: list[str] = []
        relay = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                path = self.path + "&per_page=2" * self.path.startswith(("/v1/jobs?namespace=*", "/v1/vars?"))
                reply = nomad.request("GET", path, token=self.headers.get("X-Nomad-Token", ""))
                self.send_response(reply.status)
                self.send_header("X-Nomad-NextToken", reply.headers.get("X-Nomad-NextToken", ""))
                self.send_header("Content-Length", str(len(body := reply.text.encode())))
                self.end_headers()
                self.wfile.write(body)

            def log_error(self, *_: Any) -> None:
                relay.other_methods.append(self.requestline)

            def log_message(self, *_: Any) -> None:
                pass

        super().__init__(("127.0.0.2", 0), Handler)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=nomad.home / "consul-agent-ca.pem")
        tls.verify_mode, tls.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_DEFAULT
        tls.load_cert_chain(nomad.home / "dc1-server-consul-0.pem", nomad.home / "dc1-server-consul-0-key.pem")
        self.socket = tls.wrap_socket(self.socket, server_side=True)

    def handle_error(self, *_: Any) -> None:
        """The command ends without closing its connections."""


@unittest.skipIf(ON_PEER, "about Steppe's own command")
class ImportTest(unittest.TestCase):
    nomad: ClassVar[OldStack]
    vault: ClassVar[Vault]
    consul: ClassVar[Api]
    steppe: ClassVar[Cluster]
    steppe_consul: ClassVar[Api]
    relay: ClassVar[Relay]
    tokens: ClassVar[dict[str, Json]]
    first: ClassVar[Json]

    @classmethod
    def setUpClass(cls) -> None:
        cls.vault = cls.enterClassContext(Vault())
        cls.nomad = OldStack(cls.vault)
        cls.enterClassContext(cls.nomad)
        cls.consul = Api(cls.nomad.consul, {"X-Consul-Token": TOKEN})
        cls.relay = cls.enterClassContext(Relay(cls.nomad))
        threading.Thread(target=cls.relay.serve_forever, daemon=True).start()
        cls.addClassCleanup(cls.relay.shutdown)
        cls.fill_vault_and_consul()
        cls.fill_acls()
        cls.fill_volumes()
        cls.fill_jobs()
        port = free_port()
        steppe = JOURNALS[os.environ.get("JOURNAL") or "embedded"](1, True, ("--consul-port", str(port)))
        cls.steppe = cls.enterClassContext(steppe)
        cls.steppe_consul = Api(f"http://127.0.0.1:{port}", {"X-Consul-Token": steppe.token})

    @classmethod
    def fill_vault_and_consul(cls) -> None:
        cls.vault.put("/v1/sys/policy/app", {"policy": VAULT_POLICY})
        cls.vault.put("/v1/sys/mounts/legacy", {"type": "kv"})
        cls.vault.put("/v1/sys/mounts/pki", {"type": "pki"})
        cls.vault.put("/v1/legacy/reader", {"password": "herring"})
        cls.vault.put("/v1/secret/data/app/db.main", {"data": {"password": "swordfish", "port": 5432}})
        cls.vault.put("/v1/secret/data/app/users/ann", {"data": {"name": "Ann"}})
        for path in ("app/root", "app/unread", "billing"):
            cls.vault.put(f"/v1/secret/data/{path}", {"data": {"password": "marlin"}})
        cls.consul.put("/v1/kv/shop/colour?flags=18446744073709551615", b"red")
        cls.consul.put("/v1/kv/shop/sizes/", b"")
        cls.consul.put("/v1/kv/shop/sizes/large", b"key-hush")
        cls.consul.put("/v1/kv/odd%20%3F%25/%C3%A9", b"\x00\xff")
        cls.consul.put(f"/v1/kv/leader?acquire={cls.consul.put('/v1/session/create', {})['ID']}", b"me")
        cls.consul.call(
            "POST", "/v1/connect/intentions", {"SourceName": "*", "DestinationName": "db", "Action": "deny"}
        )
        cls.consul.put("/v1/catalog/register", {"Node": "rds", "Address": "10.0.0.5", "Service": {"Service": "db"}})
        check = {"TTL": "1h", "Status": "passing"}
        cls.consul.put("/v1/agent/service/register", {"Name": "mail", "Port": 25, "Tags": ["old"], "Check": check})

    @classmethod
    def fill_acls(cls) -> None:
        post = cls.nomad.post
        post("/v1/namespace/shop", {"Name": "shop", "Description": "The shop", "Meta": {"team": "a"}})
        post("/v1/node/pools", {"Name": "gpu", "Description": "Cards"})
        for name, rules in (("reader", READER), ("gone", READER), ("wide", WIDE), ("anonymous", ANONYMOUS)):
            post(f"/v1/acl/policy/{name}", {"Name": name, "Rules": rules})
        role = post("/v1/acl/role", {"Name": "readers", "Policies": [{"Name": "reader"}, {"Name": "gone"}]})
        deleted = post("/v1/acl/role", {"Name": "deleted", "Policies": [{"Name": "reader"}]})["ID"]
        cls.nomad.call("DELETE", "/v1/acl/policy/gone")
        config = {"OIDCDiscoveryURL": "https://127.0.0.1:1", "OIDCClientID": "id", "OIDCClientSecret": "oidc-hush"}
        config |= {"AllowedRedirectURIs": ["http://localhost:4649/oidc/callback"], "ClockSkewLeeway": "5s"}
        method = {"Name": "sso", "Type": "OIDC", "TokenLocality": "local", "MaxTokenTTL": "1h", "Config": config}
        post("/v1/acl/auth-method", method)
        post("/v1/acl/binding-rule", {"AuthMethod": "sso", "BindType": "role", "BindName": "readers"})
        wanted: dict[str, Json] = {
            "expired": {"Policies": ["reader"], "ExpirationTTL": "2s"},
            "ci": {"Policies": ["reader"], "Global": True},
            "by-role": {"Roles": [{"ID": role["ID"]}, {"ID": deleted}], "ExpirationTTL": "720h"},
            "revoked": {"Policies": ["reader"]},
        }
        cls.tokens = {
            name: post("/v1/acl/token", {"Name": name, "Type": "client", **it}) for name, it in wanted.items()
        }

        cls.nomad.call("DELETE", f"/v1/acl/role/{deleted}")

    @classmethod
    def fill_volumes(cls) -> None:
        script = str(Path(__file__).with_name("csi_plugin.py"))
        command = {"command": "/usr/bin/python3", "args": ["-I", script, str(cls.nomad.home / "store"), "node-1"]}
        plugin = task(Config=command, CSIPluginConfig={"ID": "disks", "Type": "monolith"})
        cls.nomad.post("/v1/jobs", {"Job": job("disks", group(plugin))})
        volume = {"ID": "data", "Name": "data", "PluginID": "disks", "Secrets": {"key": "csi-hush"}}
        volume |= {"RequestedCapabilities": [{"AccessMode": "single-node-writer", "AttachmentMode": "file-system"}]}
        volume |= {"MountOptions": {"FSType": "ext4", "MountFlags": ["noatime"]}}
        route = "/v1/volume/csi/data/create?namespace=shop"
        until(lambda: cls.nomad.request("PUT", route, {"Volumes": [volume]}).status == 200, "a volume", 60, every=0.5)

    @classmethod
    def fill_jobs(cls) -> None:
        def submit(spec: Json) -> None:
            cls.nomad.post("/v1/jobs", {"Job": spec})

        def reading(job_id: str, text: str) -> Json:
            reader = task(IDLE, Vault={"Policies": ["app"]}, Templates=[template(text)])
            return job(job_id, group(reader, count=0), Namespace="shop", Meta={"store": "legacy"})

        text = hcl("web").replace('min_healthy_time = "200ms"', "max_parallel = 0")
        done = cls.nomad.cli("job", "run", "-detach", "-", stdin=text)
        assert done.returncode == 0, done.stderr
        cls.nomad.post("/v1/job/web/scale", {"Count": 2, "Target": {"Group": "web"}})
        submit(job("once", group(task("true")), kind="batch"))
        submit(job("tick", group(task("true")), kind="batch", Periodic={"Spec": "0 0 1 1 *", "SpecType": "cron"}))
        cls.nomad.post("/v1/job/tick/periodic/force")
        submit(job("everywhere", kind="system", NodePool="gpu"))
        submit(job("machine", group(task(Driver="qemu", Config={"image_path": "a"})), Constraints=NOWHERE))
        submit(reading("reader", READS))
        paths = ("secret/data/app/root", "secret/data/billing", "secret/data/app/absent", "pki/cert/ca")
        submit(reading("greedy", "".join(f'{{{{ secret "{path}" }}}}' for path in paths)))
        for path in ("a", "b", "c", "nomad/jobs/reader"):
            cls.nomad.call("PUT", f"/v1/var/{path}?namespace=shop", {"Items": {"password": "var-hush"}})
        until(lambda: cls.nomad.get("/v1/job/once")["Status"] == "dead", "the batch job to end")
        config = {"SchedulerAlgorithm": "spread", "MemoryOversubscriptionEnabled": True, "RejectJobRegistration": True}
        cls.nomad.post("/v1/operator/scheduler/configuration", config)
        secret = cls.tokens["expired"]["SecretID"]
        until(lambda: cls.nomad.request("GET", "/v1/jobs?namespace=shop", token=secret).status != 200, "its expiry")

    def command(self, *flags: str, **env: str) -> subprocess.CompletedProcess[str]:
        ca, cert, key = (
            str(self.nomad.home / f"{it}.pem") for it in ("consul-agent-ca", "dc1-cli-consul-0", "dc1-cli-consul-0-key")
        )
        words = ["-from", f"127.0.0.2:{self.relay.server_port}", "-from-tls-server-name", "server.dc1.consul"]
        words += ["-from-ca-cert", ca, "-from-client-cert", cert, "-from-client-key", key]
        words += ["-consul", f"https://127.0.0.1:{self.nomad.https_port}", "-vault", self.vault.address]
        given = {"STEPPE_ADDR": self.steppe.address, "STEPPE_TOKEN": self.steppe.token, "NOMAD_NAMESPACE": "default"}
        given |= {"STEPPE_IMPORT_TOKEN": self.nomad.token, "VAULT_TOKEN": self.vault.root_token}
        given |= {"CONSUL_HTTP_TOKEN": TOKEN, "CONSUL_CACERT": ca, "CONSUL_CLIENT_CERT": cert, "CONSUL_CLIENT_KEY": key}
        launcher = os.path.join(os.environ.get("STEPPE_HOME", "."), "steppe")
        done = subprocess.run(
            [launcher, "import", *words, *flags],
            env=os.environ | given | env,
            text=True,
            capture_output=True,
            timeout=90,
            check=False,
        )
        tokens = [self.nomad.token, self.steppe.token, TOKEN, self.vault.root_token]
        for secret in [*SECRETS, *tokens, *(token["SecretID"] for token in self.tokens.values())]:
            self.assertNotIn(secret, done.stdout + done.stderr)
        self.assertEqual(self.relay.other_methods, [])
        return done

    def run_import(self, *flags: str, **env: str) -> Any:
        done = self.command("-json", *flags, **env)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def says(self, entries: list[Json], what: str, why: str) -> None:
        found = [it for it in entries if what in it["Object"] and why in it.get("Reason", it.get("Text"))]
        self.assertTrue(found, f"{what}: {why}\n{json.dumps(entries, indent=1)}")

    def items(self, path: str) -> Any:
        return self.steppe.get(f"/v1/var/{path}?namespace=shop")["Items"]

    def test_1_a_dry_run_changes_nothing_and_plans_what_the_import_does(self) -> None:
        done = self.command("-dry-run")
        self.assertIn('create job "reader" in shop', done.stdout)
        self.assertIn("Variables: 4 of 4", done.stdout)
        self.assertIn('job "machine"', done.stdout.split("\nLeft out\n")[1])
        plan = self.run_import("-dry-run")
        self.assertEqual(self.steppe.get("/v1/steppe/import"), [])
        self.assertEqual(len(self.steppe.get("/v1/namespaces")), 1)
        ImportTest.first = self.run_import()
        self.assertEqual(plan["Changes"], self.first["Changes"])
        self.assertCountEqual(plan["LeftOut"], self.first["LeftOut"])

    def test_2_jobs_are_stopped_with_their_source_and_counts_and_outlast_a_collection(self) -> None:
        jobs = {it["ID"]: it["Stop"] for it in self.steppe.get("/v1/jobs?namespace=*")}
        self.assertEqual(jobs, dict.fromkeys(("disks", "web", "once", "tick", "everywhere", "reader", "greedy"), True))
        self.assertEqual(self.steppe.get("/v1/job/web")["TaskGroups"][0]["Count"], 2)
        self.assertIn('job "web"', self.steppe.get("/v1/job/web/submission?version=0")["Source"])
        self.says(self.first["LeftOut"], 'children of job "tick"', "ends there")
        self.says(self.first["LeftOut"], 'job "machine"', "qemu")
        until(lambda: all(it["Status"] == "complete" for it in self.steppe.get("/v1/evaluations?namespace=*")), "evals")
        self.assertEqual(self.steppe.get("/v1/allocations?namespace=*"), [])
        self.steppe.call("PUT", "/v1/system/gc")
        self.assertEqual({it["ID"] for it in self.steppe.get("/v1/jobs?namespace=*")}, set(jobs) - {"once"})
        self.assertEqual(self.run_import()["Changes"], [{"Object": 'job "once"', "Action": "create"}])

    def test_3_settings_and_old_tokens_work(self) -> None:
        self.assertEqual(self.steppe.get("/v1/namespace/shop")["Meta"], {"team": "a"})
        self.assertEqual(self.steppe.get("/v1/node/pool/gpu")["Description"], "Cards")
        config = self.steppe.get("/v1/operator/scheduler/configuration")["SchedulerConfig"]
        self.assertEqual((config["SchedulerAlgorithm"], config["RejectJobRegistration"]), ("spread", False))
        volumes = [it.get("/v1/volume/csi/data?namespace=shop") for it in (self.nomad, self.steppe)]
        for field in ("PluginID", "ExternalID", "RequestedCapabilities", "Capacity"):
            self.assertEqual(volumes[1][field], volumes[0][field])
        self.assertEqual(volumes[1]["MountOptions"]["FSType"], "ext4")
        self.assertNotIn("noatime", str(volumes[0]), "Nomad shows mount flags after all")
        self.says(self.first["LeftOut"], "mount flags", "volume register")
        for name in ("ci", "by-role"):
            old = self.tokens[name]
            roles = [it for it in old["Roles"] or [] if it["Name"] == "readers"] or None
            self.assertEqual(self.steppe.request("GET", "/v1/jobs?namespace=shop", token=old["SecretID"]).status, 200)
            self.assertEqual(self.steppe.request("GET", "/v1/jobs", token=old["SecretID"]).status, 403)
            new = self.steppe.get(f"/v1/acl/token/{old['AccessorID']}")
            self.assertEqual((new["Global"], new["Roles"] or None), (old["Global"], roles))
            self.assertEqual((new["ExpirationTime"] or "")[:19], (old.get("ExpirationTime") or "")[:19])
        self.assertEqual(self.steppe.request("GET", "/v1/acl/tokens", token=self.nomad.token).status, 200)
        self.assertEqual(self.steppe.request("GET", "/v1/nodes", token="").status, 200)
        self.says(self.first["Notes"], "anonymous", "without a token")
        self.says(self.first["LeftOut"], self.tokens["expired"]["AccessorID"], "expired")
        self.assertEqual(self.steppe.get("/v1/acl/auth-method/sso")["Config"]["OIDCClientSecret"], "redacted")
        rules = [it.get("/v1/acl/binding-rules")[0]["ID"] for it in (self.nomad, self.steppe)]
        self.assertEqual(rules[0], rules[1])

    def test_4_consul_is_copied_but_for_locks_and_what_nomad_registered(self) -> None:
        for key in ("shop/colour", "shop/sizes/", "odd%20%3F%25/%C3%A9"):
            old, new = (api.get(f"/v1/kv/{key}")[0] for api in (self.consul, self.steppe_consul))
            self.assertEqual((new["Value"], new["Flags"]), (old["Value"], old["Flags"]))
        self.says(self.first["LeftOut"], 'key "leader"', "lock")
        self.assertEqual(self.steppe.get("/v1/steppe/intention/*/db")["Action"], "deny")
        until(lambda: self.steppe_consul.get("/v1/catalog/services") == {"db": [], "mail": ["old"]}, "the services")
        self.assertEqual(self.steppe_consul.get("/v1/health/service/mail?passing")[0]["Service"]["Port"], 25)
        self.says(self.first["Notes"], "mail", "nobody runs its checks")

    def test_5_a_task_reads_its_secrets_and_keys_and_no_other_job_may(self) -> None:
        paths = {it["Path"] for it in self.steppe.get("/v1/vars?namespace=*&prefix=vault/")}
        self.assertEqual(paths, {"vault/secret/app/db.main", "vault/legacy/reader", "vault/secret/app/users/ann"})
        for path, why in (
            ("root", "policies"),
            ("billing", "policies"),
            ("absent", "not have"),
            ("pki/", "real Vault"),
        ):
            self.says(self.first["LeftOut"], path, why)
        self.assertEqual([it["Object"] for it in self.first["Notes"] if "reach" in it["Text"]], ['ACL policy "wide"'])
        spec = self.steppe.get("/v1/job/reader?namespace=shop") | {"Stop": False}
        self.assertIn("may not read", self.steppe.post("/v1/validate/job", {"Job": spec | {"ID": "x"}})["Warnings"])
        spec["TaskGroups"][0]["Count"] = 1
        self.steppe.post("/v1/jobs", {"Job": spec})
        (alloc,) = until(lambda: self.steppe.get("/v1/job/reader/allocations?namespace=shop"), "a placement")
        out = f"/v1/client/fs/cat/{alloc['ID']}?path=main/local/out"
        until(lambda: self.steppe.request("GET", out).status == 200, "the template", 60)
        self.assertEqual(self.steppe.request("GET", out).text, "swordfish 5432\nherring\nAnn\nred large\n")

    def test_6_a_second_run_changes_nothing_even_after_a_crash(self) -> None:
        self.steppe.post("/v1/jobs", {"Job": self.steppe.get("/v1/job/tick") | {"Stop": False}})
        before = self.steppe.get("/v1/steppe/import")
        self.steppe.crash_and_restart()
        again = self.run_import()
        self.assertEqual(again["Changes"], [])
        self.assertEqual(self.steppe.get("/v1/steppe/import"), before)
        self.assertFalse(self.steppe.get("/v1/job/tick")["Stop"])
        self.assertFalse([it for it in again["LeftOut"] if "-force" in it["Reason"]])

    def test_7_what_changed_on_steppe_stays_without_force(self) -> None:
        def put(cluster: Cluster, path: str, value: str) -> None:
            cluster.call("PUT", f"/v1/var/{path}?namespace=shop", {"Items": {"v": value}})

        for path in ("a", "b", "taken"):
            put(self.nomad, path, "nomad")
        for path in ("b", "taken"):
            put(self.steppe, path, "steppe")
        self.nomad.request("DELETE", "/v1/var/c?namespace=shop")
        revoked = self.tokens["revoked"]
        self.steppe.call("DELETE", f"/v1/acl/token/{revoked['AccessorID']}")
        self.nomad.post("/v1/job/everywhere", {"Job": job("everywhere", kind="system", NodePool="gpu", Priority=60)})

        report = self.run_import()
        self.assertEqual([it["Object"] for it in report["Changes"]], ['variable "a" in shop', 'job "everywhere"'])
        self.assertEqual([self.items(it)["v"] for it in ("a", "b", "taken")], ["nomad", "steppe", "steppe"])
        self.says(report["LeftOut"], '"b"', "changed on Steppe")
        self.says(report["LeftOut"], '"taken"', "another of that name")
        self.says(report["LeftOut"], revoked["AccessorID"], "deleted on Steppe")
        self.says(report["Notes"], '"c"', "no longer has it")
        self.assertEqual(self.steppe.request("GET", "/v1/acl/token/self", token=revoked["SecretID"]).status, 403)

        report = self.run_import("-force")
        self.assertEqual([self.items(it)["v"] for it in ("b", "taken")], ["nomad", "nomad"])
        self.says(report["LeftOut"], 'job "reader"', "never stops a job")
        self.assertFalse(self.steppe.get("/v1/job/reader?namespace=shop")["Stop"])

    def test_8_tokens_with_too_few_rights_are_told_what_they_miss(self) -> None:
        limited = self.tokens["ci"]["SecretID"]
        report = self.run_import("-dry-run", STEPPE_IMPORT_TOKEN=limited, CONSUL_HTTP_TOKEN="")
        for what in ("ACL tokens", "binding rules", "scheduler configuration"):
            self.says(report["LeftOut"], what, "may not read")
        self.says(report["LeftOut"], "namespaces", "Nomad hides them")
        self.says(report["LeftOut"], "keys", "Consul hides them")
        self.assertFalse([it for it in report["Notes"] if "no longer" in it["Text"]])
        for variable, value, advice in (
            ("STEPPE_IMPORT_TOKEN", str(uuid.uuid4()), "STEPPE_IMPORT_TOKEN"),
            ("VAULT_TOKEN", "wrong", "VAULT_TOKEN"),
            ("STEPPE_TOKEN", limited, "management token of Steppe's"),
            ("STEPPE_ADDR", self.nomad.address, "is not a Steppe cluster"),
        ):
            done = self.command(**{variable: value})
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(advice, done.stderr)


if __name__ == "__main__":
    unittest.main()
