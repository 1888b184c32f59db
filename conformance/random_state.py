"""A seeded random cluster that already runs something, and random pods to try on it."""

from conformance.random_pods import HOSTNAME, OS, ZONE, make_node

ZONES = ["zone-a", "zone-b", "zone-c"]
NAMESPACES = {"apps": {"team": "web"}, "data": {"team": "db"}, "limited": {"team": "web"}}
APPS = ["db", "cache", "web", "queue"]
GPU, STICK, HUGE = "nvidia.com/gpu", "example.com/usb-stick", "hugepages-2Mi"
# In rising order.
CPUS = ["0.0001", "100m", "250m", "0.5", "1e0", "1500m", "2", "3", "3.9", "4", "6", "7900m", "12", "500"]
MEMORIES = ["512m", "64Mi", "129e6", "1G", "1Gi", "1.5Gi", "2048Mi", "3e9", "4Gi", "6G", "7Gi", "12Gi", "30Gi", "1Ti"]
PRIVATE = "not-for-a-snapshot"  # in every part of a running pod that scheduling does not need
SETS = ("store", "log")  # the StatefulSets whose first claims exist already

_APIS = {
    "StorageClass": "storage.k8s.io/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "RuntimeClass": "node.k8s.io/v1",
    "StatefulSet": "apps/v1",
}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def thing(kind, name, namespace=None, labels=None, annotations=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": _APIS.get(kind, "v1"), "kind": kind, "metadata": metadata, **fields}


def container(name="app", **fields):
    return {"name": name, "image": "example.com/app:1", **fields}


def claim_spec(size, storage_class, mode="ReadWriteOnce"):
    spec = {"accessModes": [mode], "resources": {"requests": {"storage": size}}}
    return spec if storage_class is None else spec | {"storageClassName": storage_class}


def _only_on(key, value):
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
    return {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}


class BusyCluster:
    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice
        self.nodes = [self._node(f"node-{number}") for number in range(1, 10)]
        self.names = [node["metadata"]["name"] for node in self.nodes]
        self.objects = [*self._classes(), *self._storage(), *self._running()]
        self.claims = [each["metadata"]["name"] for each in self.objects if each["kind"] == "PersistentVolumeClaim"]

    def chance(self, probability):
        return self.rng.random() < probability

    def _node(self, name):
        pick = self.pick
        room = {
            "cpu": pick(["2", "3920m", "4", "8", "15890m"]),
            "memory": pick(["3861512Ki", "7Gi", "8029064Ki", "15Gi", "32765128Ki"]),
            "ephemeral-storage": pick(["18242267924", "100Gi"]),
            "pods": pick(["4", "110", "110", "110"]),
        }
        devices = {GPU: pick(["0", "1", "2"]), STICK: "1", HUGE: pick(["0", "2Gi"])}
        room |= {name: amount for name, amount in devices.items() if self.chance(0.4)}
        labels = {HOSTNAME: name, OS: "linux", "disk": pick(["ssd", "hdd"])}
        node = make_node(name, labels | ({ZONE: pick(ZONES)} if self.chance(0.85) else {}))
        node["status"] |= {"capacity": room, "allocatable": room}
        return node

    def _classes(self):
        yield from (thing("Namespace", name, labels=labels) for name, labels in NAMESPACES.items())
        defaults = {
            "type": "Container",
            "defaultRequest": {"cpu": self.pick(["1", "2500m"])},
            "default": {"cpu": "4", "memory": self.pick(["2Gi", "6Gi"])},
            "max": {"memory": "12Gi"},
        }
        yield thing("LimitRange", "defaults", "limited", spec={"limits": [defaults]})
        yield thing("PriorityClass", "important", value=1000)
        yield thing("RuntimeClass", "sandbox", handler="box", overhead={"podFixed": {"cpu": "750m", "memory": "1Gi"}})
        waits = {"provisioner": "example.com/disks", "volumeBindingMode": "WaitForFirstConsumer"}
        zones = [{"matchLabelExpressions": [{"key": ZONE, "values": self.rng.sample(ZONES, self.pick([1, 2]))}]}]
        default = {"storageclass.kubernetes.io/is-default-class": "true"} if self.chance(0.5) else None
        yield thing("StorageClass", "anywhere", **waits)
        yield thing("StorageClass", "zonal", annotations=default, allowedTopologies=zones, **waits)
        yield thing("StorageClass", "by-hand", **waits | {"provisioner": "kubernetes.io/no-provisioner"})

    def _storage(self):
        pick = self.pick
        bound = {
            "on-host": _only_on(HOSTNAME, pick(self.names)),
            "on-gone-host": _only_on(HOSTNAME, "retired"),
            "in-zone": _only_on(ZONE, pick(ZONES)),
            "zone-label": {"labels": {ZONE: "__".join(self.rng.sample(ZONES, pick([1, 2])))}},
            "shared": {"mode": "ReadWriteMany"},
            "one-pod-free": {"mode": "ReadWriteOncePod"},
            "one-pod-taken": {"mode": "ReadWriteOncePod"},
            **{f"data-{name}-{at}": _only_on(HOSTNAME, pick(self.names)) for name in SETS for at in (0, 1)},
        }
        for name, traits in bound.items():
            # Named as a provisioner names it, which a snapshot has to mask.
            volume = f"pvc-{self.rng.getrandbits(64):016x}"
            yield self._volume(
                volume, "10Gi", "anywhere", "Bound", claimRef={"namespace": "apps", "name": name}, **traits
            )
            spec = claim_spec("10Gi", "anywhere", traits.get("mode", "ReadWriteOnce")) | {"volumeName": volume}
            done = {"pv.kubernetes.io/bind-completed": "yes"}
            yield thing("PersistentVolumeClaim", name, "apps", annotations=done, spec=spec, status={"phase": "Bound"})
        for number, size in enumerate(["5Gi", "20Gi", "20Gi", "100Gi"]):
            where, labels = _only_on(HOSTNAME, pick(self.names)), {"speed": pick(["fast", "slow"])}
            yield self._volume(f"spare-{number}", size, "by-hand", "Available", labels=labels, **where)
        waiting = {
            "local-small": claim_spec("1Gi", "by-hand"),
            "local-large": claim_spec("50Gi", "by-hand"),
            "local-huge": claim_spec("1Ti", "by-hand"),
            "local-shared": claim_spec("1Gi", "by-hand", "ReadWriteMany"),
            "local-block": claim_spec("1Gi", "by-hand") | {"volumeMode": "Block"},
            "local-fast": claim_spec("2Gi", "by-hand") | {"selector": {"matchLabels": {"speed": "fast"}}},
            "new-anywhere": claim_spec("1Gi", "anywhere"),
            "new-zonal": claim_spec("1Gi", "zonal"),
            "no-such-class": claim_spec("1Gi", "longhorn"),
            "default-class": claim_spec("1Gi", None),
        }
        yield from (thing("PersistentVolumeClaim", name, "apps", spec=spec) for name, spec in waiting.items())

    @staticmethod
    def _volume(name, size, storage_class, phase, mode="ReadWriteOnce", labels=None, **more):
        spec = {"accessModes": [mode], "capacity": {"storage": size}, "storageClassName": storage_class}
        spec |= {"csi": {"driver": "example.com", "volumeHandle": PRIVATE}, **more}
        return thing("PersistentVolume", name, labels=labels, spec=spec, status={"phase": phase})

    def _running(self):
        pick = self.pick
        for number in range(22):
            node = pick(self.nodes)
            requests = {"cpu": pick(["50m", "200m", "500m", "1"]), "memory": pick(["128Mi", "512Mi", "1Gi", "2Gi"])}
            devices = [name for name in (GPU, STICK) if node["status"]["allocatable"].get(name, "0") != "0"]
            app = container(
                image=f"example.com/{PRIVATE}",
                command=[PRIVATE],
                env=[{"name": "PASSWORD", "value": PRIVATE}],
                resources={"requests": requests, "limits": {pick(devices): 1} if devices and self.chance(0.3) else {}},
                ports=[self._port()] if self.chance(0.3) else [],
            )
            spec = {"nodeName": node["metadata"]["name"], "containers": [app]}
            if self.chance(0.15):
                spec["affinity"] = {"podAntiAffinity": self._required()}
            if number == 0:
                spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "one-pod-taken"}}]
            namespace = pick(["apps", "apps", "data"]) if number else "apps"
            status = {"phase": "Succeeded" if number and self.chance(0.15) else "Running"}
            labels, notes = {"app": pick(APPS)}, {"note": PRIVATE}
            yield thing("Pod", f"running-{number}", namespace, labels, notes, spec=spec, status=status)

    def _port(self):
        number = self.pick([53, 80, 443, 9100])
        port = {"containerPort": number, "hostPort": number, "protocol": self.pick(["TCP"] * 4 + ["UDP"])}
        return port | self.pick([{}, {}, {"hostIP": "0.0.0.0"}])

    def _required(self):
        term = {
            "labelSelector": {"matchLabels": {"app": self.pick([*APPS, "gone"])}},
            "topologyKey": self.pick([HOSTNAME, HOSTNAME, ZONE]),
        }
        scopes = [{"namespaces": ["data"]}, {"namespaceSelector": {}}]
        scopes += [{"namespaceSelector": {"matchLabels": {"team": "db"}}}, {}, {}, {}]
        return {_REQUIRED: [term | self.pick(scopes)]}

    def resources(self):
        """Requests, limits or both, of CPU, memory or both. No request is above its limit."""
        parts = self.pick([["requests"], ["requests"], ["limits"], ["requests", "limits"]])
        found, most = {part: {} for part in parts}, self.pick([7, 7, len(CPUS)])
        for name in self.pick([["cpu", "memory"], ["cpu", "memory"], ["cpu"], ["memory"]]):
            ranks = sorted(self.rng.randrange(most) for _ in parts)
            for part, rank in zip(parts, ranks, strict=True):
                found[part][name] = (CPUS if name == "cpu" else MEMORIES)[rank]
        return found

    def containers(self):
        """A pod spec with init containers and sidecars."""
        kinds = [self.pick([{}, {"restartPolicy": "Always"}]) for _ in range(self.pick([0, 0, 1, 2]))]
        return {
            "containers": [container(f"app-{at}", resources=self.resources()) for at in range(self.pick([1, 1, 2]))],
            "initContainers": [
                container(f"init-{at}", resources=self.resources(), **kind) for at, kind in enumerate(kinds)
            ],
        }

    def pod(self, name):
        pick = self.pick
        topics = ["resources"] * 5 + ["volumes"] * 4 + ["device", "port", "podAffinity"] * 2
        topics += ["podAntiAffinity", "spread", "class", "limited", "selector", "pod-level"]
        topics = self.rng.sample(topics, pick([1, 1, 2, 2, 3]))
        spec = self.containers() if "resources" in topics else {"containers": [container()]}
        labels = {"app": pick([*APPS, "gone", "new", "new", "new"])}
        if "device" in topics:
            limits = [{GPU: 1}, {GPU: "2"}, {GPU: "0"}, {STICK: 1}, {"amd.com/gpu": 1}]
            limits += [{"ephemeral-storage": "40Gi"}, {HUGE: "1Gi", "memory": "1Gi"}]
            spec["containers"].append(container("device", resources={"limits": pick(limits)}))
        if "pod-level" in topics and not {"resources", "device", "limited"} & set(topics):
            spec["resources"] = self.resources()
        if "port" in topics:
            port, spec["hostNetwork"] = self._port(), self.chance(0.3)
            spec["containers"][0]["ports"] = [port | {"hostPort": 0} if spec["hostNetwork"] else port]
        if "volumes" in topics:
            claims = self.rng.sample([*self.claims, "absent"], pick([1, 1, 1, 2]))
            spec["volumes"] = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims]
        spec["affinity"] = {kind: self._required() for kind in ("podAffinity", "podAntiAffinity") if kind in topics}
        if "spread" in topics:
            spread = {"maxSkew": pick([1, 1, 2]), "topologyKey": pick([HOSTNAME, ZONE])}
            spread |= {"labelSelector": {"matchLabels": pick([labels, {"app": pick(APPS)}])}}
            spec["topologySpreadConstraints"] = [spread | {"whenUnsatisfiable": "DoNotSchedule"}]
        if "class" in topics:
            priorities = [{"priorityClassName": each} for each in ("important", "system-node-critical", "absent")]
            spec |= pick(priorities + [{"runtimeClassName": each} for each in ("sandbox", "sandbox", "absent")])
        if "selector" in topics:
            spec["nodeSelector"] = pick([{"disk": "ssd"}, {ZONE: pick(ZONES)}, {HOSTNAME: pick(self.names)}])
        is_limited = "limited" in topics and "volumes" not in topics
        return thing("Pod", name, "limited" if is_limited else "apps", labels, spec=spec)

    def limits(self, namespace):
        """A LimitRange, a ResourceQuota or both."""
        pick, found = self.pick, []
        if self.chance(0.7):
            items = [
                {"type": "Container", "min": {"cpu": "200m"}},
                {"type": "Container", "min": {"memory": "100Mi"}, "max": {"memory": "4Gi", "cpu": "3"}},
                {"type": "Container", "default": {"cpu": "1", "memory": "2Gi"}, "defaultRequest": {"cpu": "250m"}},
                {"type": "Container", "defaultRequest": {"cpu": "250m", "memory": "1Gi"}},
                {"type": "Container", "maxLimitRequestRatio": {pick(["cpu", "memory"]): pick(["2", "4500m"])}},
                {"type": "Pod", "max": {pick(["cpu", "memory"]): pick(["4", "6Gi"])}},
                {"type": "Pod", "min": {"cpu": "1"}},
            ]
            found.append(thing("LimitRange", "limits", namespace, spec={"limits": [pick(items)]}))
        if not found or self.chance(0.5):
            amounts = {"cpu": "4", "requests.cpu": "8", "limits.cpu": "8", "memory": "8Gi", "limits.memory": "20Gi"}
            hard = dict(self.rng.sample(sorted(amounts.items()), pick([1, 2]))) | {"pods": "10"}
            status = {"hard": hard, "used": dict.fromkeys(hard, "0")}  # as its controller would write it
            found.append(thing("ResourceQuota", "quota", namespace, spec={"hard": hard}, status=status))
        return found
