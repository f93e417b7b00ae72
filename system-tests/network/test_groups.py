"""One network for a group, whatever its drivers."""

from __future__ import annotations

import re
import sqlite3

from lab import LabTest, fetch, on, serve, sh, task, until

BRIDGE = 'network {\n mode = "bridge"\n port "http" { to = 8080 }\n}'


class GroupNetworks(LabTest):
    def test_tasks_of_three_drivers_share_a_network_that_outlives_the_agent_and_its_holder(self) -> None:
        self.submit(
            "mixed",
            on("node-1"),
            BRIDGE,
            task("exec", serve("from-exec", "$NOMAD_PORT_http")),
            task("raw", serve("from-raw", "127.0.0.1:81"), "raw_exec"),
            task("box", serve("from-docker", "127.0.0.1:82"), "docker"),
        )
        (allocation,) = self.running("mixed")
        address = allocation["NetworkStatus"]["Address"]
        self.assertRegex(address, r"^172\.26\.64\.")
        self.await_body(self.url(allocation, "http"), "from-exec")
        self.assertEqual(
            "from-exec", sh(f"ip netns exec node-2 busybox wget -qO- {self.url(allocation, 'http')}").strip()
        )
        self.assertEqual("", fetch("http://127.0.0.1:81/"))

        self.lab.kill_agent("node-1")
        self.assertEqual("from-exec", fetch(f"http://{address}:8080/"))
        self.lab.start_agent("node-1")
        everyone = "for port in 8080 81 82; do busybox wget -qO- 127.0.0.1:$port; done; echo $NOMAD_ALLOC_ADDR_http"
        expected = ["from-exec", "from-raw", "from-docker", f"{address}:8080"]
        until(lambda: self.execute(allocation, "exec", everyone).split() == expected, "the agent to adopt them", 60)
        self.assertEqual([*expected, address], self.execute(allocation, "box", everyone + "; hostname -i").split())
        self.assertEqual({0}, {it["Restarts"] for it in self.running("mixed")[0]["TaskStates"].values()})

        sh(f"docker kill steppe-network-{allocation['ID']}")
        self.lab.post(f"/v1/client/allocation/{allocation['ID']}/restart", {"TaskName": "box"})
        until(lambda: self.execute(allocation, "raw", everyone).split()[:3] == expected[:3], "one namespace again", 60)
        self.await_body(self.url(allocation, "http"), "from-exec")

    def test_a_group_of_containers_alone_needs_no_plug_in(self) -> None:
        self.submit("containers", BRIDGE, task("box", serve("from-docker", "8080"), "docker"))
        (allocation,) = self.running("containers")
        self.await_body(self.url(allocation, "http"), "from-docker")
        self.assertFalse(self.namespace(allocation).exists())

    def test_a_task_on_macvlan_is_reached_at_its_own_address_and_again_after_a_reboot(self) -> None:
        network = 'network {\n mode = "cni/lan"\n cni {\n args = { IP = "10.200.0.12${NOMAD_ALLOC_INDEX}" }\n}\n}'
        service = 'service {\n name = "lan"\n provider = "nomad"\n port = 8080\n address_mode = "alloc"\n}'
        self.submit("lan", network, service, 'restart { delay = "1s" }', task("web", serve("on-the-lan", "8080")))
        (allocation,) = self.running("lan")
        self.assertEqual("node-2", allocation["NodeName"])
        (listed,) = until(lambda: self.lab.get("/v1/service/lan"), "the service")
        self.assertEqual(("10.200.0.120", 8080), (listed["Address"], listed["Port"]))
        self.await_body("http://10.200.0.120:8080/", "on-the-lan")

        # A reboot takes processes and mounts, and leaves the lease on the disk.
        self.lab.kill_agent("node-2")
        for supervisor in (self.lab.home / "node-2" / "runs").glob("*/supervisor"):
            sh(f"kill -KILL {supervisor.read_text()}")
        sh(f"umount {self.namespace(allocation)}")
        until(lambda: not fetch("http://10.200.0.120:8080/"), "the address to go")
        self.lab.start_agent("node-2")
        until(lambda: sh("ip neigh flush dev node0") or fetch("http://10.200.0.120:8080/"), "the address to return", 60)
        self.assertEqual(allocation["ID"], self.running("lan")[0]["ID"])

    def test_a_network_that_no_node_has_is_named_and_a_plug_in_that_refuses_is_quoted(self) -> None:
        self.submit("nowhere", 'network { mode = "cni/wan" }', task("web", "sleep 600"))
        outside = 'network {\n mode = "cni/lan"\n cni {\n args = { IP = "10.9.9.9" }\n}\n}'
        self.submit("outside", outside, task("web", "sleep 600"))
        until(lambda: 'network "cni/wan"' in self.lab.steppe("job", "explain", "nowhere").stdout, "the explanation")

        def events() -> str:
            return str([it["TaskStates"] for it in self.lab.get("/v1/job/outside/allocations")])

        until(lambda: re.search(r"macvlan failed: .*10\.9\.9\.9", events()), "the plug-in's reason")

    def test_mode_none_has_loopback_alone(self) -> None:
        self.submit("alone", 'network { mode = "none" }', task("idle", "sleep 600"))
        (allocation,) = self.running("alone")
        self.assertEqual(
            ["lo"],
            re.findall(r"\d+: (\w+): <LOOPBACK,UP|eth", sh(f"nsenter --net={self.namespace(allocation)} ip -o link")),
        )

    def test_an_agent_that_lost_its_state_removes_the_namespace(self) -> None:
        self.submit("forgotten", on("node-2"), BRIDGE, task("idle", "sleep 600"))
        (allocation,) = self.running("forgotten")
        self.lab.kill_agent("node-2")
        self.lab.call("DELETE", "/v1/job/forgotten?purge=true")
        with sqlite3.connect(self.lab.home / "node-2" / "agent.db") as state:
            state.execute("DELETE FROM allocation")
        state.close()
        self.lab.start_agent("node-2")
        until(lambda: not self.namespace(allocation).exists(), "the namespace to go", 60)
