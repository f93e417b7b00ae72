"""Rollouts of system jobs, and time limits, each through the loss of the leader."""

from __future__ import annotations

from cluster import until
from leader_loss import LeaderLossTest
from support import IDLE, SECOND, Json, group, job, rollout, task


class SystemRollouts(LeaderLossTest):
    def release(self, script: str) -> Json:
        return job(self.job_id, group(task(script), Update=rollout(Canary=1, AutoRevert=True)), kind="system")

    def test_a_bad_release_reaches_one_node_and_a_good_one_waits_for_promotion(self) -> None:
        self.register(self.release(IDLE))
        self.deployment(0, "successful")

        self.register(self.release("exit 1"))
        self.deployment(1, "failed")
        self.deployment(2, "successful")
        self.assertEqual(len(self.allocs(JobVersion=1)), 1)
        self.reach("running", 3, JobVersion=2)

        good = self.release(f"true; {IDLE}")
        self.assertEqual(self.plan(good)["Annotations"]["DesiredTGUpdates"]["web"]["Canary"], 1)
        self.register(good)
        self.reach("running", 1, JobVersion=3)
        self.cluster.fail_over()
        path = f"/v1/deployment/{self.deployment(3, 'running')['ID']}"
        until(lambda: self.get(path)["TaskGroups"]["web"]["HealthyAllocs"] == 1, "a healthy canary")
        self.assertEqual(len(self.allocs(JobVersion=3)), 1)
        self.nomad("job", "promote", "-detach", self.job_id)

        self.assertEqual(self.deployment(3, "successful")["TaskGroups"]["web"]["HealthyAllocs"], 3)
        self.assertEqual(len({alloc["NodeID"] for alloc in self.reach("running", 3, JobVersion=3)}), 3)


class TimeLimits(LeaderLossTest):
    def test_work_that_outlasts_its_limit_fails_with_that_reason(self) -> None:
        self.start(task(), kind="batch", MaxRunDuration=5 * SECOND)

        self.cluster.fail_over()

        (failed,) = self.reach("failed")
        self.assertIn("max_run_duration", failed["ClientDescription"])
        explained = self.get(f"/v1/steppe/job/{self.job_id}/explain")
        self.assertIn("Exceeded max_run_duration of 5s", explained["Problems"][0]["Text"])
