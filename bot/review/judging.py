"""Run the rules on one side, and merge the same fault in several variants and clusters into one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial

from bot.config import Config
from bot.experiments.observe import View
from bot.model.facts import Facts
from bot.model.review import Finding, Severity, Status
from bot.placement.nodes import Cluster
from bot.rules import all_rules
from bot.rules.base import Fault, Rule
from bot.support.cache import digest
from bot.support.words import code, listed

Key = tuple[str, str, str]  # rule, workload key, subject


@dataclass
class MergedFault:
    """One fault, with each place where it was raised."""

    rule: Rule
    key: Key
    faults: list[Fault] = field(default_factory=list)
    scenes: list[Facts | None] = field(default_factory=list)

    @property
    def spoken(self) -> list[tuple[Fault, Facts | None]]:
        """The places to tell of: all but those where another finding says it already."""
        places = list(zip(self.faults, self.scenes, strict=True))
        return [each for each in places if not each[0].silent] or places

    @property
    def severity(self) -> Severity:
        return max(fault.severity or self.rule.severity for fault in self.faults)

    @property
    def clusters(self) -> tuple[str, ...]:
        return tuple(sorted({fault.cluster for fault, _ in self.spoken if fault.cluster}))

    @property
    def worst(self) -> tuple[Fault, Facts | None]:
        return max(self.spoken, key=lambda each: each[0].severity or self.rule.severity)

    def put_first(self, is_news: Callable[[Fault, Facts | None], bool]) -> bool:
        """Have it told by a place that is news, if there is one."""
        for index, place in enumerate(zip(self.faults, self.scenes, strict=True)):
            if is_news(*place):
                self.faults.insert(0, self.faults.pop(index))
                self.scenes.insert(0, self.scenes.pop(index))
                return True
        return False

    def finding(self, source: str, identity: str, status: Status, policy: Config) -> Finding | None:
        """Without its location and fix. None where the policy silences it."""
        fault = self.worst[0]
        details = {each.cluster: each.detail for each, _ in reversed(self.spoken) if each.detail}
        message = fault.message.replace("{clusters}", listed(map(code, self.clusters))).replace(
            "{source}", code(source)
        )
        if fault.workload and fault.workload.part and not self.rule.by_subject:
            message = message.replace(code(fault.workload), f"{code(fault.workload)} at {code(fault.workload.part)}", 1)
        finding = Finding(
            id=digest(identity, *self.key)[:6],
            rule=self.rule.name,
            severity=policy.rules.get(self.rule.name) or self.severity,
            status=status,
            source=source,
            workload=str(fault.workload) if fault.workload else None,
            message=" ".join([message, *(details[cluster] for cluster in sorted(details, key=str))]),
            subject=fault.subject,
            clusters=self.clusters,
            cause=fault.cause,
        )
        return None if fault.silent or _is_ignored(finding, policy) else finding


def muted(policy: Config) -> frozenset[str]:
    return frozenset(name for name, severity in policy.rules.items() if severity is None)


def on_clusters(views: Sequence[View], clusters: tuple[Cluster, ...]) -> list[View]:
    """A cluster is judged with its bound variants if the source has any, else with the unbound ones."""
    claimed = {view.facts.variant.cluster for view in views if view.facts.variant.bound}

    def judged_on(facts: Facts) -> tuple[Cluster, ...]:
        if facts.variant.bound:
            return tuple(each for each in clusters if each.name == facts.variant.cluster)
        return () if facts.switch else tuple(each for each in clusters if each.name not in claimed)

    return [View(replace(view.facts, clusters=judged_on(view.facts), listed=clusters), view.runner) for view in views]


def with_before(views: Sequence[View], earlier: Sequence[View]) -> list[View]:
    """Give each facts of head its twin at base. A new values file is compared with base's render without it."""
    real = {view.facts.variant.name: view.facts for view in earlier if not view.facts.switch}
    unbound = [facts for facts in real.values() if not facts.failure and not facts.variant.bound]

    def twin(facts: Facts) -> Facts | None:
        if facts.switch:
            return None
        names = [file.rpartition("/")[2] for file in facts.variant.files[:-1]]
        beneath = (
            each
            for each in real.values()
            if not each.failure and [file.rpartition("/")[2] for file in each.variant.files] == names
        )
        return real.get(facts.variant.name) or next(beneath, None) or next(iter(unbound), None)

    return [View(replace(view.facts, before=twin(view.facts)), view.runner) for view in views]


def raised_in(scenes: Iterable[Facts]) -> dict[Key, MergedFault]:
    rules = [rule for rule in all_rules().values() if not rule.on_clusters]
    return _merged(
        (rule, fault, facts)
        for facts in scenes
        for rule in rules
        if rule.name not in facts.muted and (rule.on_switches or not facts.switch)
        for fault in rule.check(facts)
    )


def raised_on(clusters: Iterable[Cluster], policy: Config) -> dict[Key, MergedFault]:
    rules = [rule for rule in all_rules().values() if rule.on_clusters and rule.name not in muted(policy)]
    return _merged((rule, fault, None) for cluster in clusters for rule in rules for fault in rule.check(cluster))


def compared(before: dict[Key, MergedFault], after: dict[Key, MergedFault]) -> Iterator[tuple[MergedFault, Status]]:
    """A fault is also new when its severity rises or it reaches another cluster."""
    for key, raised in after.items():
        old = before.get(key)
        spread = old is not None and raised.put_first(partial(_is_beyond, old, raised))
        yield raised, Status.NEW if old is None or spread or raised.severity > old.severity else Status.EXISTING
    yield from ((raised, Status.RESOLVED) for key, raised in before.items() if key not in after)


def _is_beyond(old: MergedFault, new: MergedFault, fault: Fault, facts: Facts | None) -> bool:
    """Whether it bites on a cluster, or stands in the values for one, that the old fault did not reach."""
    if fault.cluster or fault.silent or facts is None or old.rule.by_subject:
        return not fault.silent and fault.cluster not in (None, *old.clusters)
    was, now = (
        {each.variant.cluster if each.variant.bound else "" for each in side.scenes if each} for side in (old, new)
    )
    # Where it left one values file as it came to another, the file was only renamed.
    return "" not in was and was < now and facts.variant.cluster not in was


def _merged(faults: Iterable[tuple[Rule, Fault, Facts | None]]) -> dict[Key, MergedFault]:
    merged: dict[Key, MergedFault] = {}
    for rule, fault, facts in faults:
        key = (rule.name, fault.workload.key if fault.workload and not rule.by_subject else "", fault.subject)
        raised = merged.setdefault(key, MergedFault(rule, key))
        raised.faults.append(fault)
        raised.scenes.append(facts)
    return merged


def _is_ignored(finding: Finding, policy: Config) -> bool:
    return any(
        entry.rule in (None, finding.rule)
        and entry.id in (None, finding.id)
        and all(
            pattern in (None, text) or fnmatchcase(text, pattern or "")
            for pattern, text in ((entry.source, finding.source), (entry.workload, finding.workload or ""))
        )
        for entry in policy.ignore
    )
