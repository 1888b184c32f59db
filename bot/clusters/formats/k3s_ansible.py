"""Ansible inventories for k3s and its kin: servers and agents by their groups, labels and taints by their variables.

A server has `node-role.kubernetes.io/control-plane=true` where the project speaks of k3s, and else any value. A label
among the variables of a group without hosts may be on any node.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.clusters.ansible import Hosts, project_of
from bot.clusters.inventory import Declaration, File, Inventory, common_ground, is_true
from bot.clusters.platforms import label_in
from bot.clusters.taints import BadEntry, taint
from bot.clusters.templates import DECIDED_LATER, readings
from bot.git.tree import join
from bot.placement.cluster.nodes import Taint
from bot.placement.pod.constraints import HOSTNAME, Requirement
from bot.placement.pod.labels import CONTROL_PLANE
from bot.support import values, yamlio
from bot.support.errors import FileError
from bot.support.shapes import as_text, as_texts

_PREFIX = r"(?:(?:k3s|rke2|k8s|kube|kubernetes|microk8s|cluster)[-_]?)?"
_SERVERS = re.compile(rf"(?i){_PREFIX}(?:servers?|masters?|control(?:[-_]?planes?|lers?)?)(?:[-_]?nodes?)?")
_AGENTS = re.compile(rf"(?i){_PREFIX}(?:(?:agent|worker)s?(?:[-_]?nodes?)?|nodes?)")
_CLUSTER = re.compile(r"(?i)(?:k3s|rke2|k8s|kubernetes|microk8s)(?:[-_]?(?:cluster|hosts|all))?")
_SETTING = re.compile(r"(?:node|k3s|server|agent|worker)[-_](label|taint)s?$")
_FLAG = re.compile(r"""(?<![\w-])(?:--)?(?:node-(label|taint)s?|register-with-(taint)s)[= ]+["']*([^\s"']+)""")
_QUOTED = re.compile(r"""\{\{.*?\}\}""", re.DOTALL)
_ADDRESS = re.compile(r"[\d.]+|.*[:{$].*")
# Which of these a server has depends on its version and its datastore.
_SERVER_ROLES = ("node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd")


def read(file: File) -> Inventory | None:
    hosts = Hosts(file)
    groups = {host: hosts.groups_of(host) for host in hosts.own}
    roles = {host: role for host in groups if (role := _role(groups[host]))}
    variables = {host: hosts.variables_of(host) for host in roles}
    for host, role in roles.items():
        if "k3s_control_node" in variables[host]:
            roles[host] = "server" if is_true(variables[host]["k3s_control_node"]) else role
    if not roles:
        return None
    names = (name for each in variables.values() for name in each)
    is_k3s = "k3s" in " ".join([file.text, *names]).lower() or bool(file.below(join(project_of(file), "roles/k3s")))
    unused = (setting for each in hosts.unused_variables() for setting in _settings(each))
    maybe = {entry.partition("=")[0].replace(DECIDED_LATER, "*") for what, entry, _ in unused if what == "label"}
    found = []
    for host, role in roles.items():
        try:
            kinds = [role] if role != "either" else ["agent"] if "server" in roles.values() else ["server", "agent"]
            each = common_ground([_machine(host, kind, variables[host], is_k3s) for kind in kinds])
        except BadEntry as error:
            raise file.error(f"host {host}: {error}", _line(file, host)) from None
        found.append(each._replace(line=_line(file, host), maybe=tuple(sorted({*each.maybe, *maybe}))))
    # A playbook may taint nodes in ways that no variable shows.
    return Inventory(declarations=tuple(each._replace(hides_taints=True) for each in found))


def _role(groups: list[str]) -> str:
    named = (("server", _SERVERS), ("agent", _AGENTS), ("either", _CLUSTER))
    return next((role for role, pattern in named if any(map(pattern.fullmatch, groups))), "")


def _machine(host: str, role: str, variables: Mapping[str, Any], is_k3s: bool) -> Declaration:
    labels: dict[str, str] = {}
    implied, maybe, taints = list[Requirement](), set[str](), set[Taint]()
    other_role = "agent|worker" if role == "server" else "server|master|control"
    own = {name: value for name, value in variables.items() if not re.search(other_role, name)}
    for what, entry, is_certain in _settings(own):
        key, _, value = entry.partition("=")
        if what == "taint":
            taints.update([taint(entry)] if is_certain and DECIDED_LATER not in entry else [])
        elif DECIDED_LATER in key or not is_certain:
            maybe.add(key.replace(DECIDED_LATER, "*"))
        elif DECIDED_LATER in value:
            implied.append(Requirement(key, "Exists"))
        else:
            labels[key] = value
    if role == "server":
        maybe.update(_SERVER_ROLES)
        labels |= {CONTROL_PLANE: "true"} if is_k3s else {}
        implied += [] if is_k3s else [Requirement(CONTROL_PLANE, "Exists")]
    stated = (as_text(value) for path, value in values.walk(own) if path[-1] in ("node-name", "k3s_node_name"))
    name = re.sub(r"\{\{ *inventory_hostname *\}\}", host, next(stated, host)).lower()
    is_named = not _ADDRESS.fullmatch(name)
    if is_named and "." in name:  # the host may call itself by its short name
        implied += label_in(HOSTNAME, [name, name.partition(".")[0]])
    return Declaration(
        name if is_named else host,
        "k3s" if is_k3s else None,
        labels,
        tuple(sorted(taints)),
        tuple(implied),
        machine=is_named and "." not in name,
        size=1,
        maybe=tuple(sorted(maybe - labels.keys())),
    )


def _settings(variables: Mapping[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """Each label and taint that the variables give: which of the two, its text, and whether no condition guards it."""
    for path, value in values.walk(variables):
        if (named := _SETTING.search(str(path[-1]))) and value:
            for entry in _entries(value):
                texts = [each.strip() for each in readings(entry, "")]
                yield from ((named[1], part, len(texts) == 1) for each in texts for part in each.split(",") if part)
        elif isinstance(value, str) and ("node-" in value or "register-with" in value):
            found = [set(_written_in(each)) for each in readings(value, "")]
            yield from ((*each, all(each in other for other in found)) for each in sorted(set.union(*found)))
            yield from ((*each, False) for action in _QUOTED.findall(value) for each in _flags(action))


def _entries(value: Any) -> Iterator[str]:
    """Labels or taints as `key=value`, from a map, a list of texts or a list of maps."""
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            yield from as_texts(item)
        elif "key" in item:
            effect = f":{as_text(item['effect'])}" if "effect" in item else ""
            yield f"{as_text(item['key'])}={as_text(item.get('value'))}{effect}"
        else:
            yield from (f"{key}={as_text(each)}" for key, each in item.items())


def _written_in(text: str) -> Iterator[tuple[str, str]]:
    """The labels and taints in a command line, or in the text of a k3s config.yaml."""
    yield from _flags(text)
    with suppress(FileError):
        for document in yamlio.load_all(text, ""):
            if isinstance(document, dict) and any(map(_SETTING.search, document)):
                yield from ((what, entry) for what, entry, _ in _settings(document))


def _flags(text: str) -> Iterator[tuple[str, str]]:
    return ((label or other, each) for label, other, given in _FLAG.findall(text) for each in given.split(","))


def _line(file: File, host: str) -> int:
    found = re.search(rf"(?m)^[ \t]*{re.escape(host)}(?![-\w.])", file.text)
    return file.text.count("\n", 0, found.start()) + 1 if found else 1
