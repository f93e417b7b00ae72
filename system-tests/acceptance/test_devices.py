"""GPUs from a job file to the task, through Nomad's command and Steppe's, with a stand-in for nvidia-smi."""

import subprocess
import tempfile
from pathlib import Path
from typing import ClassVar

from cluster import Steppe, until
from support import ClusterTest, Json, group, job, task

ROOT = Path(__file__).resolve().parents[2]


def training(job_id: str, count: int, cards: int = 1, priority: int = 50) -> Json:
    resources = {"CPU": 20, "MemoryMB": 16, "Devices": [{"Name": "nvidia/gpu", "Count": cards}]}
    main = task("echo $CUDA_VISIBLE_DEVICES; exec sleep 600", Resources=resources)
    return job(job_id, group(main, count=count), Priority=priority)


class Devices(ClusterTest):
    devices: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        cls.devices = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name in ("nvidia0", "nvidia1", "nvidiactl"):
            (cls.devices / name).symlink_to("/dev/zero")
        flags = ("--nvidia-smi", str(ROOT / "system-tests/lab/nvidia-smi"), "--nvidia-device-dir", str(cls.devices))
        cls.cluster = cls.enterClassContext(Steppe(flags=(*flags, "--device-shares", "2")))

    def setUp(self) -> None:
        super().setUp()
        until(lambda: self.node()["NodeResources"].get("Devices"), "the node to offer its cards")

    def steppe(self, *args: str) -> str:
        address = f"-address=http://127.0.0.1:{self.cluster.port}"
        command = [str(ROOT / "steppe"), *args[:2], address, *args[2:]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    def cards_of(self, alloc: Json) -> list[str]:
        given = self.get(f"/v1/allocation/{alloc['ID']}")["AllocatedResources"]["Tasks"]["main"]["Devices"]
        self.assertEqual([(it["Vendor"], it["Type"], it["Name"]) for it in given], [("nvidia", "gpu", "Tesla T4")])
        return list(given[0]["DeviceIDs"])

    def test_the_example_plans_as_unchanged_once_it_is_submitted(self) -> None:
        source = (ROOT / "examples/gpu.nomad.hcl").read_text().replace('"exec"', '"raw_exec"')
        source = source.replace("ls /dev/nvidia*", "exec sleep 600")
        self.nomad("job", "run", "-detach", "-", stdin=source)
        self.assertIn("My card is GPU-", self.output(self.reach("running", job_id="gpu")[0]["ID"], name="look"))
        self.assertNotIn("+/-", self.nomad("job", "plan", "-", stdin=source))
        plan = self.nomad("job", "plan", "-", stdin=source.replace("count = 1", "count = 3"), code=1)
        self.assertRegex(plan, r'Count: +"1" => "3"')
        self.assertIn("missing devices: 3 of nvidia/gpu with ${device.attr.memory} >= 8 GiB", plan)

    def test_cards_are_shared_explained_and_preempted(self) -> None:
        self.register(training(self.job_id, 5))
        running = self.reach("running", 4)
        given = [self.cards_of(alloc)[0] for alloc in running]
        self.assertEqual([given.count(card) for card in given], [2] * 4)
        self.assertEqual([self.output(alloc["ID"]).strip() for alloc in running], given)

        self.assertIn('"devices: nvidia/gpu" exhausted', self.nomad("job", "status", self.job_id))
        self.assertIn("15360 MiB", self.nomad("node", "status", "-verbose", self.node()["ID"]))
        self.nomad("alloc", "status", "-stats", running[0]["ID"])
        self.assertRegex(self.steppe("node", "status", "node-1"), r"nvidia/gpu/Tesla T4 +GPU-\S+ +2/2 +healthy")
        self.assertIn(f"nvidia/gpu/Tesla T4[{given[0]}]", self.steppe("alloc", "status", running[0]["ID"]))
        explanation = self.steppe("job", "explain", self.job_id)
        self.assertIn("lacks 1 free and healthy device nvidia/gpu", explanation)
        self.assertIn("Add 1 node like node-1", explanation)

        self.cluster.crash_and_restart()
        self.assertEqual([self.cards_of(alloc)[0] for alloc in running], given)

        self.nomad("operator", "scheduler", "set-config", "-preempt-service-scheduler=true")
        self.register(training("urgent", 1, cards=2, priority=90))
        self.assertEqual(set(self.cards_of(self.reach("running", job_id="urgent")[0])), set(given))
        self.assertLessEqual(len(self.allocs(DesiredStatus="run", ClientStatus="running")), 2)
