"""Drains that surge, and rebalances, through the failure of a leader."""

from __future__ import annotations

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

from cluster import DIRECT, until
from leader_loss import LeaderLossTest
from support import MILLISECOND, SECOND, WEB_SERVER, Json, group, ids, job, ports, rule, task

REBALANCE = "/v1/steppe/rebalance"
NODES = ["node-1", "node-2", "node-3"]


class MovesTest(LeaderLossTest):
    def setUp(self) -> None:
        super().setUp()
        # While this file exists no new task serves, so a move stays half done.
        self.hold = Path(self.enterContext(tempfile.TemporaryDirectory())) / "hold"
        self.addCleanup(self.end_drains)

    def end_drains(self) -> None:
        self.cluster.request("DELETE", REBALANCE)
        for name in NODES:
            self.undrain(name)

    def node_path(self, name: str) -> str:
        return "/v1/node/" + next(node["ID"] for node in self.get("/v1/nodes") if node["Name"] == name)

    def undrain(self, name: str) -> None:
        self.post(f"{self.node_path(name)}/drain", {"MarkEligible": True})

    def web(self, name: str, count: int, surge: bool, **fields: object) -> Json:
        check = {"Type": "http", "Path": "/", "Interval": SECOND, "Timeout": SECOND}
        return group(
            task(f"while [ -e {self.hold} ]; do sleep 0.1; done; {WEB_SERVER}"),
            name=name,
            count=count,
            Networks=ports("http"),
            Services=[{"Name": f"{self.job_id}-{name}", "Provider": "nomad", "PortLabel": "http", "Checks": [check]}],
            Migrate={"Surge": surge, "MinHealthyTime": 200 * MILLISECOND},
            ShutdownDelay=SECOND,
            **fields,
        )

    def live(self, name: str) -> list[Json]:
        return self.allocs(TaskGroup=name, DesiredStatus="run")

    def spread(self) -> Counter[str]:
        return Counter(alloc["NodeName"] for alloc in self.live("many"))

    def passing(self, name: str) -> list[str]:
        listed = self.get(f"/v1/service/{self.job_id}-{name}?stale")
        return [f"http://{it['Address']}:{it['Port']}/" for it in listed if it["Health"] == "passing"]

    @contextmanager
    def client(self, name: str) -> Iterator[list[str]]:
        """Calls the service without pause or retry, and notes each answer. It keeps the catalogue's last word."""
        done = threading.Event()
        known = [until(lambda: self.passing(name), "the service to pass its check")]
        answers: list[str] = []

        def follow() -> None:
            while not done.wait(0.05):
                with suppress(OSError, HTTPException, AssertionError):  # the server that was asked has been killed
                    known[0] = self.passing(name)

        def call() -> None:
            while not done.wait(0.02):
                try:
                    with DIRECT.open(known[0][len(answers) % len(known[0])], timeout=10) as answer:
                        answers.append(str(answer.status))
                except (OSError, HTTPException, ArithmeticError, IndexError) as error:
                    answers.append(repr(error))

        threads = [threading.Thread(target=work) for work in (follow, call)]
        for thread in threads:
            thread.start()
        try:
            yield answers
        finally:
            done.set()
            for thread in threads:
                thread.join()

    def fail_over_mid_surge(self, name: str, count: int) -> None:
        until(lambda: len(self.live(name)) == count + 1, "a replacement beside its original")
        both = ids(self.live(name))
        self.cluster.fail_over()
        self.assertEqual(ids(self.live(name)), both)
        explained = self.cluster.request("GET", f"/v1/steppe/job/{self.job_id}/explain").text
        self.assertIn("stays until its replacement is healthy", explained)
        self.hold.unlink()

    def test_no_request_fails_while_each_node_is_drained_and_a_rebalance_restores_the_spread(self) -> None:
        evenly = [{"Attribute": "${node.unique.name}", "Weight": 50}]
        self.register(job(self.job_id, self.web("one", 1, False), self.web("many", 3, True, Spreads=evenly)))
        until(lambda: len(self.passing("many")) == 3, "the services to start", 60)
        first = self.live("one")[0]["NodeName"]
        self.assertRegex(self.steppe("node", "drain", "-dry-run", first), r"Warning: \S+\.one .* would be down")
        self.assertNotIn("Warning", self.steppe("node", "drain", "-dry-run", "-surge", first))

        with self.client("one") as answers:
            self.hold.touch()
            self.steppe("node", "drain", "-enable", "-surge", "-detach", first)
            self.fail_over_mid_surge("one", 1)
            self.assertIn("is drained", self.steppe("node", "drain", "-monitor", first))
            self.undrain(first)
            second = self.live("one")[0]["NodeName"]
            for name in (second, *set(NODES) - {first, second}):
                self.assertIn("is drained", self.steppe("node", "drain", "-enable", "-surge", name))
                self.undrain(name)
            self.assertEqual(sorted(self.spread().values()), [1, 2])

            self.assertEqual(len(self.post(REBALANCE, {"DryRun": True})["Moves"]), 1)
            self.assertEqual(sorted(self.spread().values()), [1, 2])
            self.hold.touch()
            self.steppe("rebalance", "-detach")
            self.fail_over_mid_surge("many", 3)
            self.assertIn("complete: 1 done", self.steppe("rebalance", "-monitor"))

        self.assertEqual(set(answers), {"200"})
        self.assertEqual(self.spread(), Counter(NODES))
        self.assertIn("Nothing to move", self.steppe("rebalance"))

    def test_packing_names_the_emptied_nodes_and_can_be_cancelled(self) -> None:
        self.register(job(self.job_id, self.web("many", 3, True)))
        before = ids(self.reach("running", 3))
        self.assert_refused(self.cluster.request("POST", REBALANCE, {"Dry_Run": True}), "Dry_Run")

        self.hold.touch()
        with self.stream("/v1/event/stream?topic=Rebalance") as frames:
            started = self.post(REBALANCE, {"Pack": True})
            events = (event for frame in frames for event in frame["Events"] if event["Key"] == started["ID"])
            self.assertEqual(next(events)["Type"], "RebalanceStarted")
        until(lambda: len(self.live("many")) == 4, "the first move to begin")
        self.assertIn("a rebalance has yet to move 2", self.plan(self.get(self.job_path))["Warnings"])
        self.assertIn("2 skipped", self.steppe("rebalance", "-cancel"))
        until(lambda: ids(self.live("many")) == before, "the replacement to give way")

        self.hold.unlink()
        output = self.steppe("rebalance", "-pack")
        (kept,) = self.spread()
        self.assertEqual(set(output.split("Emptied: ")[1].strip().split(", ")), set(NODES) - {kept})

    def test_without_room_the_original_stays_and_the_drain_says_so(self) -> None:
        spec = job(self.job_id, self.web("one", 1, True, Constraints=[rule("${node.unique.name}", "=", "node-1")]))
        self.assertIn("no other node has room", self.plan(spec)["Warnings"])
        self.register(spec)
        self.reach("running")

        output = self.steppe("node", "drain", "-enable", "-deadline", "5s", "node-1", code=2)

        self.assertIn("stays, since there is no room for its replacement", output)
        events = [event["Message"] for event in self.get(self.node_path("node-1"))["Events"]]
        self.assertRegex(events[-2], "waiting: .* no room")
        self.assertEqual(events[-1], "Node drain complete at its deadline")
