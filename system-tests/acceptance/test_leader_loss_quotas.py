"""Quotas, through the real `nomad quota` commands, while the leader fails."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor

from cluster import until
from leader_loss import LeaderLossTest
from support import Json, group, hcl, job, task, unique


class Quotas(LeaderLossTest):
    def setUp(self) -> None:
        super().setUp()
        self.quota = unique("quota")
        self.teams = [unique("team"), unique("team")]

    def limit(self, memory: int) -> None:
        spec = f"""name = "{self.quota}"
limit {{
  region = "global"
  region_limit {{
    cpu    = 2500
    memory = {memory}
  }}
  variables_limit = 1
}}
"""
        self.assertIn("Successfully applied", self.nomad("quota", "apply", "-", stdin=spec))

    def members(self) -> list[Json]:
        return [alloc for alloc in self.get("/v1/allocations?namespace=*") if alloc["Namespace"] in self.teams]

    def await_running(self, count: int) -> None:
        def reached() -> bool:
            live = [alloc["ClientStatus"] for alloc in self.members() if alloc["DesiredStatus"] == "run"]
            self.assertLessEqual(len(live), count)
            return live == ["running"] * count

        until(reached, f"{count} allocations to run", 60)

    def blocked(self) -> list[Json]:
        every = self.get("/v1/evaluations?namespace=*&status=blocked")
        return [found for found in every if found.get("QuotaLimitReached") == self.quota]

    def test_racing_jobs_share_a_quota_and_the_rest_wake_under_a_new_leader(self) -> None:
        self.limit(96)
        for team in self.teams:
            self.nomad("namespace", "apply", "-quota", self.quota, team)
        jobs = [job(f"racer-{at}", group(task()), Namespace=self.teams[at % 2]) for at in range(8)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.register, jobs))
        until(lambda: len(self.blocked()) == 5, "five jobs to wait for the quota")
        self.await_running(3)

        self.assertIn(self.quota, self.nomad("quota", "list"))
        self.assertRegex(self.nomad("quota", "status", self.quota), r"global +150 / 2500 +96 / 96 ")
        self.assertRegex(self.nomad("namespace", "status", self.teams[0]), r"96 / 96")
        plan = self.nomad("job", "plan", "-namespace", self.teams[0], "-", stdin=hcl("late"), code=1)
        self.assertIn('Quota limit hit "memory exhausted (128 needed > 96 limit)"', plan)
        self.assertIn("in use", self.nomad("quota", "delete", self.quota, code=1))

        self.cluster.fail_over()

        inspected = json.loads(self.nomad("quota", "inspect", self.quota))
        used = inspected["Usages"]["global"]["Used"][inspected["Spec"]["Limits"][0]["Hash"]]
        self.assertEqual(used["RegionLimit"]["MemoryMB"], 96)
        waiting = self.blocked()[0]
        explained = self.steppe("job", "explain", "-namespace", waiting["Namespace"], waiting["JobID"], code=2)
        self.assertIn(f'The quota "{self.quota}" has no room', explained)

        first = self.members()[0]
        self.nomad("job", "stop", "-detach", "-namespace", first["Namespace"], first["JobID"])
        until(lambda: len(self.blocked()) == 4, "one job to take the freed room")
        self.await_running(3)
        with self.stream(f"/v1/event/stream?topic=Quota:{self.quota}") as frames:
            self.limit(224)
            self.assertEqual(next(frames)["Events"][0]["Type"], "QuotaUpserted")
        self.await_running(7)
        self.assertRegex(self.steppe("quota", "status", self.quota), r"Memory \(MB\) +224 +224")

        def measured() -> list[Json]:
            rows = [row for row in self.get("/v1/steppe/usage") if row["Quota"] == self.quota]
            return rows if sum(row["Used"]["Allocations"] for row in rows) >= 3 else []

        rows = until(measured, "the new leader to hear what the tasks use", 60)
        self.assertEqual(sum(row["Reserved"]["MemoryMB"] for row in rows), 224)
        self.assertIn(sum(row["Used"]["MemoryMB"] for row in rows), range(1, 224))
        self.assertRegex(self.steppe("usage"), rf"{self.teams[0]} +{self.quota} +[34] +(150|200) MHz")

        for team in self.teams:
            self.nomad("namespace", "apply", "-quota", "", team)
        self.assertIn("Successfully deleted", self.nomad("quota", "delete", self.quota))
        self.tearDown()
        for team in self.teams:
            self.nomad("namespace", "delete", team)

    def test_the_examples_of_both_commands_apply(self) -> None:
        for flags, name in (((), "spec.hcl"), (("-json",), "spec.json")):
            self.nomad("quota", "init", *flags)
            self.nomad("quota", "apply", *flags, name)
        by_nomad = self.get("/v1/quota/default-quota")
        self.steppe("quota", "apply", str(self.cluster.home / "spec.json"))
        self.assertEqual(self.get("/v1/quota/default-quota")["Hash"], by_nomad["Hash"])

        own = str(self.cluster.home / "own.json")
        self.steppe("quota", "init", own)
        self.nomad("quota", "apply", "-json", own)
        devices = self.get("/v1/quota/default-quota")["Limits"][0]["RegionLimit"]["Devices"]
        self.assertEqual(devices, [{"Name": "nvidia/gpu", "Count": 1}])

        limit = {"Region": "global", "RegionLimit": {"Networks": [{"Mbits": 50}]}}
        self.nomad("quota", "apply", "-json", "-", stdin=json.dumps({"Name": "default-quota", "Limits": [limit]}))
        self.assertIn("0 / inf", self.nomad("quota", "status", "default-quota"))
        stored = self.get("/v1/quota/default-quota")["Limits"][0]["RegionLimit"]
        self.assertEqual(stored["Networks"], [{"MBits": 50}])
        self.nomad("quota", "delete", "default-quota")
