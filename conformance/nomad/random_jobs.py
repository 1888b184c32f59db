"""Random Nomad nodes and jobs. A group has at most one distinct_property: with two, its count depends on chance."""

import json
import uuid

POOLS = ["default", "gpu", "edge"]
VOLUMES = ["media", "data", "certs"]
NETWORKS = ["public", "vpn"]
CNI = ["bridge", "firewall", "host-local", "loopback", "portmap"]
# The values that nodes have. None: the key is absent.
ATTRS = {
    "kernel.name": ["linux"] * 7 + ["darwin"],
    "kernel.version": ["5.15.0-91-generic", "6.1.0", "6.8.12", "6.1.21-v8+"],
    "cpu.arch": ["amd64", "amd64", "arm64", "arm"],
    "os.name": ["debian", "ubuntu", "Ubuntu", "nixos"],
    "os.signals": ["SIGHUP,SIGINT,SIGTERM,SIGUSR1"] * 3 + ["SIGINT,SIGTERM"],
    "nomad.version": ["1.9.7", "1.10.0", "1.11.3", "1.11.0-beta.1"],
    "nomad.service_discovery": ["true"] * 4 + ["false"],
    "consul.version": ["1.20.1", "1.20.1", "1.7.4", None],
}
META = {
    "rack": ["r1", "r2", "r10", None],
    "tier": ["2", "9", "10", "2.5", "010", "gold", None],
    "tags": ["ssd", "ssd,gpu", "gpu, zigbee ,ssd", "hdd,zigbee", "", None],
    "usb-stick": ["true", "false", None, None],
    "app.version": ["1.2", "1.2.3", "v1.4.0", "2.0.0-rc1", "2.0.0", "1.2.3.4", "latest", None],
    "uplink": [*NETWORKS, None],
}
# What jobs ask for: attribute -> values.
EQUAL = {
    "node.class": ["compute", "storage", "Storage"],
    "node.datacenter": ["dc1", "home", "dc*"],
    "node.pool": [*POOLS, "all"],
    "node.unique.name": ["pi-1", "nuc-2", "nas-3", "laptop", "${attr.unique.hostname}"],
    "attr.unique.hostname": ["pi-2", "nuc-1", "nas-4.lan"],
    "attr.kernel.name": ["linux", "linux", "windows"],
    "attr.cpu.arch": ["amd64", "arm64", "x86_64"],
    "attr.os.name": ["debian", "ubuntu"],
    "attr.driver.docker": ["1", True],
    "meta.rack": ["r1", "r2", "${meta.absent}"],
    "meta.tier": [10, "2.0", "gold"],
    "meta.usb-stick": [True, "true", "false"],
    "meta.absent": ["x", "${meta.rack}"],
}
ORDER = {
    "attr.cpu.numcores": [2, 4, "10"],
    "attr.memory.totalbytes": [2**31, "8000000000", "4e9", "4GB"],
    "attr.nomad.version": ["1.10.0", "1.9"],
    "meta.tier": [9, "10", "2.25", "a", "${attr.cpu.numcores}"],
    "meta.rack": ["r2", "r10"],
}
PATTERNS = {
    "node.unique.name": ["^pi-", "nuc|nas", "-[1-3]$", "(?i)^NUC", r"^\w+-\d+$", "pi-*", "[[:digit:]]"],
    "node.class": ["^$", "stor", ".*", ".+"],
    "attr.cpu.arch": ["arm", "^arm$", "64$"],
    "meta.rack": ["r1", "^r1$", ".*"],
}
SETS = {
    "meta.tags": ["ssd", "ssd,gpu", "zigbee, ssd", "hdd,nvme", "ss"],
    "attr.cpu.arch": ["amd64,arm64", "amd64"],
    "attr.os.signals": ["SIGINT,SIGTERM", "SIGHUP,SIGUSR2"],
    "node.unique.name": ["pi-1,nuc-1,nas-1,pi-2, nuc-2"],
}
VERSIONS = {
    "attr.nomad.version": [">= 1.10.0", ">= 1.9.0, < 1.11.0", "> 1.2", ">= 1.11.0-alpha", "!= 1.9.7"],
    "attr.kernel.version": [">= 5.0.0", "> 6.1.0", "< 6.1.21"],
    "meta.app.version": [">= 1.2.3", "1.2.0", "< 2.0.0", ">= 2.0.0-beta", "<= 1.4"],
}
PESSIMISTIC = {"attr.nomad.version": ["~> 1.9", "~> 1.10.0"], "meta.app.version": ["~> 1.2", "~> 1.2.0"]}
PRESENCE = {key: [None] for key in ["meta.rack", "meta.tags", "meta.absent", "node.class", "attr.consul.version"]}
OPERATORS = {
    **dict.fromkeys(["=", "!="], EQUAL),
    **dict.fromkeys([">", ">=", "<", "<="], ORDER),
    **dict.fromkeys(["set_contains", "set_contains_any"], SETS),
    **dict.fromkeys(["is_set", "is_not_set"], PRESENCE),
    "regexp": PATTERNS,
    "semver": VERSIONS,
    "version": {key: values + PESSIMISTIC.get(key, []) for key, values in VERSIONS.items()},
}
ALIASES = {"=": ["==", "is"], "!=": ["not"], "set_contains": ["set_contains_all"]}
JOB_TOPICS = ["datacenters", "node_pool", "distinct_property"]
GROUP_TOPICS = ["distinct_hosts", "driver", "host_volume", "host_network", "static_port", "resources"]
RARER_TOPICS = ["lifecycle", "device", "bridge", "discovery", "signal", "soft"]
TOPICS = [*OPERATORS, "=", *(JOB_TOPICS + GROUP_TOPICS) * 2, *RARER_TOPICS]


def some(rng, items, chance=0.5):
    return [item for item in items if rng.random() < chance]


def draw(rng, table):
    return {key: value for key, values in table.items() if (value := rng.choice(values)) is not None}


def make_node(rng, index, plain):
    name = f"{rng.choice(['pi', 'nuc', 'nas'])}-{index}"
    cores, memory = rng.choice([2, 4, 8, 12]), rng.choice([1024, 2048, 4096, 16384])
    healthy = {d: rng.random() < 0.85 for d in some(rng, ["docker"], 0.95) + some(rng, ["exec", "podman"])}
    healthy |= dict.fromkeys(["raw_exec", "docker"] if plain else ["raw_exec"], True)
    attrs = draw(rng, ATTRS) | {f"driver.{d}": "1" for d, ok in healthy.items() if ok}
    attrs["unique.hostname"] = name + rng.choice(["", ".lan"])
    attrs |= {"cpu.numcores": str(cores), "memory.totalbytes": str(memory * 2**20)}
    if cni := rng.choice(["v1.5.1", "v1.5.1", "v0.3.1", None]):
        attrs |= {f"plugins.cni.version.{plugin}": cni for plugin in CNI}
    aliases = ["default", *some(rng, NETWORKS)]
    addresses = [{"Alias": a, "Address": f"10.0.{n}.{index}"} for n, a in enumerate(aliases)]
    gpus = [{"ID": f"gpu{n}", "Healthy": rng.random() < 0.8} for n in range(rng.choice([0, 0, 1, 2]))]
    return {
        "ID": str(uuid.UUID(int=rng.getrandbits(128))),
        "SecretID": str(uuid.uuid4()),
        "Name": name,
        "Status": "ready",
        "Datacenter": rng.choice(["dc1", "dc1", "dc2", "home"]),
        "NodePool": "default" if plain else rng.choice(["default"] * 4 + POOLS),
        "NodeClass": rng.choice(["", "compute", "storage"]),
        "Attributes": attrs,
        "Meta": draw(rng, META),
        "Drivers": {d: {"Detected": True, "Healthy": ok} for d, ok in healthy.items()},
        "HostVolumes": {v: {"Path": f"/srv/{v}", "ReadOnly": rng.random() < 0.3} for v in some(rng, VOLUMES)},
        "HostNetworks": {a["Alias"]: {"CIDR": a["Address"] + "/32"} for a in addresses[1:]},
        "NodeResources": {
            "Cpu": {"CpuShares": cores * 1000, "TotalCpuCores": cores, "ReservableCpuCores": list(range(cores))},
            "Memory": {"MemoryMB": memory},
            "Disk": {"DiskMB": rng.choice([8000, 30000, 200000])},
            "Networks": [{"Mode": mode} for mode in ["host", *some(rng, ["bridge"], 0.8)]],
            "NodeNetworks": [{"Mode": "host", "Addresses": addresses}],
            "Devices": [{"Vendor": "nvidia", "Type": "gpu", "Name": "T4", "Instances": gpus}] if gpus else [],
        },
        "ReservedResources": {
            "Cpu": {"CpuShares": rng.choice([0, 0, 500])},
            "Memory": {"MemoryMB": rng.choice([0, 0, 256])},
            "Disk": {"DiskMB": rng.choice([0, 0, 1000])},
            "Networks": {"ReservedHostPorts": rng.choice(["", "", "22,80", "8000-8100"])},
        },
    }


class Raw(str):
    """An HCL expression, written without quotes."""


class Block:
    def __init__(self, head, **attrs):
        self.head, self.attrs, self.blocks = head, attrs, []

    def add(self, head, **attrs):
        self.blocks.append(Block(head, **attrs))
        return self.blocks[-1]

    def one(self, head):
        return next((b for b in self.blocks if b.head == head), None) or self.add(head)

    def lines(self):
        body = [f"{k} = {v if isinstance(v, Raw) else json.dumps(v)}" for k, v in self.attrs.items() if v is not None]
        if len(body) == 1 and not self.blocks:
            return [f"{self.head} {{ {body[0]} }}"]
        body += [line for block in self.blocks for line in block.lines()]
        return [self.head + " {", *("  " + line for line in body), "}"]


class RandomJob:
    def __init__(self, rng):
        self.rng, self.file = rng, Block("")
        self.kind = rng.choice(["service"] * 6 + ["batch", "batch", "system", "system", "sysbatch"])
        self.topics = {self.kind}
        self.job = Block('job "app"', type=rng.choice([None, "service"]) if self.kind == "service" else self.kind)
        self.groups = [self.job.add(f'group "{name}"') for name in ["web", "db"][: rng.choice([1, 1, 1, 2])]]
        for group in self.groups:
            if not self.kind.startswith("sys"):
                group.attrs["count"] = self.value(rng.choice([None, 1, 2, 3, 5, 12]))
            self.task(group, "main")
        for topic in dict.fromkeys(rng.choices(TOPICS, k=rng.choice([1, 1, 2, 2, 3]))):
            self.topics.add(topic)
            self.apply(topic, rng.choice(self.groups))
        self.hcl = "".join(line + "\n" for block in [*self.file.blocks, self.job] for line in block.lines())

    def task(self, group, name):
        task = group.add(f'task "{name}"', driver="docker")
        task.add("config", image="app:1")
        return task

    def value(self, value):
        """The value itself, or now and then a variable or local that holds it."""
        if value is None or "${" in str(value) or self.rng.random() > 0.15:
            return value
        name = f"v{len(self.file.blocks)}"
        if self.rng.random() < 0.6:
            self.topics.add("variables")
            self.file.add(f'variable "{name}"', default=value)
            return self.rng.choice([Raw(f"var.{name}"), f"${{var.{name}}}"])
        self.topics.add("locals")
        self.file.add("locals", **{name: {"key": value}})
        return Raw(self.rng.choice([f"local.{name}.key", f'local.{name}["key"]']))

    def constraint(self, operator, block):
        rng, table = self.rng, OPERATORS[operator]
        key = rng.choice(list(table))
        attribute, value = f"${{{key}}}", self.value(rng.choice(table[key]))
        self.topics |= {block.head.split()[0] + "-level", key.split(".")[0]}
        if operator in ["regexp", "version", "semver", "set_contains"] and rng.random() < 0.2:
            self.topics.add("shorthand")
            block.add("constraint", attribute=attribute, **{operator: value})
            return
        spellings = [operator] * 3 + ALIASES.get(operator, []) + [None] * 5 * (operator == "=")
        block.add("constraint", attribute=attribute, operator=rng.choice(spellings), value=value)

    def apply(self, topic, group):
        rng, pick, task = self.rng, self.rng.choice, group.one('task "main"')
        match topic:
            case "datacenters":
                names = ["dc1", "dc2", "home", "dc*", "*", "*o*e", "*1", "DC1", "dc?", "lab"]
                self.job.attrs["datacenters"] = self.value(rng.sample(names, pick([1, 1, 2])))
            case "node_pool":
                self.job.attrs["node_pool"] = self.value(pick([*POOLS, "all", "all"]))
            case "distinct_hosts":
                forms = [{"operator": topic, "value": "true"}, {"operator": topic}, {topic: True}]
                pick([self.job, group]).add("constraint", **pick([*forms * 2, {topic: False}]))
            case "distinct_property":
                key = pick(["${meta.rack}", "${node.datacenter}", "${node.class}", "${attr.cpu.arch}"])
                form = pick([{"operator": topic, "attribute": key}, {topic: key}])
                pick([self.job, group]).add("constraint", **form, value=pick([None, "1", 2]))
            case "driver":
                task = pick([task, None]) or self.task(group, "second")
                task.attrs["driver"] = driver = pick(["exec", "exec", "raw_exec", "podman", "podman", "java"])
                task.one("config").attrs = {"image": "app:1"} if driver == "podman" else {"command": "app"}
            case "host_volume":
                source = self.value(pick([*VOLUMES * 2, "backup"]))
                group.add('volume "data"', type="host", source=source, read_only=pick([None, False, True]))
                if rng.random() < 0.6:
                    task.add("volume_mount", volume="data", destination="/data", read_only=pick([None, True]))
            case "host_network":
                network = pick([*NETWORKS * 2, "default", "dmz", "${meta.uplink}"])
                group.one("network").add('port "admin"', host_network=network, static=pick([None, None, 22, 9000]))
            case "static_port":
                group.one("network").add('port "http"', static=self.value(pick([80, 443, 8080])))
            case "resources":
                sizes = {"cpu": [500, 2000, 4000, 16000], "memory": [512, 1024, 2048, 4096, 32768], "cores": [1, 4]}
                key = pick(["cpu", "cpu", "memory", "memory", "cores", "disk"])
                if key == "disk":
                    group.add("ephemeral_disk", size=pick([4000, 8000, 50000, 500000]))
                else:
                    task.one("resources").attrs |= {key: self.value(pick(sizes[key]))}
                    task.one("resources").attrs["memory_max"] = pick([None, None, None, 65536])
            case "lifecycle":
                for name in ["init", "extra"][: pick([1, 2])]:
                    task = self.task(group, name)
                    task.add("resources", memory=pick([700, 1024, 1800, 4000]))
                    if hook := pick(["prestart", "prestart", "poststart", "poststop", None]):
                        task.add("lifecycle", hook=hook, sidecar=pick([None, hook != "poststop"]))
            case "device":
                name = pick(["nvidia/gpu", "gpu", "nvidia/gpu/T4", "amd/gpu"])
                task.one("resources").add(f'device "{name}"', count=pick([1, 1, 2]))
            case "bridge":
                group.one("network").attrs["mode"] = "bridge"
            case "discovery":
                pick([group, task]).add("service", name="app", provider=pick([None, "consul", "nomad"]))
            case "signal":
                task.attrs["kill_signal"] = pick(["SIGINT", "SIGUSR1"])
            case "soft" if self.kind.startswith("sys"):  # these take no affinity or spread
                self.topics.remove(topic)
            case "soft":
                group.add("affinity", attribute="${meta.rack}", value=pick(["r1", "r9"]), weight=pick([100, -100]))
                group.add("spread", attribute="${node.datacenter}")
            case _:
                self.constraint(topic, pick([self.job, group, task]))
