"""A throwaway etcd, kube-apiserver, kube-scheduler and one controller on loopback. There is no kubelet."""

import contextlib
import http.client
import json
import secrets
import ssl
import subprocess
import sys
import time

from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.clusters.live import plural
from bot.support import tools
from tests.support.loopback import eventually, free_port, serving

HOST = "127.0.0.1"
KUBERNETES = "1.34.3"
VETOED = "vetoed"  # the namespace whose pods are never bound, so that none of them influences another
_NAMESPACED = (
    "Pod",
    "PersistentVolumeClaim",
    "LimitRange",
    "ResourceQuota",
    "ServiceAccount",
    "PodDisruptionBudget",
    "ResourceClaimTemplate",
)


class ControlPlane(contextlib.ExitStack):
    def __init__(self, directory, binds=lambda namespace: namespace != VETOED):
        super().__init__()
        self.binds, self._connection, self._last_used = binds, None, 0
        self.directory, self.port, self.token = directory, free_port(), secrets.token_hex(16)
        self.certificate = directory / "apiserver.crt"
        self.processes = {}
        self.feasible = {}  # pod → the nodes that passed the scheduler's own filters

    def start_api(self, *flags):
        client, peer = (f"http://{HOST}:{free_port()}" for _ in range(2))
        self._spawn(
            tools.install("etcd", "3.4.16") / "etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        key = rsa.generate_private_key(65537, 2048).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (self.directory / "accounts.key").write_bytes(key)
        (self.directory / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self._spawn(
            _server("kube-apiserver"),
            f"--etcd-servers={client}",
            f"--secure-port={self.port}",
            f"--bind-address={HOST}",
            f"--advertise-address={HOST}",
            f"--service-account-issuer=https://{HOST}:{self.port}",
            "--cert-dir=.",
            "--allow-privileged=true",
            "--enable-priority-and-fairness=false",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--disable-admission-plugins=ServiceAccount",
            *flags,
        )
        eventually(self._is_ready, pause=0.25)
        self.kubeconfig = self.kubeconfig_for(self.token)

    def kubeconfig_for(self, token):
        server = {"server": f"https://{HOST}:{self.port}", "certificate-authority": str(self.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        path = self.directory / f"kubeconfig-{secrets.token_hex(4)}"
        path.write_text(json.dumps(config))
        return path

    def snapshot(self, *flags, kubeconfig=None):
        """Runs `placement-bot snapshot` with the real kubectl, which knows of no other cluster."""
        environment = {
            "PATH": str(tools.install("kubernetes-client", KUBERNETES)),
            "KUBECONFIG": str(kubeconfig or self.kubeconfig),
            "HOME": str(self.directory),
        }
        command = [sys.executable, "-m", "bot", "snapshot", *flags]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def start_controllers(self, controller):
        """Once the nodes exist, so that the scheduler knows them all before its first verdict."""
        extender = self.enter_context(serving(self._filter))
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 2000, "burst": 4000},
            "leaderElection": {"leaderElect": False},
            "percentageOfNodesToScore": 100,
            "profiles": [{"plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
            "extenders": [
                {"urlPrefix": extender, "filterVerb": "filter", "nodeCacheCapable": True, "httpTimeout": "60s"}
            ],
        }
        (self.directory / "scheduler.json").write_text(json.dumps(config))
        self._spawn(_server("kube-scheduler"), "--config=scheduler.json", "--secure-port=0")
        self._spawn(
            _server("kube-controller-manager"),
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={controller}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        )

    def add_node(self, node):
        self.call("POST", "/api/v1/nodes", node)
        # Admission taints a new node as not ready.
        self.call("PATCH", f"/api/v1/nodes/{node['metadata']['name']}", {"spec": {"taints": node["spec"]["taints"]}})

    def add_namespace(self, name):
        self.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    def create(self, manifest):
        self.call("POST", path_of(manifest), manifest)
        if "status" in manifest:
            path = f"{path_of(manifest)}/{manifest['metadata']['name']}/status"
            self.call("PATCH", path, {"status": manifest["status"]})

    def refusal(self, manifest):
        """Why the API server would not store it, or None."""
        status, body = self.request("POST", f"{path_of(manifest)}?dryRun=All&fieldValidation=Strict", manifest)
        assert status in (201, 400, 422), body
        return None if status == 201 else json.loads(body)["message"]

    def judged_pods(self, query):
        """The pods that `query` lists, once the scheduler has bound or refused each."""

        def all_judged():
            pods = self.call("GET", query)["items"]
            return all(pod["spec"].get("nodeName") or pod["status"].get("conditions") for pod in pods) and pods

        return eventually(all_judged, seconds=600, pause=1)

    def drop_waiting_pods(self, namespace):
        """The scheduler would try each vetoed pod again whenever anything changes."""
        self.call("DELETE", f"/api/v1/namespaces/{namespace}/pods?fieldSelector=spec.nodeName=")

    def call(self, method, path, body=None):
        status, answer = self.request(method, path, body)
        assert status < 300, f"{method} {path}: {answer.decode()}"
        return json.loads(answer)

    def request(self, method, path, body=None, token=None):
        for name, process in self.processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{(self.directory / f'{name}.log').read_text()[-2000:]}")
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": media}
        if self._connection is None:
            context = ssl.create_default_context(cafile=self.certificate)
            self._connection = http.client.HTTPSConnection(HOST, self.port, timeout=120, context=context)
            self.callback(self._connection.close)
        if time.monotonic() - self._last_used > 30:
            self._connection.close()  # the server drops one that is idle for long
        self._last_used = time.monotonic()
        try:
            self._connection.request(method, path, body and json.dumps(body), headers)
            response = self._connection.getresponse()
            return response.status, response.read()
        except OSError:
            self._connection.close()  # the next request opens it again
            raise

    async def _filter(self, request):
        asked = await request.json()
        pod, names = asked["Pod"]["metadata"], asked["NodeNames"]
        if self.binds(pod["namespace"]):
            return web.json_response({"NodeNames": names})
        self.feasible[pod["name"]] = sorted(names)
        return web.json_response({"NodeNames": [], "FailedAndUnresolvableNodes": dict.fromkeys(names, VETOED)})

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return all(self.request("GET", path)[0] == 200 for path in ("/readyz", "/api/v1/namespaces/default"))

    def _spawn(self, program, *flags):
        with open(self.directory / f"{program.name}.log", "wb") as log:
            # Its own environment keeps proxies and the developer's own cluster out.
            env = {"GOGC": "400"}
            process = subprocess.Popen([program, *flags], stdout=log, stderr=log, cwd=self.directory, env=env)
        self.processes[program.name] = process
        self.callback(process.wait)
        self.callback(process.kill)


def path_of(manifest):
    group = "api" if manifest["apiVersion"] == "v1" else "apis"
    is_namespaced = manifest["kind"] in _NAMESPACED or manifest["apiVersion"] == "apps/v1"
    scope = f"/namespaces/{manifest['metadata'].get('namespace', 'default')}" if is_namespaced else ""
    return f"/{group}/{manifest['apiVersion']}{scope}/{plural(manifest['kind'])}"


def _server(name):
    return tools.install("kubernetes-server", KUBERNETES) / name
