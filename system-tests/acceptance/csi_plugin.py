#!/usr/bin/python3
"""A CSI plug-in for tests: `csi_plugin.py STORE NODE [--no-attach]`, on the socket that CSI_ENDPOINT names.

A volume is a directory in STORE, which every instance shares, and is staged and published by bind mounts. A call that
comes out of order is refused, and noted in STORE/violations. Files in STORE steer it:

  faults/METHOD   "fail" fails the call; "hang" does it and then withholds the answer while the file says so
  hung/METHOD     written by the plug-in while it hangs: its process ID and node
  off/NODE        the machine is off, so its volumes may be detached while they are mounted

It needs Debian's python3-grpcio, and root.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

STORE, NODE = Path(sys.argv[1]), sys.argv[2]
ATTACHES = "--no-attach" not in sys.argv
SINGLE_NODE_MODES = (1, 2)
State = dict[str, Any]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def field(number: int, *values: int | str | bytes) -> bytes:
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(content)) + content
    return encoded


def entries(number: int, pairs: dict[str, str]) -> bytes:
    return field(number, *(field(1, key) + field(2, value) for key, value in pairs.items()))


class Message:
    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[Any]] = {}
        self.rest = data
        while self.rest:
            tag, value = self.take_varint(), self.take_varint()
            content, self.rest = (self.rest[:value], self.rest[value:]) if tag & 7 else (value, self.rest)
            self.fields.setdefault(tag >> 3, []).append(content)

    def take_varint(self) -> int:
        byte, self.rest = self.rest[0], self.rest[1:]
        return byte if byte < 0x80 else byte & 0x7F | self.take_varint() << 7

    def number(self, number: int) -> int:
        return int(self.fields.get(number, [0])[-1])

    def text(self, number: int) -> str:
        return str(self.fields.get(number, [b""])[-1].decode())

    def at(self, number: int) -> Message:
        return Message(self.fields.get(number, [b""])[-1])

    def pairs(self, number: int) -> dict[str, str]:
        return {entry.text(1): entry.text(2) for entry in map(Message, self.fields.get(number, []))}


class OutOfOrderError(Exception):
    pass


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise OutOfOrderError(complaint)


def is_mounted(path: str) -> bool:
    return any(line.split()[4] == path for line in Path("/proc/self/mountinfo").read_text().splitlines())


def bind(source: str | Path, target: str, read_only: bool = False) -> None:
    if not is_mounted(target):
        subprocess.run(["mount", "-o", "bind,ro" if read_only else "bind", source, target], check=True)


def unbind(target: str) -> None:
    if is_mounted(target):
        subprocess.run(["umount", target], check=True)


def copy(source: str, target: str) -> None:
    subprocess.run(["cp", "-aT", STORE / source, STORE / target], check=True)


def capabilities(*types: int) -> bytes:
    return field(1, *(field(1, field(1, kind)) for kind in types))


def volume_of(state: State, request: Message, secrets_field: int = 0) -> State:
    volume: State = state["volumes"][request.text(1)]
    require(not secrets_field or request.pairs(secrets_field) == volume["secrets"], "the volume's secrets are missing")
    return volume


def describe(volume_id: str, volume: State) -> bytes:
    topology = field(5, *(entries(1, segments) for segments in volume["topologies"]))
    return field(1, field(1, volume["bytes"]) + field(2, volume_id) + entries(3, {"of": volume_id}) + topology)


def create_volume(state: State, request: Message) -> bytes:
    volume_id, source = f"vol-{request.text(1)}", request.at(6)
    if volume_id not in state["volumes"]:
        if origin := source.at(1).text(1) or source.at(2).text(1):
            copy(origin, volume_id)
        (STORE / volume_id).mkdir(exist_ok=True)
        (STORE / volume_id).chmod(0o777)
        state["volumes"][volume_id] = {
            "bytes": request.at(2).number(1),
            "secrets": request.pairs(5),
            "topologies": [Message(each).pairs(1) for each in request.at(7).fields.get(1, [])],
            "attached": [],
            "staged": {},
            "published": {},
        }
    return describe(volume_id, state["volumes"][volume_id])


def delete_volume(state: State, request: Message) -> bytes:
    if request.text(1) in state["volumes"]:
        volume = volume_of(state, request, 2)
        require(not volume["attached"] and not volume["staged"], "deleted while in use")
        shutil.rmtree(STORE / request.text(1))
        del state["volumes"][request.text(1)]
    return b""


def validate(state: State, request: Message) -> bytes:
    volume_of(state, request)
    return field(1, b"")


def attach(state: State, request: Message) -> bytes:
    volume, node = volume_of(state, request, 5), request.text(2)
    others = set(volume["attached"]) - {node}
    require(ATTACHES, "attached by a plug-in that cannot")
    require(not others or request.at(3).at(3).number(1) not in SINGLE_NODE_MODES, "attached to a second node")
    volume["attached"] = [*others, node]
    return entries(1, {"to": node})


def detach(state: State, request: Message) -> bytes:
    volume, node = volume_of(state, request, 3), request.text(2)
    require(node not in volume["staged"] or (STORE / "off" / node).exists(), "detached while staged")
    volume["attached"] = [other for other in volume["attached"] if other != node]
    return b""


def stage(state: State, request: Message) -> bytes:
    volume, path = volume_of(state, request, 5), request.text(3)
    require(not ATTACHES or (NODE in volume["attached"] and request.pairs(2) == {"to": NODE}), "staged before attach")
    require(request.pairs(6) == {"of": request.text(1)}, "the volume's context is missing")
    require(volume["staged"].setdefault(NODE, path) == path, "staged in two places")
    volume["flags"] = [flag.decode() for flag in request.at(4).at(2).fields.get(2, [])]
    bind(STORE / request.text(1), path)
    return b""


def unstage(state: State, request: Message) -> bytes:
    volume = volume_of(state, request)
    require(NODE not in volume["published"].values(), "unstaged while published")
    unbind(request.text(2))
    volume["staged"].pop(NODE, None)
    return b""


def publish(state: State, request: Message) -> bytes:
    volume, target = volume_of(state, request, 7), request.text(4)
    require(volume["staged"].get(NODE) == request.text(3), "published before stage")
    if 1 in request.at(5).fields:  # as a block device
        Path(target).touch()
        bind("/dev/zero", target)
    else:
        Path(target).mkdir(exist_ok=True)
        bind(request.text(3), target, bool(request.number(6)))
    volume["published"][target] = NODE
    return b""


def unpublish(state: State, request: Message) -> bytes:
    unbind(request.text(2))
    volume_of(state, request)["published"].pop(request.text(2), None)
    return b""


def describe_snapshot(snapshot_id: str, volume_id: str) -> bytes:
    return field(1, field(2, snapshot_id) + field(3, volume_id) + field(4, field(1, int(time.time()))) + field(5, 1))


def create_snapshot(state: State, request: Message) -> bytes:
    snapshot_id = f"snap-{request.text(2)}"
    volume_of(state, request, 3)
    copy(request.text(1), snapshot_id)
    state["snapshots"][snapshot_id] = request.text(1)
    return describe_snapshot(snapshot_id, request.text(1))


def delete_snapshot(state: State, request: Message) -> bytes:
    if state["snapshots"].pop(request.text(1), None):
        shutil.rmtree(STORE / request.text(1))
    return b""


METHODS: dict[str, Callable[[State, Message], bytes]] = {
    "Probe": lambda *_: b"",
    "GetPluginInfo": lambda *_: field(1, "test.steppe.dev") + field(2, "1"),
    "GetPluginCapabilities": lambda *_: capabilities(1, 2),
    "ControllerGetCapabilities": lambda *_: capabilities(1, 3, 5, 6, 7, *([2] if ATTACHES else [])),
    "NodeGetCapabilities": lambda *_: capabilities(1),
    "NodeGetInfo": lambda *_: field(1, NODE) + field(3, entries(1, {"host": NODE})),
    "CreateVolume": create_volume,
    "DeleteVolume": delete_volume,
    "ValidateVolumeCapabilities": validate,
    "ListVolumes": lambda state, _: field(1, *(describe(*each) for each in state["volumes"].items())),
    "ControllerPublishVolume": attach,
    "ControllerUnpublishVolume": detach,
    "NodeStageVolume": stage,
    "NodeUnstageVolume": unstage,
    "NodePublishVolume": publish,
    "NodeUnpublishVolume": unpublish,
    "CreateSnapshot": create_snapshot,
    "DeleteSnapshot": delete_snapshot,
    "ListSnapshots": lambda state, _: field(1, *(describe_snapshot(*each) for each in state["snapshots"].items())),
}


def fault(method: str) -> str:
    try:
        return (STORE / "faults" / method).read_text()
    except FileNotFoundError:
        return ""


def replace(file: Path, text: str) -> None:
    (partial := file.with_suffix(f".{os.getpid()}")).write_text(text)
    partial.replace(file)


def serve(method: str, request: bytes, context: grpc.ServicerContext) -> bytes:
    if fault(method) == "fail":
        context.abort(grpc.StatusCode.INTERNAL, "told to fail: 100% on purpose")
    file = STORE / "state.json"
    with (STORE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        state = json.loads(file.read_text()) if file.exists() else {"volumes": {}, "snapshots": {}}
        try:
            reply = METHODS[method](state, Message(request))
        except KeyError as missing:
            context.abort(grpc.StatusCode.NOT_FOUND, f"no such volume: {missing}")
        except OutOfOrderError as complaint:
            with (STORE / "violations").open("a") as violations:
                print(method, NODE, complaint, file=violations)
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, str(complaint))
        replace(file, json.dumps(state))
    if fault(method) == "hang":
        replace(STORE / "hung" / method, f"{os.getpid()} {NODE}")
        while fault(method) == "hang":
            time.sleep(0.05)
    return reply


class Handler(grpc.GenericRpcHandler):
    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        service, method = details.method.split("/")[1:]
        own = (
            "Identity"
            if method.startswith(("Probe", "GetPlugin"))
            else "Node"
            if method[:4] == "Node"
            else "Controller"
        )
        if service != f"csi.v1.{own}" or method not in METHODS:
            return None
        return grpc.unary_unary_rpc_method_handler(lambda request, context: serve(method, request, context))


if __name__ == "__main__":
    for name in ("faults", "hung", "off"):
        (STORE / name).mkdir(parents=True, exist_ok=True)
    server = grpc.server(ThreadPoolExecutor(16), handlers=[Handler()])
    server.add_insecure_port(os.environ["CSI_ENDPOINT"])
    server.start()
    server.wait_for_termination()
