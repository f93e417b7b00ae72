"""Dependencies between jobs, ordered groups and the cap on dispatches, each with the leader failing half way."""

from __future__ import annotations

import itertools
import json
import tempfile
from pathlib import Path

from cluster import until
from leader_loss import LeaderLossTest
from support import Json, group, hcl, ids, job, rollout, task, unique


class Pipelines(LeaderLossTest):
    def setUp(self) -> None:
        super().setUp()
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.log = self.home / "log"
        self.log.touch()

    def gated(self, name: str) -> Json:
        """A task that logs its start and its end, and ends only once the gate is open."""
        wait = f"until [ -e {self.home}/gate ]; do sleep 0.1; done"
        return task(f"echo + {name} >> {self.log}; {wait}; sleep 0.2; echo - {name} >> {self.log}")

    def lines(self) -> list[str]:
        return self.log.read_text().splitlines()

    def fail_over_and_open_gate(self) -> None:
        before = self.lines()
        self.cluster.fail_over()
        self.assertEqual(self.lines(), before)
        (self.home / "gate").touch()

    def test_a_release_waits_for_a_pipeline_while_the_old_one_serves(self) -> None:
        etl = unique("etl")
        self.register(job(self.job_id, group(Update=rollout())))
        self.deployment(0, "successful")
        (old,) = self.reach("running")
        new = job(self.job_id, group(task(f"echo new >> {self.log}; exec sleep 600"), Update=rollout()))
        new["DependsOn"] = [{"Job": etl, "Status": "complete"}]
        self.assertRegex(self.plan(new)["Warnings"], f"would be held.*{etl}.*missing")
        self.assertRegex(self.register(new)["Warnings"], f"{etl}.*missing")
        self.assertEqual(self.get(self.job_path)["DependsOn"], new["DependsOn"])
        (problem,) = self.get(f"/v1/steppe/job/{self.job_id}/explain")["Problems"]
        self.assertEqual(problem["Kind"], "dependency-failed")

        stages = {"extract": [], "left": ["extract"], "right": ["extract"], "load": ["left", "right"]}
        groups = [group(self.gated(name), name=name, After=after) for name, after in stages.items()]
        circular = job(etl, *groups, kind="batch", DependsOn=[{"Job": self.job_id, "Status": "healthy"}])
        self.assert_refused(self.try_register(circular), "cycle")
        self.assertIn('group "load" starts once', self.plan(job(etl, *groups, kind="batch"))["Warnings"])
        self.register(job(etl, *groups, kind="batch"))
        until(lambda: self.lines() == ["+ extract"], "the first stage")
        self.scale(2)
        self.assertIn(old["ID"], ids(self.reach("running", 2)))
        forecast = self.post("/v1/steppe/what-if", {"Drain": {"NodeIDs": [old["NodeID"]]}})
        self.assertEqual(ids(forecast["Waiting"], "JobID"), {self.job_id, etl})

        self.fail_over_and_open_gate()
        until(lambda: self.lines().count("new") == 2, "the new release, at the scaled count", 90)
        at = self.lines().index
        self.assertEqual(len(self.lines()), 10)
        for name, after in stages.items():
            for earlier in after:
                self.assertLess(at(f"- {earlier}"), at(f"+ {name}"))
        self.assertLess(at("- load"), at("new"))
        self.assertIn("dependency-met", ids(self.get(f"{self.job_path}/evaluations"), "TriggeredBy"))

    def test_dispatches_run_once_in_order_and_under_the_cap(self) -> None:
        parameters = {"MaxConcurrent": 2}
        spec = job(self.job_id, group(self.gated("$NOMAD_JOB_ID")), kind="batch", ParameterizedJob=parameters)
        self.register(spec)
        children = [self.post(f"{self.job_path}/dispatch", {})["DispatchedJobID"] for _ in range(6)]
        children.append(self.nomad("job", "dispatch", self.job_id).split()[-1])
        until(lambda: len(self.lines()) == 2, "two dispatches to start")
        self.assertEqual(self.get(f"/v1/job/{children[2]}/evaluations"), [])
        cancelled = children.pop(3)
        self.cluster.call("DELETE", f"/v1/job/{cancelled}")
        queue = json.loads(self.steppe("job", "queue", "-json", self.job_id))
        self.assertEqual([child["ID"] for child in queue["Jobs"]], children[2:])

        self.fail_over_and_open_gate()
        until(lambda: self.get(f"{self.job_path}/summary")["Children"]["Dead"] == 7, "every dispatch to end", 90)
        self.assertCountEqual(self.lines(), [f"{sign} {child}" for child in children for sign in "+-"])
        self.assertEqual(max(itertools.accumulate(1 if line[0] == "+" else -1 for line in self.lines())), 2)
        turns = [min(ids(self.get(f"/v1/job/{child}/evaluations"), "CreateIndex")) for child in children]
        self.assertEqual(turns, sorted(turns))

    def test_a_directory_is_run_in_order_and_a_failed_dependency_is_named(self) -> None:
        migrate = unique("migrate")
        jobs = self.home / "jobs"
        jobs.mkdir()
        web = hcl(self.job_id, f"echo web >> {self.log}; exec sleep 600")
        web = web.replace("{", f'{{\n  depends_on "{migrate}" {{ status = "complete" }}', 1)
        (jobs / "a.nomad.hcl").write_text(web)
        (jobs / "b.nomad").write_text(hcl(migrate, f"sleep 0.5; echo migrate >> {self.log}", kind="batch"))
        (jobs / "README.md").write_text("Not a job.")
        self.steppe("job", "run", str(jobs))
        self.assertEqual(self.lines(), ["migrate", "web"])

        self.register(job(migrate, group(task("exit 1")), kind="batch"))
        (jobs / "a.nomad.hcl").write_text(web.replace("echo web", "echo newer"))
        self.assertRegex(self.steppe("job", "run", str(jobs / "a.nomad.hcl"), code=2), f"{migrate}.*has failed")
        self.assertEqual(self.lines(), ["migrate", "web"])
        self.reach("running", JobVersion=0)
