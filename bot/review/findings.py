"""Build each finding, once, from a merged fault."""

from fnmatch import fnmatchcase
from functools import partial

from bot.config import Config
from bot.model.review import ClusterFit, ClusterSentence, Finding, Fix, Location, Status
from bot.review.budget import PatchBudget
from bot.review.compare import compare_source
from bot.review.examine import Comparison, Examined
from bot.review.locate import is_same_line, location_of
from bot.review.node_counts import node_counts
from bot.review.overrides import values_file
from bot.review.run_rules import FaultKey, MergedFault
from bot.schedulers import scheduler_named
from bot.support import parallel
from bot.support.cache import digest


def findings_of(comparison: Comparison, budget: PatchBudget) -> list[Finding]:
    """The findings of one source, with as many patches as the review's budget has left."""
    pair, _, policy, base, head = comparison

    def identity(status: Status) -> str:
        return (pair.before if status is Status.RESOLVED and pair.before else pair.source).identity

    def located(merged: MergedFault, status: Status) -> Location:
        return location_of(merged, base if status is Status.RESOLVED else head, comparison)

    compared = compare_source(base.faults, head.faults, head.variants, partial(is_same_line, comparison))
    reported = [each for each in compared if is_reported(each[0], pair.source.name, identity(each[1]), policy)]
    places = list(zip(reported, parallel.each(lambda each: located(*each), reported), strict=True))
    new = [(merged, location) for (merged, status), location in places if status is Status.NEW]
    asked = [each for each in new if budget.ids is None or _id(each[0], pair.source.identity) in budget.ids]
    wanted = [(merged, location) for merged, location in asked if _may_have_patch(merged, head)]
    granted = budget.claim(pair.lineage, [location for _, location in wanted])
    patches = _patches(comparison, [each for each in wanted if each[1] in granted], [merged for merged, _ in new])
    findings = []
    for (merged, status), location in places:
        fault, facts = merged.lead
        fits, fix = tuple[ClusterFit, ...](), Fix()
        if facts and status is not Status.RESOLVED:
            if fault.workload and (merged.clusters or merged.rule.by_line):
                fits = node_counts(fault.workload, facts, base.variants, head.variants)
            files = tuple(filter(None, (values_file(head, facts, each) for each in merged.clusters if fault.values)))
            fix = patches.get(merged.key, fix)._replace(
                values=fault.values,
                values_files=files,
                advice=fault.advice,
                example=fault.example,
                caution=fault.caution,
            )
        name, offer = pair.source.name, None if fix == Fix() else fix
        findings.append(finding_of(merged, status, name, identity(status), policy, location, fits, offer))
    return findings


def _may_have_patch(merged: MergedFault, head: Examined) -> bool:
    """Whether its rule asks for one, or an override in a cluster's values file may free a stranded workload."""
    is_traced = any(each.evidence.origins for each in head.variants)
    return bool(merged.lead.fault.mend or (merged.clusters and merged.rule.wording.strands and is_traced))


def _patches(
    comparison: Comparison, wanted: list[tuple[MergedFault, Location]], new: list[MergedFault]
) -> dict[FaultKey, Fix]:
    """The verified patch of each fault that has one, with what it does and which findings it settles."""
    if not wanted:
        return {}
    # Not at the top: most reviews have nothing to mend.
    from bot.review.fixes import verified_patches
    from bot.review.patches import as_fix
    from bot.review.promises import is_settled, summary_of

    fixes: dict[FaultKey, Fix] = {}
    for each in verified_patches(comparison, wanted):
        settled = (
            _id(merged, comparison.pair.source.identity) for merged in new if is_settled(merged, each, comparison)
        )
        fix = as_fix(comparison.sides.head.context.tree, each.patch)
        fix = fix._replace(summary=summary_of(each, comparison, new), settles=tuple(settled))
        fixes |= {merged.key: fix for merged in each.faults}
    return fixes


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
    (fault, facts), wording = merged.lead, merged.rule.wording
    if facts and fault.workload:
        wording = wording._replace(stranded=scheduler_named(facts.variant.scheduler).stranded(fault.workload))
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
        wording=wording,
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
