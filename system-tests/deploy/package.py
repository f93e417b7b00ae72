#!/usr/bin/env python3
"""Both tarballs, unpacked outside the checkout, and a fresh clone: each runs an example.

Run it as: system-tests/deploy/package.py [tarball|clone]
"""

import os
import signal
import subprocess
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from scenario import ROOT, Deployed, run, step, until

from cluster import free_port  # isort: skip (scenario puts it on the path)


def runs_the_example(home: Path, launcher: str) -> None:
    """Starts the README's first command, and scales its job with the `curl` that it prints."""
    port, log = free_port(), home.parent / "dev.log"
    with log.open("w") as output:
        command = [launcher, "dev", "examples/hello.nomad.hcl", "--port", str(port), "--docker-endpoint", "off"]
        dev = subprocess.Popen(command, cwd=home, stdout=output, stderr=output)
    try:
        until(lambda: "curl" in log.read_text() or dev.poll() is not None, "the welcome", 900, every=0.5)
        assert dev.poll() is None, log.read_text()
        cluster = Deployed(f"http://127.0.0.1:{port}")
        cluster.await_running(2)
        (curl,) = (line for line in log.read_text().splitlines() if line.strip().startswith("curl"))
        run("bash", "-c", curl)
        cluster.await_running(3)
        assert "greeter" in run(launcher, "job", "status", "-address", cluster.address, "hello", cwd=home)
    finally:
        dev.send_signal(signal.SIGTERM)
        dev.wait(60)


def tarball(scratch: Path) -> None:
    # A root builder's copies keep the owner of their source, so this stands for a builder who is not root.
    licence = (ROOT / "LICENSE").stat()
    try:
        with suppress(PermissionError):
            os.chown(ROOT / "LICENSE", 1234, 1234)
        archive = run("./steppe", "dist").strip()
    finally:
        os.chown(ROOT / "LICENSE", licence.st_uid, licence.st_gid)
    (with_java,) = Path(archive).parent.glob(Path(archive).name.replace(".tar.gz", "-*.tar.gz"))
    for packed in (Path(archive), with_java):
        with tarfile.open(packed) as members:
            assert {(it.uid, it.gid, it.uname, it.mode & 0o022) for it in members if not it.issym()} == {(0, 0, "", 0)}
        run("tar", "-xzf", str(packed), cwd=scratch)
        home = scratch / packed.name.removesuffix(".tar.gz")
        runs_the_example(home, "bin/steppe")
        step(f"{packed.name} runs an example")
    uses_its_own_java_and_caches(home)


def uses_its_own_java_and_caches(home: Path) -> None:
    """AOTMode=on makes a cache that does not fit an error. One with machine code would map a region for it."""
    options = "-XX:AOTMode=on -Xlog:aot=info -XshowSettings:properties"
    for command in ("server", "agent", "version"):
        started = subprocess.run(
            ["bin/steppe", command, "--help"],
            cwd=home,
            env={"PATH": "/usr/bin:/bin", "STEPPE_JAVA_OPTS": options},
            capture_output=True,
            text=True,
            check=True,
        )
        assert f"java.home = {home}/runtime" in started.stderr, started.stderr
        assert "(ReadOnly)" in started.stdout, command
        assert "(Code)" not in started.stdout, command
    step("it uses its own Java and start-up caches, which hold no machine code")


def clone(scratch: Path) -> None:
    run("git", "clone", "--quiet", ROOT.as_uri(), "steppe", cwd=scratch)
    runs_the_example(scratch / "steppe", "./steppe")
    step("a fresh clone builds itself and runs an example")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["tarball", "clone"]:
        with tempfile.TemporaryDirectory() as directory:
            {"tarball": tarball, "clone": clone}[name](Path(directory))
