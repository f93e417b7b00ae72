"""Starts and stops groups while their agent is killed at random. STARTS and SEED in the environment change the run."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable

from lab import LabTest, on, task, until

STARTS = int(os.environ.get("STARTS", "10"))
AT_ONCE = min(10, STARTS // 2)
GROUP = f"""
count = {AT_ONCE}
network {{
  mode = "bridge"
  port "http" {{ to = 80 }}
}}
service {{
  name = "churn"
  port = "http"
  connect {{
    sidecar_service {{
      proxy {{
        transparent_proxy {{}}
      }}
    }}
  }}
}}"""


class Leaks(LabTest):
    def test_starts_and_stops_leave_nothing_behind_when_the_agent_is_killed(self) -> None:
        dice = random.Random(int(os.environ.get("SEED", "1")))
        for number in range(STARTS // AT_ONCE):
            self.start_and_stop(f"churn-{number}", dice, killed_at="start" if number % 2 else "stop")
        # tearDown looks for what is left.

    def start_and_stop(self, name: str, dice: random.Random, killed_at: str) -> None:
        node, driver = dice.choice([("node-1", "docker"), ("node-2", "exec")])

        def kill_when(begun: Callable[[], object]) -> None:
            until(begun, f"the {killed_at} of {name} to begin", 120, 0.01)
            time.sleep(dice.uniform(0, 0.15 * AT_ONCE if killed_at == "start" else 0.1))
            self.lab.kill_agent(node)
            self.lab.start_agent(node)

        def namespaces() -> int:
            return len(list(self.lab.home.glob(f"{node}/network/*")))

        self.submit(name, on(node), GROUP, task("idle", "sleep 600", driver))
        if killed_at == "start":
            kill_when(namespaces)
        addresses = {it["NetworkStatus"]["Address"] for it in self.running(name, AT_ONCE)}
        self.assertEqual(AT_ONCE, len(addresses))
        self.lab.call("DELETE", f"/v1/job/{name}?purge={dice.choice(['true', 'false'])}")
        if killed_at == "stop":
            kill_when(lambda: namespaces() < AT_ONCE)
        until(lambda: not namespaces(), f"{name} to stop", 120)
