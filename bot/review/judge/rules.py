"""Run the rules on one side, and merge the same fault in several variants and on several clusters into one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.config import Config
from bot.model.facts import AnyFacts
from bot.model.review import Severity
from bot.placement import KUBERNETES
from bot.placement.pod.constraints import UNKNOWN
from bot.placement.pod.workloads import Workload
from bot.rules import all_rules
from bot.rules.base import Fault, Rule
from bot.scheduling import BaseCluster


class FaultKey(NamedTuple):
    """What makes two faults the same. With the source, it gives a finding's id."""

    rule: str
    workload: str
    subject: str


class Sighting(NamedTuple):
    """A fault, and the variant in which it was found. A rule on clusters has no variant."""

    fault: Fault
    facts: AnyFacts | None


class MergedFault(NamedTuple):
    """All sightings of one fault on one side."""

    rule: Rule
    key: FaultKey
    sightings: tuple[Sighting, ...]

    @property
    def reported(self) -> list[Sighting]:
        """The sightings that are not silent, or all of them if each is."""
        return [each for each in self.sightings if not each.fault.silent] or list(self.sightings)

    @property
    def lead(self) -> Sighting:
        """The first sighting of the highest severity. The finding takes its words and its line from it."""
        return max(self.reported, key=lambda each: each.fault.severity or self.rule.severity)

    @property
    def severity(self) -> Severity:
        return max(each.fault.severity or self.rule.severity for each in self.sightings)

    @property
    def clusters(self) -> tuple[str, ...]:
        return tuple(sorted({each.fault.cluster for each in self.reported if each.fault.cluster}))

    @property
    def variants(self) -> list[AnyFacts]:
        return [each.facts for each in self.sightings if each.facts]


Faults = dict[FaultKey, MergedFault]


def active_rules(policy: Config, scheduler: str = KUBERNETES) -> list[Rule]:
    """The scheduler's rules that the config does not turn off."""
    return [rule for rule in all_rules(scheduler).values() if policy.rules.get(rule.name, rule.severity) is not None]


def check_variants(variants: Iterable[AnyFacts], policy: Config) -> Faults:
    """The faults of one source on one side."""
    return _merged(each for facts in variants for each in _check(facts, active_rules(policy, facts.variant.scheduler)))


def check_clusters(clusters: Iterable[BaseCluster], policy: Config) -> Faults:
    """The faults of the inventories themselves."""
    checks = ((rule, each) for each in clusters for rule in active_rules(policy, each.scheduler) if rule.on_clusters)
    return _merged((rule, Sighting(fault, None)) for rule, each in checks for fault in rule.check(each))


def _check(facts: AnyFacts, rules: list[Rule]) -> Iterator[tuple[Rule, Sighting]]:
    applicable = (rule for rule in rules if not rule.on_clusters and (rule.on_switches or not facts.switch))
    found = [(rule, fault) for rule in applicable for fault in rule.check(facts) if not _is_made_up(fault)]
    outranked = {(name, _workload_key(fault), fault.cluster) for rule, fault in found for name in rule.outranks}
    for rule, fault in found:
        if (rule.name, _workload_key(fault), fault.cluster) not in outranked:
            is_capped = _rests_on_default(fault, facts) and (fault.severity or rule.severity) > Severity.WARNING
            yield rule, Sighting(_as_warning(fault) if is_capped else fault, facts)


def _rests_on_default(fault: Fault, facts: AnyFacts) -> bool:
    """Whether the fault may come from the default of a variable that an optional Secret can set."""
    if not (facts.assumed and isinstance(workload := fault.workload, Workload)):
        return False
    requests = [each.written for each in workload.resources.containers]
    asked = (workload.placement, workload.priority_class, workload.claims, workload.host_ports, requests)
    text = f"{fault.subject} {asked}"
    return any(re.search(rf"(?<![\w.-]){re.escape(each)}(?![\w.-])", text) for each in facts.assumed if each)


def _as_warning(fault: Fault) -> Fault:
    remark = "That rests on a variable's default, which an optional Secret or ConfigMap may replace."
    return fault._replace(severity=Severity.WARNING, detail=f"{fault.detail} {remark}".strip())


def _is_made_up(fault: Fault) -> bool:
    """Whether it is about something that the bot made up, which no rule may hold against the source."""
    return UNKNOWN in fault.subject.replace(_workload_key(fault), "")


def _workload_key(fault: Fault) -> str:
    return fault.workload.key if fault.workload else ""


def _merged(found: Iterable[tuple[Rule, Sighting]]) -> Faults:
    groups: dict[FaultKey, tuple[Rule, list[Sighting]]] = {}
    for rule, each in found:
        key = FaultKey(rule.name, "" if rule.by_subject else _workload_key(each.fault), each.fault.subject)
        groups.setdefault(key, (rule, []))[1].append(each)
    return {key: MergedFault(rule, key, tuple(group)) for key, (rule, group) in groups.items()}
