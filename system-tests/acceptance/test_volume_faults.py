"""Volumes through killed processes, lost nodes and restores. These take minutes, and so run before a release."""

from __future__ import annotations

import fcntl
import json
import os
import signal
import unittest

from test_volumes import PATIENCE, VolumeClusterTest

from cluster import until

STEPS = (
    "NodeUnpublishVolume",
    "NodeUnstageVolume",
    "ControllerUnpublishVolume",
    "ControllerPublishVolume",
    "NodeStageVolume",
    "NodePublishVolume",
)


class VolumeFaultTest(VolumeClusterTest):
    def test_a_lost_node_that_no_controller_can_cut_off_keeps_its_claim_until_an_operator_says(self) -> None:
        self.create_csi(plugin="plain")
        self.register(self.database())
        first = self.writer(1)
        self.lose_node(first)
        command = f"steppe volume detach {self.volume} {first['NodeID']}"
        until(lambda: command in self.explanation(), "the explanation", PATIENCE)
        until(lambda: "volume-waiting" in self.explanation(), "the problem", PATIENCE)
        self.assertEqual(len(self.rows()), 1)
        self.steppe(*command.split()[1:])
        self.writer(2)

    def test_a_restore_frees_no_claim_that_is_in_use(self) -> None:
        self.create_csi(plugin="plain")
        backup = str(self.cluster.home / "backup.snap")
        self.steppe("snapshot", "save", backup)
        self.register(self.database("node-1"))
        first = self.writer(1)
        self.steppe("snapshot", "restore", backup)
        until(lambda: [it["AllocationID"] for it in self.claims()] == [first["ID"]], "the claim", PATIENCE)
        self.register(self.database("node-2", job_id="rival"))
        until(lambda: "room in the access mode" in self.explanation("rival"), "the rival to wait", PATIENCE)
        self.cluster.request("DELETE", self.job_path)
        self.writer(2)

    def test_a_controller_that_cannot_detach_holds_the_volume_until_an_operator_forces_it(self) -> None:
        self.create_csi()
        self.register(self.database("node-1"))
        first = self.writer(1)
        (self.store / "faults" / "ControllerUnpublishVolume").write_text("fail")
        self.register(self.database("node-2"))
        command = f"steppe volume detach -force {self.volume} {first['NodeID']}"
        until(lambda: command in self.explanation(), "the explanation", PATIENCE)
        self.assertEqual(len(self.rows()), 1)

        with (self.store / "lock").open("w") as lock:  # The operator detaches it at the provider.
            fcntl.flock(lock, fcntl.LOCK_EX)
            state = json.loads((self.store / "state.json").read_text())
            state["volumes"][self.data.name]["attached"] = []
            (self.store / "state.json").write_text(json.dumps(state))
        self.steppe(*command.split()[1:])
        self.writer(2)


class KilledPartyTest(VolumeClusterTest):
    grace = "5m"  # A node that was given up for lost would be detached out of order.

    def test_each_step_resumes_when_any_party_is_killed_in_it(self) -> None:
        self.create_csi()
        self.register(self.database("node-1"))
        self.writer(1)
        for number, party in enumerate(("plug-in", "agent", "leader"), start=2):
            for step in STEPS:
                (self.store / "hung" / step).unlink(missing_ok=True)
                (self.store / "faults" / step).write_text("hang")
            self.register(self.database(f"node-{2 - number % 2}"))
            for step in STEPS:
                until((self.store / "hung" / step).exists, f"{step} to begin, to kill the {party}", PATIENCE)
                pid, node = (self.store / "hung" / step).read_text().split()
                if party == "plug-in":
                    os.kill(int(pid), signal.SIGKILL)
                elif party == "agent":
                    self.cluster.kill(node)
                    self.cluster.run_agent(node)
                else:
                    self.cluster.kill(f"scheduler-{self.cluster.scheduler_ports[0]}")
                    self.cluster.run_scheduler(self.cluster.scheduler_ports[0])
                (self.store / "faults" / step).unlink()
            self.cluster.leader()
            self.writer(number)


if __name__ == "__main__":
    unittest.main()
