"""Client agent files as declared nodes. What Nomad finds out on the machine itself is unknown."""

import posixpath
from collections.abc import Iterator, Sequence

from bot.clusters.inventory import File, is_true
from bot.clusters.nomad.hcl1 import Hcl1Item, parse
from bot.nomad.clients import Client
from bot.nomad.placeholders import OMITTED, Masked, is_unknown, masked
from bot.placement.pod.constraints import UNKNOWN

_SIZES = {"cpu": "cpu_total_compute", "memory": "memory_total_mb", "disk": "disk_total_mb"}


class _Body:
    """The items of all the blocks of one name."""

    def __init__(self, items: Sequence[Hcl1Item], source: Masked) -> None:
        self.items, self._source = items, source

    def block(self, key: str) -> "_Body":
        values = (each.value for each in self.items if each.key == key)
        bodies = (body for each in values for body in (each if isinstance(each, list) else [each]))
        return _Body([item for each in bodies if isinstance(each, tuple) for item in each], self._source)

    def has(self, key: str) -> bool:
        return any(each.key == key for each in self.items)

    def text(self, key: str, default: str = "") -> str:
        """The last value of an attribute. One that a template decides is unknown."""
        found = [each for each in self.items if each.key == key]
        if any(
            self.is_conditional(each) or not isinstance(each.value, str) or is_unknown(each.value) for each in found
        ):
            return UNKNOWN
        return str(found[-1].value) if found else default

    def is_conditional(self, item: Hcl1Item) -> bool:
        return self._source.depth(item.line) > 0

    @property
    def is_open(self) -> bool:
        """Whether a template may give it keys that are not known."""
        return any(is_unknown(each.key) for each in self.items)


def read(files: Sequence[File]) -> list[Client]:
    """A client for each file that enables one. A file with neither a client nor a server holds shared settings."""
    bodies = {file: _body(file) for file in files}
    shared = {file: body for file, body in bodies.items() if not (body.has("client") or body.has("server"))}
    clients = []
    for file, body in bodies.items():
        enabled = body.block("client").text("enabled")
        if is_true(enabled) or enabled == UNKNOWN:
            beside = [each for other, each in shared.items() if other.folder == file.folder]
            clients.append(_client(file, body, beside))
    return clients


def _body(file: File) -> _Body:
    source = Masked(file.text) if file.text.lstrip().startswith(('{"', "{\n", "{\r", "{ ")) else masked(file.text)
    # A line that is only a placeholder becomes an unknown key of its block.
    return _Body(parse(source.text.replace(OMITTED, f"{UNKNOWN} = "), file.path), source)


def _client(file: File, agent: _Body, shared: Sequence[_Body]) -> Client:
    client = agent.block("client")
    is_open = agent.is_open or client.is_open

    def setting(key: str, default: str) -> str:
        stated = {each.text(key) for each in ([agent] if agent.has(key) else shared) if each.has(key)}
        return stated.pop() if len(stated) == 1 else UNKNOWN if stated or is_open else default

    meta, volumes, networks = (client.block(each) for each in ("meta", "host_volume", "host_network"))
    optional = [f"meta.{each.key}" for each in meta.items if meta.is_conditional(each)]
    name = setting("name", UNKNOWN)
    values = {
        "node.unique.id": UNKNOWN,
        "node.unique.name": name,
        "node.datacenter": setting("datacenter", "dc1"),
        "node.class": client.text("node_class", UNKNOWN if is_open else ""),
        "node.pool": client.text("node_pool", UNKNOWN if is_open else "") or "default",
        **{f"meta.{each.key}": meta.text(each.key) for each in meta.items if f"meta.{each.key}" not in optional},
    }
    reserved = client.block("reserved")
    return Client(
        name=posixpath.basename(file.path) if name == UNKNOWN else name,
        values=values,
        maybe=("attr.", "meta." if is_open or meta.is_open else "meta.connect.", *optional),
        volumes=None if is_open or volumes.is_open else dict(_read_only(volumes)),
        networks=None
        if is_open or networks.is_open
        else {each.key: networks.block(each.key).text("reserved_ports") for each in networks.items},
        reserved_ports=reserved.text("reserved_ports"),
        capacity={
            resource: total - _number(reserved.text(resource))
            for resource, key in _SIZES.items()
            if (total := _number(client.text(key)))
        },
        declared=True,
        is_template=not file.path.endswith((".hcl", ".json")) or "{%" in file.text,
    )


def _read_only(volumes: _Body) -> Iterator[tuple[str, bool]]:
    return ((each.key, is_true(volumes.block(each.key).text("read_only"))) for each in volumes.items)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 19 else 0
