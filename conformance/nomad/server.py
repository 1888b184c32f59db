"""A real Nomad server on loopback, with made-up nodes. No client runs, and so no task."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

import msgpack

from conformance.nomad.random_jobs import POOLS

# An agent polls Consul even with auto-join off, so it is given a socket that does not exist.
CONFIG = """
data_dir = "{dir}/data"
bind_addr = "127.0.0.1"
disable_update_check = true
ports {{
  http = {http}
  rpc = {rpc}
  serf = {serf}
}}
advertise {{
  http = "127.0.0.1"
  rpc = "127.0.0.1"
  serf = "127.0.0.1"
}}
client {{ enabled = false }}
server {{
  enabled = true
  bootstrap_expect = 1
  heartbeat_grace = "24h"
}}
consul {{
  address = "unix://{dir}/no-consul.sock"
  auto_advertise = false
  server_auto_join = false
  client_auto_join = false
}}
vault {{ enabled = false }}
"""


def wait_for(check):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, RuntimeError):
            if check():
                return
        time.sleep(0.1)
    raise TimeoutError("the Nomad server did not get there in 60 s")


class Server:
    def __init__(self):
        with contextlib.ExitStack() as stack:
            sockets = {n: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for n in ["http", "rpc", "serf"]}
            self.ports = {name: s.getsockname()[1] for name, s in sockets.items()}
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def api(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        try:
            with self.opener.open(f"http://127.0.0.1:{self.ports['http']}/v1/{path}", data, 60) as reply:
                return json.loads(reply.read() or "null")
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path}: {error.read().decode()}") from None

    def rpc(self, method, **body):
        with socket.create_connection(("127.0.0.1", self.ports["rpc"]), 60) as conn:
            header = msgpack.packb({"ServiceMethod": method, "Seq": 1})
            conn.sendall(b"\x01" + header + msgpack.packb({"Region": "global", **body}))  # 1: plain Nomad RPC
            if error := next(msgpack.Unpacker(conn.makefile("rb", buffering=0)))["Error"]:
                raise RuntimeError(f"{method}: {error}")

    def parse(self, hcl):
        return self.api("jobs/parse", {"JobHCL": hcl, "Canonicalize": True})

    def add_node(self, node, state="ready"):
        path = f"node/{node['ID']}"
        self.rpc("Node.Register", Node=node | {"Status": "down" if state == "down" else "ready"})
        if state == "ineligible":
            self.api(f"{path}/eligibility", {"Eligibility": "ineligible"})
        if state == "draining":  # a drain ends at once unless there is a batch allocation to wait for
            group = {"Name": "hold", "Tasks": [{"Name": "hold", "Driver": "raw_exec"}], "Constraints": [pin(node)]}
            self.api("jobs", {"Job": {"ID": node["Name"], "Type": "batch", "NodePool": "all", "TaskGroups": [group]}})
            wait_for(lambda: self.api(f"{path}/allocations"))
            self.api(f"{path}/drain", {"DrainSpec": {"Deadline": 24 * 3600 * 10**9}})

    def placed(self, job, group):
        plan = self.api(f"job/{job['ID']}/plan", {"Job": job | {"TaskGroups": [group]}})
        wanted = (plan["Annotations"]["DesiredTGUpdates"] or {}).get(group["Name"], {}).get("Place", 0)
        failed = (plan["FailedTGAllocs"] or {}).get(group["Name"])
        # Place includes the failures, except all of a system job's and those a sysbatch job filtered out.
        if not failed or job["Type"] == "system" or (job["Type"] == "sysbatch" and failed["NodesFiltered"]):
            return wanted
        return wanted - 1 - failed["CoalescedFailures"]

    def snapshot(self, path):
        """Write the nodes to a file with the real command."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("NOMAD_")}
        env["NOMAD_ADDR"] = f"http://127.0.0.1:{self.ports['http']}"
        subprocess.run([sys.executable, "-m", "bot", "snapshot", "--nomad", "-o", path], env=env, check=True)

    def verdict(self, job, group, nodes):
        def fits(node):
            return self.placed(job, group | {"Count": 1, "Constraints": [*(group["Constraints"] or []), pin(node)]})

        return {"fits": sorted(node["Name"] for node in nodes if fits(node)), "placed": self.placed(job, group)}


def pin(node):
    return {"LTarget": "${node.unique.id}", "Operand": "=", "RTarget": node["ID"]}


@contextlib.contextmanager
def serve(nomad):
    with tempfile.TemporaryDirectory() as folder:
        server, config = Server(), Path(folder, "server.hcl")
        config.write_text(CONFIG.format(dir=folder, **server.ports))
        process = subprocess.Popen([nomad, "agent", "-config", config], env={}, stdout=subprocess.DEVNULL)
        try:
            wait_for(lambda: server.api("operator/keyring/keys"))  # there is a leader, and it can sign
            for pool in POOLS[1:]:  # a job that names an unknown pool is refused outright
                server.api("node/pools", {"Name": pool})
            yield server
        finally:
            process.kill()
            process.wait()
