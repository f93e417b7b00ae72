"""Three stacks of several jobs each, in the styles that public job files have today, on one node.

The agent gets no setting but those that `steppe check` names, so this also shows that its list is enough.
Run it under lab/with-docker, as root. It needs HAProxy, the CNI plug-ins, bubblewrap and Debian's python3-grpcio.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

from cluster import Steppe, until
from stack import Api, binary

HERE = Path(__file__).resolve().parent
STACKS = HERE / "stacks"
PATIENCE = 120
CAPABILITY = 'capability {\n access_mode = "single-node-writer"\n attachment_mode = "file-system"\n}\n'


@unittest.skipUnless(os.environ.get("DOCKER_HOST") or os.environ.get("CI"), "needs lab/with-docker")
class Stacks(unittest.TestCase):
    cluster: ClassVar[Steppe]
    host: ClassVar[Path]
    variables: ClassVar[dict[str, str]]
    report: ClassVar[Any]

    @classmethod
    def setUpClass(cls) -> None:
        cls.host = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.host / "disks").mkdir()
        cls.variables = {
            "NOMAD_VAR_traefik": binary("traefik"),
            "NOMAD_VAR_plugin": json.dumps([str(HERE / "csi_plugin.py"), str(cls.host / "disks")]),
            "NOMAD_VAR_release": "v1",
        }
        cls.cluster = Steppe(1)
        cls.report = json.loads(cls.steppe("check", "-json", str(STACKS)))
        cls.cluster.flags = ("--cni-path", os.environ.get("CNI_PATH", "/usr/lib/cni"), "--cpu-mhz", "20000")
        cls.cluster.flags += tuple(cls.flag(it["Flag"], it["Value"]) for it in cls.report["AgentSettings"])
        cls.enterClassContext(cls.cluster)

    @classmethod
    def flag(cls, name: str, value: str) -> str:
        """Fills in what only an operator can know."""
        if name == "--host-volume":
            directory = cls.host / value.split("=")[0]
            directory.mkdir()
            directory.chmod(0o777)
            value = value.replace("PATH", str(directory))
        return f"{name}={value.replace('INTERFACE', '127.0.0.1')}" if value else name

    @classmethod
    def steppe(cls, *args: str, stdin: str = "", cwd: Path = HERE) -> str:
        environment = {**os.environ, **cls.variables, "STEPPE_ADDR": cls.cluster.address}
        command = [str(cls.cluster.launcher), *args]
        done = subprocess.run(
            command, input=stdin, env=environment, cwd=cwd, text=True, capture_output=True, timeout=300, check=False
        )
        assert done.returncode == 0, f"{args}: {done.stdout}{done.stderr}"
        return done.stdout

    def run_jobs(self, stack: str, *files: str, flags: tuple[str, ...] = ()) -> None:
        for file in files:
            self.steppe("job", "run", *flags, file, cwd=STACKS / stack)

    def needs(self, stack: str) -> set[tuple[str, str]]:
        """What `check` asked for beside settings, each of which the test then provides."""
        findings = [
            it for job in self.report["Jobs"] if Path(job["File"]).parent.name == stack for it in job["Findings"]
        ]
        return {(it["Kind"], it["Name"]) for it in findings if it["Kind"] not in ("agent_setting", "warning")}

    def replace_allocation(self, job: str) -> None:
        (running,) = (it for it in self.cluster.get(f"/v1/job/{job}/allocations") if it["ClientStatus"] == "running")
        self.steppe("alloc", "stop", running["ID"])

    def test_a_home_lab_with_a_proxy_a_database_and_a_backup(self) -> None:
        self.assertEqual(self.needs("homelab"), {("variable", "vault/kv/lab/counter")})
        self.steppe("var", "put", "vault/kv/lab/counter", "password=swordfish")
        self.run_jobs("homelab", "proxy.nomad.hcl", "counter.nomad.hcl", "backup.nomad.hcl", flags=("-detach",))
        self.run_jobs("homelab", "counter-db.nomad.hcl")
        proxy = Api("http://127.0.0.1:8880", {"Host": "counter.test"})

        def visit() -> int:
            text = proxy.request("GET", "/cgi-bin/visit").text.strip()
            return int(text) if text.isdigit() else 0

        first = until(visit, "a visit through the proxy", PATIENCE, every=0.5)
        self.replace_allocation("counter-db")
        last = until(visit, "the new database", PATIENCE, every=0.5)
        self.assertGreater(last, first)

        self.steppe("job", "periodic", "force", "backup")
        copy = self.host / "backups" / "counter.aof"
        until(lambda: copy.exists() and copy.read_text().count("visits") == last, "every visit in the backup", PATIENCE)

    def test_a_mesh_with_a_csi_volume(self) -> None:
        self.assertEqual(self.needs("mesh"), {("node", "haproxy"), ("node", "cni-plugins"), ("volume", "notes-data")})
        self.run_jobs("mesh", "storage.nomad.hcl", "edge.nomad.hcl", flags=("-detach",))
        until(lambda: any(it["ControllersHealthy"] for it in self.cluster.get("/v1/plugins?type=csi")), "CSI", PATIENCE)
        volume = 'id = "notes-data"\nname = "notes-data"\ntype = "csi"\nplugin_id = "disks"\ncapacity_min = "1MiB"\n'
        self.steppe("volume", "create", "-", stdin=volume + CAPABILITY)
        self.run_jobs("mesh", "notes.nomad.hcl")

        def notes() -> list[str]:
            return Api("http://127.0.0.1:8881", {}).request("GET", "/cgi-bin/notes").text.split()

        def writers() -> list[str]:
            return [
                it["ID"]
                for it in sorted(self.cluster.get("/v1/job/notes/allocations"), key=lambda it: it["CreateIndex"])
            ]

        until(lambda: notes() == writers(), "the notes through the mesh", PATIENCE, every=0.5)
        self.replace_allocation("notes")
        until(lambda: len(found := notes()) == 2 and found == writers(), "both writers' notes", PATIENCE, every=0.5)
        self.steppe("intention", "create", "-deny", "edge", "notes")
        until(lambda: notes() == ["refused"], "the intention to hold", PATIENCE, every=0.5)
        self.steppe("job", "stop", "notes")  # while its plug-in can still unmount the volume
        until(lambda: not self.cluster.get("/v1/volume/csi/notes-data")["Claims"], "the claim to end", PATIENCE)

    def test_releases_that_batch_jobs_publish_and_test(self) -> None:
        wanted = {("namespace", "live"), ("variable", "vault/kv/live/signing"), ("key", "site/release")}
        self.assertEqual(self.needs("releases"), wanted)
        self.steppe("namespace", "apply", "live")
        self.steppe("var", "put", "-namespace=live", "vault/kv/live/signing", "name=ci")
        self.run_jobs("releases", "site.hcl", "smoke-test.hcl", flags=("-detach",))
        for release in ("v1", "v2"):
            self.run_jobs("releases", "publish.hcl", flags=("-wait", f"-var=release={release}"))
            expected = f"{release} by ci"
            seen = self.steppe(
                "job", "dispatch", "-namespace=live", "-wait", f"-meta=expected={expected}", "smoke-test"
            )
            self.assertIn(expected, seen)


if __name__ == "__main__":
    unittest.main()
