"""Right-sizing: a task's history outlives its allocation and the leader, and ends in a resized job."""

from __future__ import annotations

import json

from cluster import until
from leader_loss import LeaderLossTest
from support import Json, group, job, task

# Only the first allocation of the first slot holds 200 MB, so a later proposal can have it only from the history.
HUNGRY = """if [ $NOMAD_ALLOC_INDEX = 0 ] && mkdir {mark}; then
  exec python3 -c 'import time; held = b"x" * (200 << 20); time.sleep(600)'
fi; exec sleep 600"""


class RightSizingTest(LeaderLossTest):
    def sizing(self) -> Json:
        return self.get(f"/v1/steppe/job/{self.job_id}/recommend")

    def memory(self) -> Json:
        return next(it for it in self.sizing()["Proposals"] if it["Resource"] == "MemoryMB")

    def recommendations(self) -> Json:
        return {it["Resource"]: it for it in self.get(f"/v1/recommendations?job={self.job_id}")}

    def resources(self) -> tuple[int, int]:
        found = self.get(self.job_path)["TaskGroups"][0]["Tasks"][0]["Resources"]
        return found["CPU"], found["MemoryMB"]

    def test_history_outlives_an_allocation_and_the_leader_and_resizes_the_job(self) -> None:
        bounds = [{"Type": "vertical_cpu", "Min": 300, "Max": 300}, {"Type": "vertical_mem", "Min": 64}]
        script = HUNGRY.format(mark=self.cluster.home / self.job_id)
        main = task(script, Resources={"CPU": 1000, "MemoryMB": 3000}, ScalingPolicies=bounds)
        spec = job(self.job_id, group(main, count=3))
        self.register(spec)
        self.assertEqual(self.memory()["Verdict"], "too-little-history")
        first = next(it for it in self.reach("running", 3) if it["Name"].endswith("[0]"))
        until(lambda: self.memory()["Stats"].get("max", 0) >= 200, "the peak", 60)
        self.post(f"/v1/allocation/{first['ID']}/stop")
        self.reach("complete")

        self.cluster.fail_over()

        until(lambda: self.recommendations().get("MemoryMB", {}).get("Value", 0) >= 240, "a recommendation", 60)
        cpu, memory = (self.recommendations()[name] for name in ("CPU", "MemoryMB"))
        self.assertEqual((cpu["Value"], cpu["Current"], memory["Current"]), (300, 1000, 3000))
        self.assertLess(memory["Value"], 300)
        self.assertEqual(self.sizing()["Freed"]["Nodes"], 2)
        points = self.get(f"/v1/steppe/job/{self.job_id}/usage")["Tasks"][0]["Points"]
        self.assertEqual(max(it["MemoryPeak"] for it in points), memory["Stats"]["max"])
        advice = f"{memory['Value']} MB is recommended"
        self.assertIn(advice, self.plan(spec)["Warnings"])
        self.assertIn(advice, json.dumps(self.get(f"/v1/steppe/job/{self.job_id}/explain")["Notes"]))
        with self.stream(f"/v1/event/stream?topic=Recommendation:{self.job_id}&index={cpu['ModifyIndex']}") as frames:
            self.assertEqual(next(frames)["Events"][0]["Type"], "RecommendationUpserted")

        self.assertIn(memory["ID"], self.nomad("recommendation", "list", "-job", self.job_id))
        self.assertRegex(self.nomad("recommendation", "info", memory["ID"]), "Resource += MemoryMB")
        self.nomad("recommendation", "dismiss", memory["ID"])
        self.assertEqual(list(self.recommendations()), ["CPU"])
        stale = self.sizing()["JobModifyIndex"]
        self.nomad("recommendation", "apply", cpu["ID"])
        self.assertEqual(self.resources(), (300, 3000))

        self.assertIn("0 would have no room", self.steppe("what-if", "-resize", self.job_id))
        refused = self.steppe("job", "recommend", "-apply", "-check-index", str(stale), self.job_id, code=1)
        self.assertIn("conflicting job modify index", refused)
        self.assertIn("free about 2 nodes", self.steppe("job", "recommend", "-apply", self.job_id))
        self.assertEqual(self.resources(), (300, memory["Value"]))
        self.reach("running", 3, JobVersion=2)
        self.assertEqual(self.recommendations(), {})

        own = {"JobID": self.job_id, "Group": "web", "Task": "main", "Resource": "MemoryMB", "Value": 500}
        self.steppe("recommendation", "apply", self.post("/v1/recommendation", own)["ID"][:8])
        self.assertEqual(self.resources(), (300, 500))
