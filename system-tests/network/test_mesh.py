"""Sidecars, intentions and virtual names, between two nodes."""

from __future__ import annotations

import os
import socket
import subprocess
from collections import Counter

from lab import Json, LabTest, fetch, on, serve, sh, task, until

API = """
count = 2
constraint {
  operator = "distinct_hosts"
  value    = "true"
}
network { mode = "bridge" }
update { min_healthy_time = "1s" }
service {
  name = "api"
  port = 8080
  connect {
    sidecar_service {}
  }
  check {
    type     = "http"
    path     = "/index.html"
    expose   = true
    interval = "1s"
    timeout  = "10s"
  }
}"""
DECLARED = """
network {
  mode = "bridge"
  port "open" {}
}
service {
  name = "declared"
  connect {
    sidecar_service {
      proxy {
        upstreams {
          destination_name = "api"
          local_bind_port  = 9000
        }
        upstreams {
          destination_name       = "api"
          local_bind_socket_path = "/alloc/tmp/api.sock"
        }
        expose {
          path {
            path            = "/stats"
            protocol        = "http2"
            local_path_port = 8081
            listener_port   = "open"
          }
        }
      }
    }
  }
}"""
CALL = "busybox wget -qO-"


def caller(name: str, *upstreams: tuple[str, int], transparent: str = "", ports: str = "", port: str = "") -> str:
    blocks = "".join(f'upstreams {{\n destination_name = "{to}"\n local_bind_port = {at}\n}}\n' for to, at in upstreams)
    return f"""
      network {{
        mode = "bridge"
        {ports}
      }}
      service {{
        name = "{name}"
        {port}
        connect {{
          sidecar_service {{
            proxy {{
              {blocks}
              transparent_proxy {{
                {transparent}
              }}
            }}
          }}
        }}
      }}"""


class Mesh(LabTest):
    def tearDown(self) -> None:
        for intention in self.lab.get("/v1/steppe/intentions"):
            self.lab.call("DELETE", f"/v1/steppe/intention/{intention['Source']}/{intention['Destination']}")
        super().tearDown()

    def intend(self, source: str, destination: str, action: str = "allow") -> None:
        self.lab.post(f"/v1/steppe/intention/{source}/{destination}", {"Action": action})

    def deploy_api(self, version: str) -> None:
        self.submit("api", API, task("web", serve(version, "127.0.0.1:8080")))
        until(lambda: self.lab.get("/v1/job/api/deployment"), "a deployment")
        wanted = (self.lab.get("/v1/job/api")["Version"], "successful")

        def deployment() -> tuple[int, str]:
            latest = self.lab.get("/v1/job/api/deployment")
            return latest["JobVersion"], latest["Status"]

        try:
            until(lambda: deployment() == wanted, f"{version} to be deployed", 120)
        except AssertionError:
            self.fail(self.lab.steppe("job", "explain", "api").stdout + self.logs())

    def inside(self, allocation: Json, script: str) -> str:
        return sh(f"nsenter --net={self.namespace(allocation)} sh -c '{script}' 2>/dev/null || true").strip()

    def serial(self, allocation: Json, service: str) -> str:
        """Of the certificate that the running proxy has. The path goes by a descriptor, to be short enough."""
        secrets = os.open(self.directory(allocation) / f"connect-proxy-{service}" / "secrets", os.O_RDONLY)
        with socket.socket(socket.AF_UNIX) as admin:
            admin.connect(f"/proc/self/fd/{secrets}/admin.sock")
            os.close(secrets)
            admin.sendall(b"show ssl cert /secrets/self.pem\n")
            return next(line for line in admin.makefile().read().splitlines() if line.startswith("Serial:"))

    def test_no_request_fails_through_a_rolling_update_and_restarts_of_the_agents(self) -> None:
        self.intend("shop", "api")
        self.intend("shop", "echo")
        echo = (
            'network { mode = "bridge" }\nservice {\n name = "echo"\n port = 7\n connect {\n sidecar_service {}\n}\n}'
        )
        self.submit("echo", on("node-1"), echo, task("echo", "exec busybox nc -ll -p 7 -e busybox cat"))
        self.deploy_api("v1")
        loops = {"upstream": "$NOMAD_UPSTREAM_ADDR_api", "virtual": "api.virtual.consul"}
        calls = [task(name, f"while :; do {CALL} {to} || echo failed; sleep 0.1; done") for name, to in loops.items()]
        self.submit("shop", on("node-2"), caller("shop", ("api", 9000), ("echo", 9001)), *calls)
        (shop,), (echoing,) = self.running("shop"), self.running("echo")

        def answers(name: str) -> Counter[str]:
            return Counter((self.directory(shop) / "alloc" / "logs" / f"{name}.stdout.0").read_text().split())

        def await_more(version: str) -> None:
            before = {name: answers(name)[version] for name in loops}
            until(lambda: all(answers(name)[version] > count + 5 for name, count in before.items()), version, 90)

        connection = ["nsenter", f"--net={self.namespace(shop)}", "busybox", "nc", "127.0.0.1", "9001"]
        held = self.enterContext(subprocess.Popen(connection, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
        self.addCleanup(held.kill)

        def assert_held() -> None:
            assert held.stdin and held.stdout
            held.stdin.write(b"still here\n")
            self.assertEqual(b"still here\n", held.stdout.readline())

        await_more("v1")
        assert_held()
        self.deploy_api("v2")
        await_more("v2")

        serials = self.serial(shop, "shop"), self.serial(echoing, "echo")
        self.lab.kill_agent("node-1")
        self.lab.kill_agent("node-2")
        await_more("v2")
        self.lab.start_agent("node-2")
        self.lab.start_agent("node-1")
        until(lambda: not {self.serial(shop, "shop"), self.serial(echoing, "echo")} & {*serials}, "rotation", 90)
        await_more("v2")

        # One more service that it may call makes the proxy reload.
        self.intend("shop", "shop")
        until(lambda: sh("pgrep -cx haproxy") == "9\n", "an old worker beside four masters and their workers")
        await_more("v2")
        assert_held()
        for name in loops:
            self.assertEqual({"v1", "v2"}, set(answers(name)), self.logs())
        self.assertEqual({0}, {it["Restarts"] for it in self.running("shop")[0]["TaskStates"].values()})

    def test_a_service_without_an_intention_is_refused_and_both_jobs_explain_it(self) -> None:
        self.deploy_api("v1")
        self.submit("declared", DECLARED, task("idle", "sleep 600"))
        ports = 'port "web" { to = 80 }\n port "metrics" { to = 81 }'
        excluded = 'exclude_inbound_ports = ["metrics"]\n exclude_outbound_ports = [25]'
        servers = task("web", serve("private", "80"), "docker"), task("metrics", serve("public", "81"))
        mesh = caller("virtual", transparent=excluded, ports=ports, port='port = "web"')
        self.submit("virtual", on("node-1"), mesh, *servers)
        (declared,), (virtual,) = self.running("declared"), self.running("virtual")

        self.assertEqual("", self.inside(declared, f"{CALL} 127.0.0.1:9000"))
        self.assertRegex(self.execute(virtual, "web", f"{CALL} api.virtual.consul"), "^wget: (?!bad address)")
        for job, source in [("declared", "declared"), ("api", "declared"), ("virtual", "virtual")]:
            advice = f"steppe intention create {source} api"
            path = f"/v1/steppe/job/{job}/explain"
            until(lambda advice=advice, path=path: advice in str(self.lab.get(path)["Problems"]), f"{job}: {advice}")
        self.assertIn('from "virtual" to "api" are refused', self.lab.steppe("job", "explain", "virtual").stdout)
        self.assertEqual("healthy", self.lab.get("/v1/steppe/job/api/explain")["Health"])

        self.assertEqual(0, self.lab.steppe("intention", "create", "*", "api").returncode)
        until(lambda: self.inside(declared, f"{CALL} 127.0.0.1:9000") == "v1", "the upstream to open")
        until(lambda: self.execute(virtual, "web", f"{CALL} api.virtual.consul") == "v1", "the virtual name to open")
        self.assertIn("api.virtual.consul", self.execute(virtual, "web", "cat /etc/hosts"))
        self.assertEqual([], self.lab.get("/v1/steppe/job/virtual/explain")["Problems"])
        by_socket = f"cd {self.directory(declared)}/alloc/tmp; curl -s --noproxy '*' --unix-socket api.sock http://api/"
        until(lambda: sh(by_socket + " || true") == "v1\n", "the upstream's socket")
        self.intend("declared", "api", "deny")
        until(lambda: not any(self.inside(declared, f"{CALL} 127.0.0.1:9000") for _ in range(4)), "the denial")

        # Without a certificate, only excluded ports and exposed paths answer.
        self.await_body(self.url(virtual, "metrics"), "public")
        self.assertEqual("", fetch(self.url(virtual, "web")))
        self.assertIn("200", self.inside(virtual, "busybox wget -SO- 172.26.64.1:8500/v1/status/leader 2>&1"))
        api = self.running("api", 2)[0]
        self.assertEqual("v1", fetch(self.url(api, "connect-check-api-0") + "index.html"))
        self.assertEqual("", fetch(self.url(api, "connect-check-api-0")))
        self.assertEqual(
            "", sh(f"curl -sk --noproxy '*' {self.url(api, 'connect-proxy-api').replace('http', 'https')} || true")
        )
        self.assertIn("--dport 25 -j RETURN", self.inside(virtual, "iptables -t nat -S OUTPUT"))

        self.lab.post("/v1/namespace/other", {})
        thief = self.parse("thief", API, task("web", "sleep 600"), in_job='namespace = "other"')
        refusal = self.lab.request("POST", "/v1/jobs", {"Job": thief})
        self.assertEqual(400, refusal.status)
        self.assertIn("belongs to another namespace", refusal.text)

    def test_a_token_writes_only_the_intentions_of_its_own_destinations(self) -> None:
        rules = 'service "api" {\n policy = "read"\n intentions = "write"\n}\nservice "db" { policy = "write" }'
        self.lab.post("/v1/acl/policy/api-team", {"Name": "api-team", "Rules": rules})
        token = self.lab.post("/v1/acl/token", {"Type": "client", "Policies": ["api-team"]})["SecretID"]
        self.intend("shop", "db")
        self.intend("shop", "bank")

        def put(path: str, secret: str = token) -> int:
            return self.lab.request("PUT", f"/v1/steppe/intention/{path}", {"Action": "deny"}, secret).status

        self.assertEqual([200, 409, 400], [put("Shop/api"), put("shop/api?create"), put("shop*/api")])
        self.assertEqual([403, 403, 403], [put("shop/db"), put("shop/*"), put("shop/api", "")])
        self.assertEqual(403, self.lab.request("DELETE", "/v1/steppe/intention/shop/db", token=token).status)
        listed = self.lab.steppe("intention", "list", token=token).stdout
        self.assertRegex(listed, r"shop +api +deny.*\nshop +db +allow")
        self.assertNotIn("bank", listed)
        verdict = self.lab.steppe("intention", "check", "web", "db", token=token)
        self.assertEqual((2, "Denied by default"), (verdict.returncode, verdict.stdout.strip()))
