"""A Steppe agent and a Nomad client on one machine, with one Docker engine. Run it under lab/with-docker, as root."""

import os
import subprocess
import unittest
from typing import Any

from cluster import Cluster, Peer, Steppe, until
from moves import Move, live
from stack import Api
from support import Json, group, job, ports, rollout, task

CNI_PATH = os.environ.get("CNI_PATH", "/usr/lib/cni")
SERVE = "cd $NOMAD_TASK_DIR; echo $NOMAD_ALLOC_ID > index.html; exec busybox httpd -f -p $NOMAD_PORT_http"


def docker(*args: str, stdin: str = "") -> str:
    return subprocess.run(["docker", *args], input=stdin, text=True, capture_output=True, check=True).stdout.strip()


class PeerWithDocker(Peer):
    """It looks for dangling containers every second, where the default is five minutes, and uses cgroups."""

    def agent(self, name: str, http: int, rpc: int, role: dict[str, Any]) -> None:
        if "client" in role:
            role["client"] |= {"cni_path": CNI_PATH}
            role["client"]["options"]["driver.allowlist"] += ",docker"
            role["client"]["options"]["fingerprint.allowlist"] += ",bridge,cni"
            collection = {"image": False, "dangling_containers": [{"period": "1s", "creation_grace": "1m"}]}
            role["plugin"] = [
                {"raw_exec": [{"config": [{"enabled": True}]}]},
                {"docker": [{"config": [{"infra_image": "sleeper:1", "gc": [collection]}]}]},
            ]
        super().agent(name, http, rpc, role)


def web(job_id: str) -> Json:
    """A container on the host's ports, a container in a bridge group, and a process in a bridge group."""
    config = {"image": "busybox:1", "command": "sh", "args": ["-c", SERVE]}
    bridge = [ports("http")[0] | {"Mode": "bridge"}]
    return job(
        job_id,
        group(task(Driver="docker", Config=config | {"ports": ["http"]}), Networks=ports("http"), Update=rollout()),
        group(task(Driver="docker", Config=config), name="bridged", Networks=bridge, Update=rollout()),
        group(task(SERVE), name="process", Networks=bridge, Update=rollout()),
    )


@unittest.skipUnless(os.environ.get("DOCKER_HOST") or os.environ.get("CI"), "needs lab/with-docker")
class BesideNomad(unittest.TestCase):
    def assert_serves(self, cluster: Cluster, job_id: str) -> set[str]:
        """Each allocation answers with its own ID, and has never restarted. Returns their addresses on bridges."""
        until(lambda: len(live(cluster, job_id)) == 3, f"three allocations of {job_id}", 60)
        addresses = set()
        for stub in live(cluster, job_id):
            alloc = cluster.get(f"/v1/allocation/{stub['ID']}")
            port = alloc["AllocatedResources"]["Shared"]["Ports"][0]
            server = Api(f"http://{port['HostIP']}:{port['Value']}", {})
            until(lambda api=server, own=stub["ID"]: own in api.request("GET", "/").text, stub["Name"])  # type: ignore[misc]
            self.assertEqual(alloc["TaskStates"]["main"]["Restarts"], 0)
            addresses.add((alloc.get("NetworkStatus") or {}).get("Address", ""))
        return addresses - {""}

    def test_neither_harms_the_containers_processes_or_networks_of_the_other(self) -> None:
        docker("build", "-t", "sleeper:1", "-", stdin='FROM busybox:1\nSTOPSIGNAL KILL\nCMD ["sleep", "3600"]')
        nomad = self.enterContext(PeerWithDocker())
        flags = ("--min-dynamic-port", "32001", "--max-dynamic-port", "32767", "--cni-path", CNI_PATH)
        steppe = Steppe(flags=flags)
        move = Move(nomad, self.enterContext(steppe))  # type: ignore[arg-type]
        for name in ("stays", "moves"):
            move.start_on_nomad(web(name), running=3)
        move.copy("moves")

        move.run("cut-over", "moves")
        bait = docker("run", "-d", "--label", "com.hashicorp.nomad.alloc_id=unknown", "sleeper:1")
        until(lambda: bait not in docker("ps", "-q", "--no-trunc"), "Nomad to kill a younger container", 120, every=1)
        theirs, ours = self.assert_serves(nomad, "stays"), self.assert_serves(steppe, "moves")
        self.assertTrue(theirs and ours and not theirs & ours, (theirs, ours))

        steppe.crash_and_restart()  # a new agent removes what it takes for its own leftovers
        client = nomad.processes.pop()
        client.kill()
        client.wait()
        nomad.spawn("node-1", [str(word) for word in client.args])  # type: ignore[union-attr]
        self.assert_serves(nomad, "stays")
        nomad.call("DELETE", "/v1/job/stays")
        until(lambda: not live(nomad, "stays"), "the new client to take its networks down", 60)
        self.assert_serves(steppe, "moves")

        nomad.call("DELETE", "/v1/job/moves?purge=true")  # as its garbage collector would
        move.run("cut-over", "-back", "moves")
        self.assert_serves(nomad, "moves")
