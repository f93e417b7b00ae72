#!/usr/bin/env python3
"""The base and the Sentinel overlay, or the one that is named.

Run it as: system-tests/lab/with-kubernetes system-tests/deploy/kubernetes.py [base|sentinel]
"""

import subprocess
import sys

from scenario import PATIENCE, Deployed, require_lab, run, step


def kubectl(*args: str, stdin: str | None = None) -> str:
    return run("kubectl", "--namespace", "steppe", *args, stdin=stdin)


def await_rollout(*workloads: str) -> None:
    for workload in workloads:
        kubectl("rollout", "status", workload, f"--timeout={PATIENCE}s")


def install(directory: str) -> Deployed:
    kubectl("apply", "-k", directory)
    kubectl("create", "secret", "generic", "steppe", "--from-env-file=/dev/stdin", stdin=run("./steppe", "secrets"))
    await_rollout("statefulset/redis", "statefulset/scheduler", "deployment/gateway")
    kubectl("wait", "--for=condition=Ready", "pod", "--all", f"--timeout={PATIENCE}s")
    cluster = Deployed("http://gateway.steppe.svc.cluster.local:4646")
    cluster.await_leader()
    cluster.token = cluster.post("/v1/acl/bootstrap")["SecretID"]
    step(f"{directory} is ready")
    cluster.run_example()
    cluster.assert_logs_arrive()
    cluster.scale_guarded(3)
    step("a job runs and scales")
    return cluster


def base() -> None:
    cluster = install("k8s/base")
    with cluster.losing_nothing("rolling-restart"):
        kubectl("rollout", "restart", "statefulset/scheduler", "deployment/gateway")
        await_rollout("statefulset/scheduler", "deployment/gateway")
    cluster.scale_guarded(4)


def redis_primary() -> str:
    ask = ("redis-cli", "-p", "26379", "sentinel", "get-master-addr-by-name", "steppe")
    return kubectl("exec", "sentinel-0", "--", *ask).split()[0]


def sentinel() -> None:
    cluster = install("k8s/overlays/sentinel")
    with cluster.losing_nothing("deleted-primary"):
        kubectl("delete", "pod", redis_primary())
        await_rollout("statefulset/redis")

    primary = redis_primary()
    with cluster.losing_nothing("deleted-primary-and-its-disk"):
        kubectl("delete", "persistentvolumeclaim", f"data-{primary}", "--wait=false")
        kubectl("delete", "pod", primary)
        await_rollout("statefulset/redis")
    assert redis_primary() != primary, "an empty Redis came back as the primary"
    cluster.scale_guarded(4)


def main(names: list[str]) -> None:
    run("./steppe", "image")
    run("kube-load", "steppe:local")
    step("the image is on the node")
    for name in names:
        {"base": base, "sentinel": sentinel}[name]()
        if name != names[-1]:
            kubectl("delete", "namespace", "steppe")
            run("rm", "-rf", "/var/lib/steppe-agent")  # the lab's own, thrown-away /var/lib


if __name__ == "__main__":
    require_lab()
    try:
        main(sys.argv[1:] or ["base", "sentinel"])
    except BaseException:
        logs = ["logs", "--selector=app.kubernetes.io/name=steppe", "--prefix", "--tail=15"]
        for args in (["get", "pods"], logs):
            subprocess.run(["kubectl", "--namespace", "steppe", *args], check=False)
        raise
