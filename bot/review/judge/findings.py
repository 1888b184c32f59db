"""Build each finding, once, from a merged fault."""

from functools import partial

from bot.config import Config
from bot.model.review import ClusterFit, ClusterSentence, Finding, Fix, Location, Status
from bot.placement.pod.constraints import RELEASE_NAME
from bot.review.fix.budget import PatchBudget
from bot.review.fix.choose import values_file, verified_patches
from bot.review.fix.describe import is_settled, summary_of
from bot.review.fix.diff import as_fix
from bot.review.judge.advice import for_edited_nodes, for_foreign_chart
from bot.review.judge.blame import edited_line
from bot.review.judge.compare import compare_source
from bot.review.judge.examine import Comparison, Examined
from bot.review.judge.ids import both_ids, fingerprint, is_ignored_by
from bot.review.judge.locate import is_same_line, location_of
from bot.review.judge.node_counts import node_counts
from bot.review.judge.rules import FaultKey, MergedFault
from bot.schedulers import SCHEDULERS
from bot.sources.base import FormerSource
from bot.support import parallel
from bot.support.words import code


def findings_of(comparison: Comparison, budget: PatchBudget) -> list[Finding]:
    """The findings of one source, with as many patches as the review's budget has left."""
    pair, _, policy, base, head = comparison

    def fingerprint_of(merged: MergedFault, status: Status = Status.NEW) -> str:
        first = pair.before or pair.source
        return fingerprint((first if status is Status.RESOLVED else pair.source).identity, first.name, merged.key)

    def located(merged: MergedFault, status: Status) -> Location:
        return location_of(merged, base if status is Status.RESOLVED else head, comparison)

    compared = compare_source(base.faults, head.faults, head.variants, partial(is_same_line, comparison))
    reported = [each for each in compared if is_reported(each[0], pair.source.name, policy)]
    if policy.ignore and (former := pair.source.former()):
        reported = [each for each in reported if not _was_ignored(each[0], former, policy)]
    places = list(zip(reported, parallel.each(lambda each: located(*each), reported), strict=True))
    new = [(merged, location) for (merged, status), location in places if status is Status.NEW]
    asked = [each for each in new if _is_asked_for(each[0], fingerprint_of(each[0]), comparison, budget)]
    wanted = [(merged, location) for merged, location in asked if _may_have_patch(merged, head)]
    granted = budget.claim(pair.lineage, [location for _, location in wanted])
    ids = [(merged, both_ids(fingerprint_of(merged))[1]) for merged, _ in new]
    patches = _patches(
        comparison, [each for each in wanted if each[1] in granted], ids, are_named=budget.ids is not None
    )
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
            fix = fix._replace(advice=for_foreign_chart(merged, head.runner(facts), location) or fix.advice)
        name, offer = pair.source.name, None if fix == Fix() else fix
        finding = finding_of(merged, status, name, fingerprint_of(merged, status), policy, location, fits, offer)
        findings.append(_at_the_change(finding, merged, comparison) if status is Status.NEW else finding)
    return findings


def _was_ignored(merged: MergedFault, former: FormerSource, policy: Config) -> bool:
    key, workload = merged.key, str(merged.lead.fault.workload or "")
    for name in (former.release, RELEASE_NAME):
        renamed = key._replace(workload=key.workload.replace(former.release, name, 1))
        id = fingerprint(former.identity, former.name, renamed)
        if is_ignored_by(policy, key.rule, former.name, workload.replace(former.release, name, 1), both_ids(id)):
            return True
    return False


def _at_the_change(finding: Finding, merged: MergedFault, comparison: Comparison) -> Finding:
    """The finding on the line that the change touched, with the line that suffers named in its message."""
    if comparison.sides.clusters_changed and (advice := for_edited_nodes(merged)):
        finding = finding._replace(fix=(finding.fix or Fix())._replace(advice=advice))
    if not (finding.location and (edited := edited_line(merged, finding.location, comparison))):
        return finding
    summary = f"{finding.summary} The affected line is {code(finding.location)}."
    message = finding.message.replace(finding.summary, summary, 1)
    return finding._replace(location=edited, affected=finding.location, summary=summary, message=message)


def _is_asked_for(merged: MergedFault, fingerprint: str, comparison: Comparison, budget: PatchBudget) -> bool:
    """False for a finding that is ignored by its id, or that `fix` was not given."""
    ids, source = both_ids(fingerprint), comparison.pair.source.name
    is_ignored = is_ignored_by(comparison.policy, merged.rule.name, source, str(merged.lead.fault.workload or ""), ids)
    return not is_ignored and (budget.ids is None or any(each in budget.ids for each in ids))


def _may_have_patch(merged: MergedFault, head: Examined) -> bool:
    """Whether its rule asks for one, or an override in a cluster's values file may free a stranded workload."""
    is_traced = any(each.evidence.origins for each in head.variants)
    return bool(merged.lead.fault.mend or (merged.clusters and merged.rule.wording.strands and is_traced))


def _patches(
    comparison: Comparison,
    wanted: list[tuple[MergedFault, Location]],
    new: list[tuple[MergedFault, str]],
    are_named: bool,
) -> dict[FaultKey, Fix]:
    """The verified patch of each fault that has one, with what it does and which findings it settles."""
    if not wanted:
        return {}
    fixes: dict[FaultKey, Fix] = {}
    for each in verified_patches(comparison, wanted, are_named):
        settled = (id for merged, id in new if is_settled(merged, each, comparison))
        fix = as_fix(comparison.sides.head.context.tree, each.patch)
        fix = fix._replace(summary=summary_of(each, comparison, [merged for merged, _ in new]), settles=tuple(settled))
        fixes |= {merged.key: fix for merged in each.faults}
    return fixes


def finding_of(
    merged: MergedFault,
    status: Status,
    source: str,
    fingerprint: str,
    policy: Config,
    location: Location | None,
    fits: tuple[ClusterFit, ...] = (),
    fix: Fix | None = None,
) -> Finding:
    """The finding with its long id, which `with_final_ids` shortens."""
    (fault, facts), wording = merged.lead, merged.rule.wording
    if facts and fault.workload:
        wording = wording._replace(stranded=SCHEDULERS[facts.variant.scheduler].stranded(fault.workload))
    by_cluster = {each.cluster: each for each, _ in reversed(merged.reported) if each.reason or each.detail}
    sentences = tuple(
        ClusterSentence(cluster or "", text, in_table)
        for cluster in sorted(by_cluster, key=str)
        for text, in_table in ((by_cluster[cluster].reason, True), (by_cluster[cluster].detail, False))
        if text
    )
    summary = fault.text(merged.clusters)
    is_private = facts and any(each.private and each.name in merged.clusters for each in facts.clusters)
    return Finding(
        id=both_ids(fingerprint)[1],
        rule=merged.rule.name,
        severity=policy.rules.get(merged.rule.name) or merged.severity,
        status=status,
        source=source,
        workload=str(fault.workload) if fault.workload else None,
        message=" ".join([summary, *(each.text for each in sentences)]),
        subject="" if is_private and fault.subject.rpartition("/")[2] not in summary else fault.subject,
        clusters=merged.clusters,
        location=location,
        fix=fix,
        fits=fits,
        cause=fault.cause,
        summary=summary,
        sentences=sentences,
        remedy=merged.rule.remedy,
        wording=wording,
        fingerprint=fingerprint,
    )


def is_reported(merged: MergedFault, source: str, policy: Config) -> bool:
    """False where another finding says it already, or where the config ignores it by rule, source or workload."""
    fault = merged.lead.fault
    return not (fault.silent or is_ignored_by(policy, merged.rule.name, source, str(fault.workload or ""), ()))
