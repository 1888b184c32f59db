"""Findings that share a line or a cause, gathered so that they are told once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from bot.model.review import ClusterFit, Finding, Fix, Location, Review, Status, Values

_MESSAGES = 3


class Item(NamedTuple):
    """Findings that are shown together."""

    findings: tuple[Finding, ...]  # the gravest first
    patch_shown_for: str = ""  # the id of an earlier item that has the same patch

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def location(self) -> Location | None:
        """The line to edit. Where findings of several sources are mended in one shared file, it is that file's."""
        hunks, paths = self.fix.hunks, {each.location.path for each in self.findings if each.location}
        if hunks and len(paths) > 1 and paths.isdisjoint(each.path for each in hunks):
            return Location(hunks[0].path, hunks[0].first)
        return self.lead.location

    @property
    def told(self) -> list[Finding]:
        """The findings whose messages speak for all."""
        covered = {(name, each.subject) for each in self.findings for name in each.wording.speaks_for}
        first: dict[tuple[str, str], Finding] = {}
        for each in self.findings:
            if (each.rule, each.subject) not in covered:
                first.setdefault((each.rule, each.subject), each)
        return list(first.values())[:_MESSAGES]

    @property
    def others(self) -> list[str]:
        """The workloads, or else the sources, that no told message names. Namesakes are told apart."""
        named = {(each.source, each.workload) for each in self.told}
        rest = dict.fromkeys((each.source, each.workload) for each in self.findings if each.workload)
        taken = {workload for _, workload in named}
        names = []
        for source, workload in rest:
            if (source, workload) not in named:
                names.append(f"{workload} ({source})" if workload in taken else str(workload))
                taken.add(workload)
        sources = dict.fromkeys(each.source for each in self.findings if not each.workload)
        return names + [source for source in sources if source not in {source for source, _ in named}]

    @property
    def ids(self) -> dict[str, list[str]]:
        """The findings' ids, by rule."""
        by_rule: dict[str, list[str]] = {}
        for each in self.findings:
            by_rule.setdefault(each.rule, []).append(each.id)
        return by_rule

    @property
    def fits(self) -> tuple[ClusterFit, ...]:
        """The node counts of the lead's workload, if a count changed or is zero."""
        fits = next((each.fits for each in self._of_lead if each.fits), ())
        return fits if any(fit.stranded or fit.before not in (None, fit.after) for fit in fits) else ()

    @property
    def beside_table(self) -> list[str]:
        """The told messages, without the sentences that the table repeats."""
        return self._messages({fit.cluster for fit in self.fits if fit.stranded and fit.why})

    @property
    def messages(self) -> list[str]:
        return self._messages(set())

    def _messages(self, rows: set[str]) -> list[str]:
        """Findings that one label strands one workload share a message: the first one's, with the sentences of all."""
        parts: dict[object, list[str]] = {}
        for each in self.told:
            key = (each.workload, each.subject) if each.wording.strands else each.id
            sentences = [text for at, text, in_table in each.sentences if not (in_table and at in rows)]
            parts.setdefault(key, [each.summary or each.message]).extend(sentences)
        return [" ".join(dict.fromkeys(each)) for each in parts.values()]

    @property
    def is_only_a_default(self) -> bool:
        """Whether a site-specific default is all that is wrong, since every listed cluster has its way round it."""
        return all(
            each.wording.strands
            and not (each.wording.speaks_for or each.clusters)
            and len(each.fits) > 1
            and not any(fit.stranded for fit in each.fits)
            for each in self.findings
        )

    @property
    def fix(self) -> Fix:
        """The patch, override and advice that the findings on the lead's workload offer between them."""
        fixes = [each.fix for each in self._of_lead if each.fix]
        patched = next((fix for fix in fixes if fix.patch), Fix())
        if self.is_only_a_default:
            return patched._replace(values=None, advice="", example=None)  # the clusters have done all that
        # An override that does harm is shown only where no patch does better.
        override = next((fix for fix in fixes if fix.values and not (fix.caution and fix.patch)), Fix())
        advised = next((fix for fix in fixes if fix.advice), Fix())
        example = None if advised.example and _holds(override.values, advised.example) else advised.example
        return patched._replace(
            values=override.values,
            values_files=override.values_files,
            caution=override.caution,
            advice=advised.advice,
            example=example,
        )

    @property
    def _of_lead(self) -> list[Finding]:
        return [each for each in self.findings if each.workload == self.lead.workload]


def _holds(values: object, fields: Values) -> bool:
    """Whether the values set all those fields, in one map at any depth."""
    return isinstance(values, Mapping) and (
        fields.items() <= values.items() or any(_holds(each, fields) for each in values.values())
    )


def gathered(findings: Iterable[Finding]) -> list[Item]:
    """The findings as items, the gravest first. Sharing is transitive: a line can join two causes.

    Among findings with one cause, the first is the one with more to say, such as that of a hook.
    """
    ordered = sorted(
        findings, key=lambda each: (-each.severity, not each.wording.speaks_for, not (each.cause and each.sentences))
    )
    parents = list(range(len(ordered)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    seen: dict[Hashable, int] = {}
    shared = _shared_patches(ordered)
    for index, finding in enumerate(ordered):
        patch = finding.fix and finding.fix.patch
        for key in filter(None, (finding.location, finding.cause, patch in shared and patch)):
            parents[root(index)] = root(seen.setdefault((key, finding.acknowledged), index))
    groups: dict[int, list[Finding]] = {}
    for index, finding in enumerate(ordered):
        groups.setdefault(root(index), []).append(finding)
    return [Item(tuple(group)) for group in groups.values()]


def _shared_patches(findings: Sequence[Finding]) -> set[str]:
    """The patches that mend more than one source, so that the cause is in a file that those share."""
    sources = defaultdict(set)
    for each in findings:
        if each.fix and each.fix.patch:
            sources[each.fix.patch].add(each.source)
    return {patch for patch, names in sources.items() if len(names) > 1}


def _with_each_patch_once(items: list[Item]) -> list[Item]:
    first = {each.fix.patch: each for each in reversed(items) if each.fix.patch}
    shown_by = (first.get(each.fix.patch or "", each) for each in items)
    return [
        item if shown is item else item._replace(patch_shown_for=shown.lead.id)
        for item, shown in zip(items, shown_by, strict=True)
    ]


class Sorted(NamedTuple):
    """A review's items, by what a reader has to do about them."""

    new: list[Item]
    acknowledged: list[Item]
    resolved: list[Item]
    remaining: list[Item]  # existing, and until now spoken for by a finding that is resolved
    existing: list[Item]


def sort(review: Review) -> Sorted:
    resolved = review.with_status(Status.RESOLVED)
    uncovered = {
        (name, each.source, each.workload, each.subject) for each in resolved for name in each.wording.speaks_for
    }
    remaining: list[Finding] = []
    existing: list[Finding] = []
    for each in review.with_status(Status.EXISTING):
        if not each.acknowledged:
            is_left = (each.rule, each.source, each.workload, each.subject) in uncovered
            (remaining if is_left else existing).append(each)
    return Sorted(
        new=_with_each_patch_once(gathered(each for each in review.findings if each.counts)),
        acknowledged=gathered(e for e in review.findings if e.acknowledged and e.status is not Status.RESOLVED),
        resolved=gathered(resolved),
        remaining=gathered(remaining),
        existing=gathered(existing),
    )
