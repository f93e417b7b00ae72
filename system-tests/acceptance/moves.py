"""What the tests of a move from Nomad share: the `steppe` command between two clusters, and jobs that leave a trace."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from cluster import Cluster, Steppe, until
from support import Json, group, job, task


class Move:
    """A Nomad, and the Steppe that takes over from it."""

    def __init__(self, nomad: Cluster, steppe: Steppe) -> None:
        self.nomad, self.steppe = nomad, steppe

    def spawn(self, *args: str, **env: str) -> subprocess.Popen[str]:
        """Starts `steppe COMMAND -from NOMAD ARGS`. FROM in `env` replaces Nomad's address."""
        tokens = {"STEPPE_TOKEN": self.steppe.token, "STEPPE_IMPORT_TOKEN": self.nomad.token}
        return subprocess.Popen(
            [str(self.steppe.launcher), args[0], "-from", env.get("FROM", self.nomad.address), *args[1:]],
            env=os.environ | {"STEPPE_ADDR": self.steppe.address} | tokens | env,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, *args: str, code: int = 0, **env: str) -> str:
        return self.finish(self.spawn(*args, **env), code)

    def finish(self, process: subprocess.Popen[str], code: int = 0) -> str:
        try:
            output = process.communicate(timeout=240)[0]
        finally:
            process.kill()
        assert process.returncode == code, f"{process.args!r} exited with {process.returncode}\n{output}"
        return output

    def run_killed_after_each_write(self, *args: str) -> int:
        """Runs the command again and again, until it ends by itself with success. Returns how often it was killed."""
        running: list[subprocess.Popen[str]] = []
        with self.killing_proxy(self.nomad, running) as nomad, self.killing_proxy(self.steppe, running) as steppe:
            for kills in range(12):
                running[:] = [self.spawn(*args, FROM=nomad, STEPPE_ADDR=steppe)]
                output = running[0].communicate(timeout=240)[0]
                if running[0].returncode != -signal.SIGKILL:
                    assert running[0].returncode == 0, output
                    return kills
        raise AssertionError("the command makes no progress")

    @staticmethod
    @contextmanager
    def killing_proxy(cluster: Cluster, running: list[subprocess.Popen[str]]) -> Iterator[str]:
        """Passes requests on, but kills the command before it hears the answer to a write that is new."""
        seen: set[tuple[str, str, bytes]] = set()

        class Proxy(BaseHTTPRequestHandler):
            def forward(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = cluster.request(self.command, self.path, body or None)
                write = (self.command, self.path, body if "/import" in self.path else b"")
                if self.command != "GET" and "/plan" not in self.path and write not in seen:
                    seen.add(write)
                    os.killpg(running[0].pid, signal.SIGKILL)
                    return
                self.send_response(reply.status)
                self.send_header("X-Nomad-Index", reply.headers.get("X-Nomad-Index", "0"))
                self.end_headers()
                self.wfile.write(reply.text.encode())

            do_GET = do_PUT = do_DELETE = forward

            def log_message(self, *_: Any) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()

    def start_on_nomad(self, spec: Json, running: int = 1) -> None:
        self.nomad.post("/v1/jobs", {"Job": spec})
        until(lambda: len(live(self.nomad, spec["ID"])) == running, f"{spec['ID']} on Nomad", 60)

    def copy(self, job_id: str) -> None:
        """What `steppe import` does for one job, without the cost of the command."""
        self.steppe.post("/v1/jobs", {"Job": self.nomad.get(f"/v1/job/{job_id}") | {"Stop": True, "Region": ""}})

    def where(self, job_id: str) -> tuple[int, int]:
        """How many of the job's allocations run on Nomad, and how many on Steppe."""
        return len(live(self.nomad, job_id)), len(live(self.steppe, job_id))


def live(cluster: Cluster, job_id: str) -> list[Json]:
    return [it for it in cluster.get(f"/v1/job/{job_id}/allocations") if it["ClientStatus"] == "running"]


def ticking(job_id: str, log: Path, every: int) -> Json:
    """A periodic job whose children each add their ID to `log`."""
    schedule = {"Enabled": True, "SpecType": "cron", "Spec": f"*/{every} * * * * * *"}
    return job(job_id, group(task(f"echo $NOMAD_JOB_ID >> {log}")), kind="batch", Periodic=schedule)


def assert_every_turn_ran_once(move: Move, job_id: str, log: Path, every: int, holder: Cluster) -> None:
    """Lets `holder` launch once more, stops the job, and looks for gaps and doubles among all its launches."""

    def children(cluster: Cluster) -> list[Json]:
        return list(cluster.get(f"/v1/jobs?prefix={job_id}/"))

    before = len(children(holder))
    until(lambda: len(children(holder)) > before, "a further launch", 60)
    holder.call("DELETE", f"/v1/job/{job_id}")
    until(lambda: all(it["Status"] == "dead" for it in children(move.nomad) + children(move.steppe)), "its end", 120)
    turns = sorted(int(line.rsplit("-", 1)[1]) for line in log.read_text().split())
    assert turns == list(range(turns[0], turns[-1] + 1, every)), turns
