"""Build each finding, once, from a merged fault."""

from fnmatch import fnmatchcase
from functools import partial

from bot.config import Config
from bot.model.review import ClusterFit, ClusterSentence, Finding, Fix, Location, Status
from bot.review.compare import compare_source
from bot.review.examine import Comparison
from bot.review.locate import is_same_line, location_of
from bot.review.node_counts import node_counts
from bot.review.run_rules import MergedFault
from bot.review.verify import Verifier
from bot.support import parallel
from bot.support.cache import digest


def findings_of(comparison: Comparison, with_patches: bool = True) -> list[Finding]:
    """The findings of one source. They are built in parallel, since a line or a patch can take a render."""
    pair, base, head, policy = comparison.pair, comparison.base, comparison.head, comparison.policy
    verifier = Verifier(comparison)

    def build(merged: MergedFault, status: Status) -> Finding | None:
        is_gone = status is Status.RESOLVED
        name, identity = pair.source.name, (pair.before if is_gone and pair.before else pair.source).identity
        if not is_reported(merged, name, identity, policy):
            return None
        location = location_of(merged, base if is_gone else head, comparison)
        if is_gone:
            return finding_of(merged, status, name, identity, policy, location)
        fault, facts = merged.lead
        fits: tuple[ClusterFit, ...] = ()
        if fault.workload and facts and (merged.clusters or merged.rule.by_line):
            fits = node_counts(fault.workload, facts, base.variants, head.variants)
        patch = verifier.verified(merged) if with_patches and status is Status.NEW else Fix()
        fix = patch._replace(values=fault.values, advice=fault.advice)
        return finding_of(merged, status, name, identity, policy, location, fits, None if fix == Fix() else fix)

    compared = compare_source(base.faults, head.faults, head.variants, partial(is_same_line, comparison))
    return list(filter(None, parallel.each(lambda each: build(*each), compared)))


def finding_of(
    merged: MergedFault,
    status: Status,
    source: str,
    identity: str,
    policy: Config,
    location: Location | None,
    fits: tuple[ClusterFit, ...] = (),
    fix: Fix | None = None,
) -> Finding:
    """`identity` is that of the source, and a part of the id."""
    fault = merged.lead.fault
    by_cluster = {each.cluster: each for each, _ in reversed(merged.reported) if each.reason or each.detail}
    sentences = tuple(
        ClusterSentence(cluster or "", text, in_table)
        for cluster in sorted(by_cluster, key=str)
        for text, in_table in ((by_cluster[cluster].reason, True), (by_cluster[cluster].detail, False))
        if text
    )
    summary = fault.text(merged.clusters)
    return Finding(
        id=_id(merged, identity),
        rule=merged.rule.name,
        severity=policy.rules.get(merged.rule.name) or merged.severity,
        status=status,
        source=source,
        workload=str(fault.workload) if fault.workload else None,
        message=" ".join([summary, *(each.text for each in sentences)]),
        subject=fault.subject,
        clusters=merged.clusters,
        location=location,
        fix=fix,
        fits=fits,
        cause=fault.cause,
        summary=summary,
        sentences=sentences,
        remedy=merged.rule.remedy,
        wording=merged.rule.wording,
    )


def is_reported(merged: MergedFault, source: str, identity: str, policy: Config) -> bool:
    """False where another finding says it already, or where an `ignore` entry of the config matches it."""
    fault = merged.lead.fault
    return not fault.silent and not any(
        entry.rule in (None, merged.rule.name)
        and entry.id in (None, _id(merged, identity))
        and all(
            pattern in (None, text) or fnmatchcase(text, pattern or "")
            for pattern, text in ((entry.source, source), (entry.workload, str(fault.workload or "")))
        )
        for entry in policy.ignore
    )


def _id(merged: MergedFault, identity: str) -> str:
    return digest(identity, *merged.key)[:6]
