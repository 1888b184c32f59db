"""How the placement of two versions of a task group differs in meaning."""

from collections.abc import Iterator

from bot.nomad.constraints import DISTINCT_HOSTS, shown
from bot.nomad.groups import TaskGroup
from bot.nomad.placeholders import is_unknown
from bot.scheduling import Difference

_SOFT = ("affinity", "spread")


def fields_of(group: TaskGroup) -> dict[str, list[str]]:
    """Each placement field as a sorted list. It does not matter whether the job, the group or a task says it."""
    apart = {"": [], "group": [DISTINCT_HOSTS], "job": [f"{DISTINCT_HOSTS} across the job's groups"]}
    fields = {
        "datacenters": [] if group.datacenters == ("*",) else group.datacenters,
        "node_pool": [] if group.pool == "default" else [group.pool],
        "constraint": [*map(str, group.constraints), *apart[group.distinct_hosts]],
        "affinity": group.affinities,
        "spread": group.spreads,
        "volume": [f"{shown(each.type)} {shown(each.source)}" for each in group.volumes],
        "host_network": [each.network for each in group.ports if each.network != "default"],
        "device": [", ".join([each.name, *map(str, each.constraints)]) for each in group.devices],
        "driver": group.drivers,
    }
    return {name: sorted(set(map(shown, values))) for name, values in fields.items()}


def differences(before: TaskGroup | None, after: TaskGroup | None) -> Iterator[Difference]:
    old, new = (fields_of(each) if each else {} for each in (before, after))
    for field in old or new:
        was, now = old.get(field, []), new.get(field, [])
        differing = set(was) ^ set(now)
        unknown = {each for each in differing if is_unknown(each) or "(unknown)" in each}
        if not differing or (unknown and (field != "constraint" or unknown == differing)):
            continue
        if before and after:
            yield Difference(field, was, now, "changes" if unknown else _effect(field, set(was), set(now)))
        elif field != "driver":  # every group has one
            yield Difference(field, was or None, now or None, "is new" if after else "is gone")


def _effect(field: str, old: set[str], new: set[str]) -> str:
    if field == "node_pool":
        return "loosens" if "all" in new else "tightens" if "all" in old else "changes"
    if field in _SOFT or not (old < new or new < old):
        return "changes"
    # A datacenter more is a choice more, but none at all means any.
    is_choice = field == "datacenters" and bool(old and new)
    return "tightens" if (old < new) != is_choice else "loosens"
