"""Read an inventory from a running cluster: through kubectl, or as the pod that the bot runs in."""

import json
import os
import re
import shutil
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from bot.clusters import autoscalers
from bot.clusters.documents import trimmed
from bot.clusters.formats.kubectl import inventory_of
from bot.clusters.inventory import Inventory
from bot.model.options import LiveCluster
from bot.placement.cluster.entries import SECTIONS
from bot.support import tools
from bot.support.cache import Cache, digest
from bot.support.errors import ClusterUnreachable
from bot.support.shapes import as_map, as_maps, as_text

_PAGE = 500
_TIMEOUT_SECONDS = 60
_KUBECTL_SECONDS = 300  # for all pages of one kind
_CACHE_SECONDS = 60
_PLURALS = {"Assign": "assign", "ModifySet": "modifyset"}

# An API group and version, a kind, and the only name that is wanted or none → the objects, trimmed.
Lister = Callable[[str, str, str], list[Any]]


class _Forbidden(ClusterUnreachable):
    """The cluster answers, but does not let this account list a kind."""


class _NotServed(ClusterUnreachable):
    """The cluster does not have a kind."""


def observe(cluster: LiveCluster, with_pods: bool = True, cache: Cache | None = None) -> Inventory:
    """The cluster's inventory, at most a minute old. A kind that may not be listed is left unknown, with a note."""
    key = digest("live", repr(cluster), str(time.time() // _CACHE_SECONDS))
    if cache and (kept := cache.get(key)):
        listing = json.loads(kept)
    else:
        listing = _listing(_own_cluster(cluster) if cluster.account else _kubectl(cluster), with_pods)
        if cache:
            cache.put(key, json.dumps(listing).encode())
    found = inventory_of(listing["objects"])
    if not found.nodes:
        raise ClusterUnreachable("it has no nodes")
    entries = {section: found.entries.get(section, []) for section in listing["listed"]}
    pools = tuple(autoscalers.declarations(listing["objects"], found.nodes))
    notes = [f"Listing its {plural(kind)} is forbidden, so they are unknown." for kind in listing["forbidden"]]
    return found._replace(declarations=pools, entries=entries, notes=tuple(notes), taken=listing["taken"])


def plural(kind: str) -> str:
    """The name of a kind's resource in the API."""
    return _PLURALS.get(kind) or re.sub("y$", "ie", kind.lower()) + ("es" if kind.endswith("s") else "s")


def _listing(lister: Lister, with_pods: bool) -> dict[str, Any]:
    objects, forbidden = lister("v1", "Node", ""), []

    def lists(api: str, kind: str, name: str = "") -> bool:
        try:
            objects.extend(lister(api, kind, name))
        except _Forbidden:
            forbidden.extend([] if name else [kind])
            return False
        except _NotServed:
            return False
        return True

    sections = {name: each for name, each in SECTIONS.items() if with_pods or name != "pods"}
    listed = [name for name, each in sections.items() if sum(lists(api, kind) for kind, api in each.kinds.items())]
    for kind, api in autoscalers.KINDS.items():
        lists(api, kind)
    lists("v1", "ConfigMap", autoscalers.STATUS)  # most clusters have none, so a refusal is no news
    taken = datetime.now(UTC).isoformat(timespec="seconds")
    return {"objects": objects, "listed": listed, "forbidden": forbidden, "taken": taken}


def _kubectl(cluster: LiveCluster) -> Lister:
    kubectl = shutil.which("kubectl") or tools.install("kubernetes-client", "1.34.3") / "kubectl"
    # With --request-timeout, kubectl in a pod would not use the pod's service account.
    flags = ["--all-namespaces", "-o", "json", f"--chunk-size={_PAGE}"]
    flags += [
        f"--{name}={value}"
        for name, value in (("context", cluster.context), ("kubeconfig", cluster.kubeconfig))
        if value
    ]

    def lister(api: str, kind: str, name: str) -> list[Any]:
        # Without its group, a name such as `storageclasses` could also be a custom resource's.
        resource = ".".join(filter(None, (plural(kind), api.rpartition("/")[0])))
        command = [kubectl, "get", resource, *flags, *[f"--field-selector=metadata.name={name}"] * bool(name)]
        try:
            done = subprocess.run(
                command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_KUBECTL_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            raise ClusterUnreachable(f"kubectl get {resource} gave no answer in {_KUBECTL_SECONDS} seconds") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            error = _NotServed if "doesn't have a resource type" in cause else ClusterUnreachable
            raise (_Forbidden if "(Forbidden)" in cause else error)(f"kubectl get {resource} failed: {cause}")
        try:
            return list(as_maps(as_map(json.loads(done.stdout, object_hook=trimmed)).get("items")))
        except ValueError:
            raise ClusterUnreachable(f"kubectl get {resource} printed no JSON") from None

    return lister


def _own_cluster(cluster: LiveCluster) -> Lister:
    """Asks the API server directly, so that the image needs no kubectl."""
    account = Path(cluster.account)

    def page(path: str) -> Any:
        host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
        if not host:
            raise ClusterUnreachable("the bot does not run in a cluster: KUBERNETES_SERVICE_HOST is not set")
        try:
            context = ssl.create_default_context(cafile=account / "ca.crt")
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 sets it, which older clusters' CAs fail
            headers = {"Authorization": f"Bearer {(account / 'token').read_text().strip()}"}
            with closing(HTTPSConnection(host, int(port), timeout=_TIMEOUT_SECONDS, context=context)) as server:
                server.request("GET", path, headers=headers)
                response = server.getresponse()
                if response.status != 200:
                    error = {403: _Forbidden, 404: _NotServed}.get(response.status, ClusterUnreachable)
                    raise error(f"the API server answers {response.status} to {path.partition('?')[0]}")
                return json.load(response)
        except (OSError, HTTPException, ValueError) as error:
            raise ClusterUnreachable(f"the API server cannot be asked: {error}") from None

    def objects(api: str, kind: str, name: str) -> Iterator[Any]:
        group = f"/{'apis' if '/' in api else 'api'}/{api}"
        query = {"limit": str(_PAGE)} | ({"fieldSelector": f"metadata.name={name}"} if name else {})
        while query.get("continue") != "":
            try:
                listed = page(f"{group}/{plural(kind)}?{urlencode(query)}")
            except _Forbidden:
                page(group)  # the server refuses before it looks whether it has the kind, and anyone may ask that
                raise
            yield from (trimmed({**each, "kind": kind}) for each in as_maps(as_map(listed).get("items")))
            query["continue"] = as_text(as_map(listed, "metadata").get("continue"))

    return lambda api, kind, name: list(objects(api, kind, name))
