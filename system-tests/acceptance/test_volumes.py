"""Volumes of all three kinds, on a scheduler and two agents that can each be killed or cut off.

The "database" locks its volume and adds a row, so the volume itself shows who wrote, and whether two did at once.
Needs root, bubblewrap, bindfs and Debian's python3-grpcio.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from test_one_copy import Apart, on

from cluster import Reply, until
from support import HOUR, MILLISECOND, SECOND, ClusterTest, Json, group, job, task, unique

PLUGIN = Path(__file__).with_name("csi_plugin.py")
DATABASE = (
    "exec 9>>/data/lock; flock -n 9 || echo CLASH >>/data/rows; echo $NOMAD_ALLOC_ID >>/data/rows; exec sleep 900"
)
ONE_WRITER = 'capability {\n access_mode = "single-node-writer"\n attachment_mode = "file-system"\n}\n'
PATIENCE = 90


def anywhere(job_id: str, *groups: Json, kind: str = "service", **fields: Any) -> Json:
    return job(job_id, *groups, kind=kind, Datacenters=["*"], **fields)


class VolumeClusterTest(ClusterTest):
    cluster: ClassVar[Apart]
    store: ClassVar[Path]
    grace = "12s"

    @classmethod
    def setUpClass(cls) -> None:
        has_grpc = subprocess.run(["/usr/bin/python3", "-I", "-c", "import grpc"], check=False).returncode == 0
        if not os.environ.get("CI") and not (
            has_grpc and os.getuid() == 0 and all(map(shutil.which, ("bwrap", "bindfs")))
        ):
            raise unittest.SkipTest("needs root, bubblewrap, bindfs and python3-grpcio")
        flags = ("--heartbeat-interval", "1s", "--heartbeat-grace", cls.grace)
        cls.cluster = cls.enterClassContext(Apart(2, flags=flags))
        cls.store = cls.cluster.home / "store"
        cls.store.mkdir()
        cls.run_plugin("disks", "monolith")
        cls.run_plugin("plain", "node", "--no-attach")
        cls.run_plugin("plain", "controller", "--no-attach")

    @classmethod
    def run_plugin(cls, plugin_id: str, kind: str, *flags: str) -> None:
        command = {
            "command": "/usr/bin/python3",
            "args": ["-I", str(PLUGIN), str(cls.store), "${node.unique.name}", *flags],
        }
        plugin = task(
            Config=command, CSIPluginConfig={"ID": plugin_id, "Type": kind}, Resources={"CPU": 50, "MemoryMB": 128}
        )
        restart = {"Attempts": 100, "Delay": 100 * MILLISECOND, "Interval": 600 * SECOND, "Mode": "delay"}
        spec = anywhere(f"plugin-{plugin_id}-{kind}", group(plugin, RestartPolicy=restart), kind="system")
        cls.cluster.post("/v1/jobs", {"Job": spec})

    def setUp(self) -> None:
        super().setUp()
        self.volume = unique("data")
        self.data = self.store / f"vol-{self.volume}"
        self.await_plugins()

    def tearDown(self) -> None:
        for fault in [*self.store.glob("faults/*"), *self.store.glob("off/*")]:
            fault.unlink()
        for cable in self.cluster.cables.values():
            cable.mend()
        for stub in self.get("/v1/jobs"):
            if not stub["ID"].startswith("plugin-"):
                self.cluster.request("DELETE", f"/v1/job/{stub['ID']}?purge=true")
        until(lambda: not any(self.claims(it["ID"]) for it in self.get("/v1/volumes")), "no claim to be left", PATIENCE)
        until(lambda: f"{self.cluster.home}/node-1/volumes" not in (mounts := Path("/proc/mounts").read_text())
              and f"{self.cluster.home}/node-2/volumes" not in mounts, "no mount to be left", PATIENCE)  # fmt: skip
        violations = self.store / "violations"
        self.addCleanup(violations.unlink, missing_ok=True)
        self.assertFalse(violations.exists() and violations.read_text())

    def await_plugins(self) -> None:
        def healthy() -> bool:
            return [(it["ControllersHealthy"], it["NodesHealthy"]) for it in self.get("/v1/plugins?type=csi")] == [
                (2, 2)
            ] * 2

        until(healthy, "the plug-ins", PATIENCE)

    def steppe(self, *args: str, stdin: str = "", code: int = 0) -> str:
        environment = {**os.environ, "STEPPE_ADDR": self.cluster.address}
        done = subprocess.run(
            [self.cluster.launcher, *args], input=stdin, env=environment, text=True, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def create_csi(self, volume: str = "", plugin: str = "disks", more: str = ONE_WRITER) -> None:
        name = volume or self.volume
        head = f'id = "{name}"\nname = "{name}"\ntype = "csi"\nplugin_id = "{plugin}"\ncapacity_min = "1MiB"\n'
        self.nomad("volume", "create", "-", stdin=head + 'secrets {\n key = "hush-hush"\n}\n' + more)

    def database(self, node: str = "", job_id: str = "", script: str = DATABASE, **request: Any) -> Json:
        volume = {
            "Type": "csi",
            "Source": self.volume,
            "AccessMode": "single-node-writer",
            "AttachmentMode": "file-system",
        }
        mounts = [{"Volume": "data", "Destination": "/data"}]
        main = task(script, Driver="exec", VolumeMounts=mounts, Env={"RELEASE": unique("")})
        spec = group(
            main, Volumes={"data": {**volume, **request}}, Migrate={"MinHealthyTime": 0, "HealthCheck": "task_states"}
        )
        return anywhere(job_id or self.job_id, spec, Constraints=on(node) if node else [])

    def claims(self, volume: str = "") -> list[Json]:
        return list(self.get(f"/v1/volume/csi/{volume or self.volume}")["Claims"])

    def rows(self) -> list[str]:
        return (self.data / "rows").read_text().split() if (self.data / "rows").exists() else []

    def writer(self, number: int) -> Json:
        """Waits until that many allocations have written, one after the other, and returns the last."""
        until(lambda: len(self.rows()) >= number, f"writer {number}", PATIENCE)
        self.assertEqual(len(set(self.rows()) - {"CLASH"}), number, self.rows())
        self.assertNotIn("CLASH", self.rows())
        return dict(self.get(f"/v1/allocation/{self.rows()[-1]}"))

    def lose_node(self, allocation: Json) -> None:
        self.cluster.cables[allocation["NodeName"]].cut()
        (self.store / "off" / allocation["NodeName"]).touch()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"NOMAD_ALLOC_ID={allocation['ID']}".encode() in (process / "environ").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)

    def restart_agent(self, name: str) -> None:
        before = self.node(name)["HTTPAddr"], self.node(name)["ModifyIndex"]
        self.cluster.kill(name)
        self.cluster.run_agent(name)
        until(lambda: (self.node(name)["HTTPAddr"], self.node(name)["ModifyIndex"]) != before, "the agent", PATIENCE)

    def explanation(self, job_id: str = "") -> str:
        return self.cluster.request("GET", f"/v1/steppe/job/{job_id or self.job_id}/explain").text

    def survive_an_update_and_a_restart(self, **request: Any) -> Json:
        def release(number: int) -> Json:
            spec = self.database(**request)
            spec["TaskGroups"][0]["MaxClientDisconnect"] = HOUR  # A busy machine may not restart an agent in time.
            self.register(spec)
            return self.writer(number)

        release(1)
        second = release(2)
        self.restart_agent(second["NodeName"])
        self.assertEqual([(it["AllocationID"], it["Phase"]) for it in self.claims()], [(second["ID"], "held")])
        return release(3)


class VolumeTest(VolumeClusterTest):
    def test_a_database_on_csi_keeps_its_data_through_an_update_a_drain_and_the_loss_of_its_node(self) -> None:
        self.create_csi()
        self.register(self.database(MountOptions={"MountFlags": ["noatime"]}))
        self.writer(1)
        self.assertEqual(
            json.loads((self.store / "state.json").read_text())["volumes"][self.data.name]["flags"], ["noatime"]
        )
        self.register(self.database())
        drained = self.writer(2)
        self.nomad("node", "drain", "-enable", "-yes", drained["NodeID"])
        moved = self.writer(3)
        self.assertNotEqual(moved["NodeID"], drained["NodeID"])
        self.nomad("node", "eligibility", "-enable", drained["NodeID"])
        self.await_plugins()

        self.lose_node(moved)
        self.assertEqual(self.writer(4)["NodeID"], drained["NodeID"])

    def test_nomads_commands_take_a_volume_from_creation_to_deletion(self) -> None:
        (self.store / "faults" / "CreateVolume").write_text("fail")
        refused = self.nomad(
            "volume", "create", "-", code=1, stdin=f'id="x"\nname="x"\ntype="csi"\nplugin_id="disks"\n{ONE_WRITER}'
        )
        self.assertIn("told to fail: 100% on purpose", refused)
        (self.store / "faults" / "CreateVolume").unlink()
        self.create_csi(
            more=ONE_WRITER
            + 'topology_request {\n required {\n topology {\n segments {\n host = "node-2"\n}\n}\n}\n}\n'
        )
        self.register(self.database())
        first = self.writer(1)
        self.assertEqual(first["NodeName"], "node-2")

        self.assertRegex(self.nomad("plugin", "status", "-verbose", "disks"), r"Nodes Healthy +=\s+2")
        self.assertIn("test.steppe.dev", self.nomad("plugin", "status") + self.steppe("plugin", "status", "disks"))
        self.assertIn(first["ID"][:8], self.nomad("volume", "status", self.volume))
        self.assertIn(self.data.name, self.nomad("volume", "status", "-verbose"))
        self.assertIn(self.volume, self.nomad("node", "status", "-verbose", first["NodeID"]))
        self.assertIn(self.volume, self.nomad("alloc", "status", "-verbose", first["ID"]))
        self.assertNotIn("hush-hush", self.cluster.request("GET", f"/v1/volume/csi/{self.volume}").text)
        for verb in (("delete",), ("deregister",), ("detach",)):
            arguments = (self.volume, first["NodeID"]) if verb == ("detach",) else (self.volume,)
            self.assertIn("is in use", self.nomad("volume", *verb, *arguments, code=1))

        self.assertIn("snap-monday", self.nomad("volume", "snapshot", "create", "-verbose", self.volume, "monday"))
        self.assertIn("snap-monday", self.nomad("volume", "snapshot", "list", "-verbose", "-plugin", "disks"))
        self.assertIn("snap-monday", self.steppe("volume", "snapshot", "list", "-plugin", "disks", "-secret", "a=b"))
        self.create_csi("copy[0]", more=ONE_WRITER + 'snapshot_id = "snap-monday"')
        self.nomad("volume", "snapshot", "delete", "disks", "snap-monday")
        self.assertFalse((self.store / "snap-monday").exists())
        self.cluster.request("DELETE", self.job_path)
        until(lambda: not self.claims(), "the release", PATIENCE)

        self.nomad("volume", "deregister", self.volume)
        self.assertEqual(self.rows(), [first["ID"]])
        again = f'id="{self.volume}"\ntype="csi"\nplugin_id="disks"\nexternal_id="{self.data.name}"\n{ONE_WRITER}'
        self.nomad("volume", "register", "-", stdin=again)
        self.nomad("volume", "delete", "-secret", "key=hush-hush", self.volume)
        self.assertFalse(self.data.exists())

        self.data = self.store / "vol-copy[0]"
        self.register(self.database(Source="copy", PerAlloc=True))
        self.writer(2)
        self.cluster.request("DELETE", self.job_path)
        until(lambda: not self.claims("copy%5B0%5D"), "the release", PATIENCE)
        self.nomad("volume", "delete", "copy[0]")

    def test_a_block_volume_is_a_device_in_its_task(self) -> None:
        self.create_csi(more=ONE_WRITER.replace("file-system", "block-device"))
        self.register(self.database(script="head -c 3 /data | wc -c; exec sleep 900", AttachmentMode="block-device"))
        self.assertEqual(self.output(self.reach("running")[0]["ID"]), "3\n")

    def test_a_host_volume_is_made_on_demand_and_deleted_only_when_told(self) -> None:
        file = f"""type = "host"
            id = "{self.volume}"
            name = "{self.volume}"
            constraint {{
              attribute = "${{node.unique.name}}"
              value     = "node-2"
            }}
            parameters = {{ uid = 65534, mode = "0750" }}"""
        self.steppe("volume", "create", "-", stdin=file)
        self.data = Path(self.get(f"/v1/volume/csi/{self.volume}")["HostPath"])
        self.assertEqual((self.data.stat().st_uid, self.data.stat().st_mode & 0o777), (65534, 0o750))
        self.assertEqual(self.survive_an_update_and_a_restart(Type="host", Sticky=True)["NodeName"], "node-2")
        self.assertIn("held", self.steppe("volume", "status", self.volume))

        self.cluster.request("DELETE", f"{self.job_path}?purge=true")
        until(lambda: not self.claims(), "the release", PATIENCE)
        self.nomad("system", "gc")
        self.assertEqual(len(self.rows()), 3)
        self.steppe("volume", "delete", self.volume)
        self.assertFalse(self.data.exists())

    def create_share(self, name: str, source: object, fs_type: str, flags: list[str]) -> None:
        options = f'mount_options {{\n fs_type = "{fs_type}"\n mount_flags = {json.dumps(flags)}\n}}\n'
        self.steppe(
            "volume", "create", "-", stdin=f'id = "{name}"\ntype = "mount"\nsource = "{source}"\n{options}{ONE_WRITER}'
        )

    def test_a_share_needs_no_plug_in_and_a_hung_one_holds_up_only_its_own_tasks(self) -> None:
        self.data.mkdir()
        self.data.chmod(0o777)
        (behind := self.store / "behind").mkdir()
        behind.chmod(0o777)
        (hung := self.store / "hung-share").mkdir()
        server = self.enterContext(subprocess.Popen(["bindfs", "-f", behind, hung]))
        self.addCleanup(server.terminate)
        until(lambda: str(hung) in Path("/proc/mounts").read_text(), "the FUSE mount")
        self.create_share("stuck", hung, "none", ["bind"])
        server.send_signal(signal.SIGSTOP)
        try:
            self.register(self.database("node-1", job_id="stuck", Source="stuck"))
            until(lambda: [it["Phase"] for it in self.claims("stuck")] == ["held"], "the grant")
            self.create_share(self.volume, self.data, "fuse.bindfs", [])
            self.register(self.database("node-1"))
            self.writer(1)
            self.assertEqual([it["ClientStatus"] for it in self.allocs("stuck")], ["pending"])
        finally:
            server.send_signal(signal.SIGCONT)
        self.reach("running", job_id="stuck")

        (self.data / "rows").unlink()
        self.survive_an_update_and_a_restart()
        self.cluster.request("DELETE", self.job_path)
        until(lambda: not self.claims(), "the release", PATIENCE)
        self.register(self.database(script="echo x >>/data/rows; wc -l </data/rows; exec sleep 900", ReadOnly=True))
        self.assertEqual(self.output(self.reach("running", DesiredStatus="run")[0]["ID"]), "3\n")
        self.cluster.request("DELETE", self.job_path)
        until(lambda: not self.claims(), "the release", PATIENCE)
        self.steppe("volume", "delete", self.volume)
        self.assertEqual(len(self.rows()), 3)


class VolumeAccessTest(ClusterTest):
    acl = True

    def create(self, token: str | None = None, **fields: Any) -> Reply:
        capabilities = [{"AccessMode": "single-node-writer"}]
        share = {
            "Type": "mount",
            "Source": "nas:/a",
            "MountOptions": {"FSType": "nfs", "MountFlags": ["password=hush"]},
        }
        volume = {"ID": "a", "RequestedCapabilities": capabilities, **share, **fields}
        return self.cluster.request("PUT", "/v1/volume/csi/a/create", {"Volumes": [volume]}, token)

    def test_each_use_of_a_volume_needs_its_own_right(self) -> None:
        self.post("/v1/namespace/other", {"Name": "other"})
        writer = 'namespace "default" { policy = "write" }'
        submitter = self.token_for('namespace "default" { capabilities = ["submit-job"] }')
        operator = self.token_for(writer, 'operator { policy = "write" }')
        self.assert_refused(self.create(self.token_for(writer)), "operator:write")
        self.assertEqual(self.create(operator, Namespace="other").status, 403)
        self.assertEqual(self.create(operator).status, 200)
        self.assertEqual(self.create(Namespace="other", Source="nas:/b").status, 200)

        listed = self.cluster.request("GET", "/v1/volumes?namespace=*", token=operator).json
        self.assertEqual([it["Namespace"] for it in listed], ["default"])
        self.assertNotIn("hush", self.cluster.request("GET", "/v1/volume/csi/a").text)
        self.assertEqual(self.status("/v1/volume/csi/a", submitter), 403)
        reader = self.token_for('namespace "default" { policy = "read" }')
        self.assertEqual(self.status("/v1/volume/csi/a", reader), 200)
        for route in ("volume/csi/a", "volume/csi/a/delete", "volume/csi/a/detach", "volumes/snapshot"):
            self.assertEqual(self.cluster.request("DELETE", f"/v1/{route}", token=reader).status, 403, route)
        self.assertEqual(
            self.cluster.request("DELETE", "/v1/volume/csi/a/delete?namespace=other", token=operator).status, 403
        )
        self.assertEqual(self.status("/v1/plugins", reader), 403)
        self.assert_refused(self.cluster.request("DELETE", "/v1/namespace/other"), "has volumes")
        request = {"Type": "csi", "Source": "b", "AccessMode": "single-node-writer"}
        self.assert_refused(self.try_register(job("a", group(Volumes={"v": request})), submitter), "csi-mount-volume")
        plugin = task(CSIPluginConfig={"ID": "a", "Type": "node"})
        self.assert_refused(self.try_register(job("a", group(plugin)), operator), "csi-register-plugin")

    def test_a_bad_volume_is_refused_with_its_cause(self) -> None:
        host = {"Type": "host", "Source": "", "MountOptions": None}
        cases: list[tuple[Json, str]] = [
            ({"Source": "--bind"}, "must name what to mount"),
            ({"RequestedCapabilities": [{"AccessMode": "all"}]}, "must be one of"),
            ({"NodeID": "a"}, "NodeID: cannot be set"),
            ({"Context": {"a": "b" * 70_000}}, "at most 65536 bytes"),
            ({"Type": "csi", "Source": "", "PluginID": "none", "ID": "b", "Name": "b"}, "does not match"),
            ({**host, "ID": "..", "Name": "a"}, "ID: must"),
            ({**host, "HostPath": "/etc"}, "HostPath: cannot be set"),
            ({**host, "Parameters": {"mode": "4755"}}, "must be octal"),
            ({**host, "ID": "", "NodePool": "none"}, "no node can take"),
        ]
        for fields, cause in cases:
            with self.subTest(cause):
                self.assert_refused(self.create(**fields), cause)


if __name__ == "__main__":
    unittest.main()
